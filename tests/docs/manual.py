"""Reads the pages of the manual."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"\s*(?:`{3,}|~{3,})\s*(.*)")


@dataclass
class Block:
    """A fenced block. `mark` is the comment on the line above it, and `output` the block that follows it."""

    place: str
    language: str
    mark: str
    text: str = ""
    output: str | None = None


class Page:
    """`prose` is the lines outside the fenced `blocks`."""

    def __init__(self, path):
        self.path = path
        self.name = path.relative_to(ROOT).as_posix()
        self.prose = []
        self.blocks = []
        lines = enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        for number, line in lines:
            if fence := FENCE.fullmatch(line):
                self.add_block(f"{self.name}:{number}", fence[1], lines)
            else:
                self.prose.append(line)

    def add_block(self, place, language, lines):
        text = ""
        for _, line in lines:
            if FENCE.fullmatch(line):
                break
            text += line + "\n"
        else:
            raise ValueError(f"{place}: the block is not closed")
        if language == "output" and self.blocks and self.blocks[-1].output is None:
            self.blocks[-1].output = text
        else:
            mark = re.fullmatch(r"<!-- (.*) -->", self.prose[-1] if self.prose else "")
            self.blocks.append(Block(place, language, mark[1] if mark else "", text))
        self.prose.append("")


def pages():
    paths = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("bindings/*/README.md")]
    return [Page(path) for path in sorted(paths)]
