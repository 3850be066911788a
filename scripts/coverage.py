"""Prints the line coverage of engine/ from the summary of `llvm-cov export`, and checks its floors."""
import json
import re
import sys

FLOORS = {"engine": 90, "parsers": 95}
PARSERS = re.compile(r"sql/|time/(parse|scanner|written|tzif)"
                     r"|format/\w+_splitter|function/(json\.|regex_compile)")


def parts_of(path: str) -> list[str]:
    return ["engine/" + path.split("/")[0], "engine"] + (["parsers"] if PARSERS.match(path) else [])


def main() -> int:
    totals: dict[str, tuple[int, int]] = {}
    for file in json.load(sys.stdin)["data"][0]["files"]:
        lines = file["summary"]["lines"]
        for part in parts_of(file["filename"].rpartition("/engine/")[2]):
            covered, count = totals.get(part, (0, 0))
            totals[part] = (covered + lines["covered"], count + lines["count"])
    missed = False
    for part, (covered, count) in sorted(totals.items(), key=lambda item: (item[0] in FLOORS, item[0])):
        percent = 100 * covered / count
        floor = f"; at least {FLOORS[part]}% is required" if part in FLOORS else ""
        print(f"{part:16} {percent:5.1f}% of {count:,} lines{floor}")
        missed = missed or percent < FLOORS.get(part, 0)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
