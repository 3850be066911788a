"""The figures of a benchmark, as FOLDER/NAME.tsv holds them in the form that report.h gives."""
import math
import operator
from pathlib import Path
from typing import NamedTuple

BOUNDS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


class Figure(NamedTuple):
    case: str
    label: str
    value: float
    unit: str = ""
    # One of BOUNDS, or empty without a target.
    bound: str = ""
    goal: float | None = None

    @property
    def target(self):
        return f"{self.bound} {self.goal:g}" if self.bound else ""

    @property
    def is_missed(self):
        return bool(self.bound) and not BOUNDS[self.bound](self.value, self.goal)

    @property
    def title(self):
        unit = f", {self.unit}" if self.unit else ""
        return self.label + unit + (f"; target {self.target}" if self.bound else "")

    @property
    def number(self):
        """With three significant digits, or all of those before the point."""
        rounded = float(f"{self.value:.3g}")
        decimals = max(0, 2 - math.floor(math.log10(rounded))) if rounded > 0 else 0
        return f"{self.value:,.{decimals}f}"


def parse(line):
    case, label, value, unit, bound, goal = line.split("\t")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{value} is not a measurement")
    if bound and bound not in BOUNDS:
        raise ValueError(f"'{bound}' is not a kind of target")
    return Figure(case, label, float(value), unit, bound, float(goal) if bound else None)


def read(folder):
    """By benchmark. A ValueError names the line that is not a figure."""
    figures = {}
    for path in sorted(Path(folder).glob("*.tsv")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            try:
                figures.setdefault(path.stem, []).append(parse(line))
            except ValueError as error:
                raise ValueError(f"{path}:{number}: {error}") from None
    return figures


def record(folder, benchmark, figures):
    """Prints each figure as it comes, and writes the file once all have."""
    print(benchmark, flush=True)
    lines, case = [], ""
    for figure in figures:
        if figure.case != case:
            case = figure.case
            print(f" {case}")
        verdict = figure.bound and f"target {figure.target}: {'MISSED' if figure.is_missed else 'met'}"
        print(f"  {figure.label:44} {figure.value:10.3f} {figure.unit:8} {verdict}".rstrip(), flush=True)
        lines.append("\t".join("" if field is None else str(field) for field in figure) + "\n")
    Path(folder, f"{benchmark}.tsv").write_text("".join(lines), encoding="utf-8")
