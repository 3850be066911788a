"""embedding.py GATEWAY LIBRARY FIGURES: records what the bindings cost, what the gateway example needs, and
the size of the edge library. Cargo and Go must be able to find Freshet.
"""
import platform
import re
import subprocess
import sys
from pathlib import Path

from figures import Figure, record

BINDINGS = Path(__file__).resolve().parents[2] / "bindings"


def output_of(*command, folder=None):
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def found(pattern, output):
    """The groups of each line that matches. There must be one."""
    matches = re.findall(pattern, output, re.MULTILINE)
    if not matches:
        sys.exit(f"no line matches {pattern!r} in:\n{output}")
    return matches


def binding(language, folder, *command):
    output = output_of(*command, folder=BINDINGS / folder)
    for layout, in_c, own in found(r"^(\w+): ([\d.]+) M rows/s from C, ([\d.]+) from ", output):
        case = f"{language}, {layout}"
        yield Figure(case, "From C", float(in_c), "M rows/s")
        yield Figure(case, "Through the binding", float(own), "M rows/s")
        yield Figure(case, "The binding's time / C's", float(in_c) / float(own), "", "at most", 1.2)


def bindings():
    yield from binding("Rust", "rust", "cargo", "run", "--quiet", "--release", "--package", "freshet-bench")
    yield from binding("Go", "go", "go", "run", "./bench")


def gateway(program):
    output = output_of(program)
    days = found(r"at most ([\d.]+) MB of memory and ([\d.]+) MB of flash$", output)
    for resource, peaks in zip(("memory", "disk"), zip(*days)):
        # The first day fills the retentions.
        yield Figure("", f"Peak {resource}, second day", float(peaks[1]), "MB")
        yield Figure("", f"Peak {resource}, later days", max(map(float, peaks[2:])), "MB")
    written, = found(r"^([\d.]+) bytes written for each", output)
    yield Figure("", "Written for each byte of readings", float(written), "bytes")


def size(library):
    code, = found(r"^\.text +(\d+)", output_of("size", "-A", library))
    yield Figure(platform.machine(), "The stripped library", library.stat().st_size / 1e6, "MB", "under", 1.5)
    yield Figure(platform.machine(), "Its code alone", int(code) / 1e6, "MB")


def main(program, library, folder):
    record(folder, "embedding.bindings", bindings())
    record(folder, "embedding.gateway", gateway(program))
    record(folder, "embedding.size", size(library))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
