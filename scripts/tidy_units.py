"""Prints the translation units that hold the files named on standard input, the largest first.

A target is compiled as one generated file that includes its sources, so that is what clang-tidy must read.
A header is checked through the sources in its folder. A source that no unit holds is an error.
"""

import json
import re
import sys
from pathlib import Path


def sources_of(unit: Path) -> set[Path]:
    if unit.parent.name != "Unity":
        return {unit}
    return {Path(name).resolve() for name in re.findall(r'#include "(.+)"', unit.read_text())}


def main() -> int:
    commands = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
    units = {unit: sources_of(unit) for unit in (Path(command["file"]).resolve() for command in commands)}
    named = [Path(line).resolve() for line in sys.stdin.read().splitlines()]
    sources = {path for path in named if path.suffix in (".c", ".cpp")}
    folders = {path.parent for path in named if path.suffix == ".h"}
    for unit, held in sorted(units.items(), key=lambda item: -sum(path.stat().st_size for path in item[1])):
        if held & sources or any(path.parent in folders for path in held):
            print(unit)
    missing = sources.difference(*units.values())
    for path in sorted(missing):
        print(f"{path}: no target compiles this file", file=sys.stderr)
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
