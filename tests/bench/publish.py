"""publish.py FIGURES PAGE: rewrites the page's tables and plots from what the benchmarks recorded in FIGURES.

A part of the page starts with `<!-- figures: NAME -->` and ends with `<!-- end -->`. NAME is a benchmark, or
`targets` for the headline table, or `other targets` for the plot of the rest.
"""
import csv
import math
import re
import sys
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure as Plot

# The labels of each benchmark's headline figures, and their names in the table, which alone has them.
HEADLINES = {
    "batch": {"Freshet / loop": "Batches: share of the loop's rate",
              "Freshet / best peer": "Batches: times the best peer's rate"},
    "keys.batch": {"Freshet / loop": "A million keys: share of the loop's rate"},
    "row": {"SQLite / Freshet, mean": "One row: times as fast as SQLite"},
    "late.batch": {"Late / in order": "5% late: share of the rate in order"},
    "views": {"Ten / the mean of one": "Ten views: times the cost of one"},
    "stall": {"Slowest commit": "Slowest commit, ms"},
    "import": {"Freshet's time / DuckDB's": "CSV import: times DuckDB's time"},
    "query": {"Freshet's time / DuckDB's": "Filter and group: times DuckDB's time"},
    "wasm": {"Share of native": "WASM: share of the native rate"},
}
PART = re.compile(r"(<!-- figures: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
# Each has enough contrast with both a white page and a black one.
INK, MET, MISSED = "#767b84", "#2a86c9", "#d9601a"


class Figure(NamedTuple):
    benchmark: str
    case: str
    label: str
    value: float
    unit: str
    # "at least", "at most" or "under", or empty without a target.
    bound: str
    goal: str

    @property
    def target(self):
        return f"{self.bound} {self.goal}"

    @property
    def margin(self):
        """How many times as good as the target it is."""
        share = self.value / float(self.goal)
        return share if self.bound == "at least" else 1 / share

    @property
    def is_missed(self):
        return bool(self.bound) and (self.margin <= 1 if self.bound == "under" else self.margin < 1)

    @property
    def headline(self):
        return HEADLINES.get(self.benchmark, {}).get(self.label) if self.bound else None

    @property
    def number(self):
        """With three significant digits, or all of those before the point."""
        decimals = max(0, 2 - math.floor(math.log10(self.value))) if self.value > 0 else 0
        return f"{self.value:,.{decimals}f}"

    @property
    def cell(self):
        return f"**{self.number}**" if self.is_missed else self.number


def read_figures(folder):
    figures = []
    for path in sorted(folder.glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            for case, label, value, *rest in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                figures.append(Figure(path.stem, case, label, float(value), *rest))
    return figures


def markdown(header, *rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def benchmark_table(figures):
    cells = {}
    for figure in figures:
        title = figure.label + (f", {figure.unit}" if figure.unit else "")
        cells[title + (f"; target {figure.target}" if figure.bound else ""), figure.case] = figure.cell
    titles, cases = (list(dict.fromkeys(names)) for names in zip(*cells))
    rows = [["", *(case or "Measured" for case in cases)]]
    rows += [[title, *(cells.get((title, case), "") for case in cases)] for title in titles]
    # Many cases read better down the page.
    return markdown(*(zip(*rows) if len(cases) > 3 else rows))


def headline_table(figures):
    rows = []
    for headline in dict.fromkeys(figure.headline for figure in figures):
        row = [figure for figure in figures if figure.headline == headline]
        measured = ", ".join(f"{figure.case} {figure.cell}".strip() for figure in row)
        rows.append([headline, f"`{row[0].benchmark}`", row[0].target, measured])
    return markdown(["", "Benchmark", "Target", "Measured"], *rows)


def plot(figures, title_of, page, name):
    """Draws a bar from each target to its figure, and gives the Markdown that shows that."""
    matplotlib.rcParams.update({
        "svg.fonttype": "none", "svg.hashsalt": name, "font.size": 9, "font.sans-serif": ["DejaVu Sans"],
        "text.color": INK, "axes.labelcolor": INK, "xtick.color": INK, "ytick.color": INK})
    drawing = Plot(figsize=(9, 0.7 + 0.2 * len(figures)), layout="constrained")
    axes = drawing.subplots()
    lengths = [math.log2(figure.margin) for figure in figures]
    colours = [MISSED if figure.is_missed else MET for figure in figures]
    bars = axes.barh(range(len(figures)), lengths, 0.7, color=colours)
    axes.bar_label(bars, [figure.number for figure in figures], padding=3)
    axes.axvline(0, color=INK, linewidth=1)
    labels = [title_of(figure) + (f" [{figure.case}]" if figure.case else "") for figure in figures]
    axes.set_yticks(range(len(figures)), labels)
    powers = range(math.floor(min(0, *lengths)) - 1, math.ceil(max(0, *lengths)) + 2)
    ticks = [power for power in powers if power % (1 + len(powers) // 12) == 0]
    axes.set_xticks(ticks, ["target" if power == 0 else f"{2 ** abs(power)}×" for power in ticks])
    axes.set(xlabel="← worse than the target, better →",
             xlim=(powers[0], powers[-1]), ylim=(len(figures), -1))
    axes.tick_params(axis="y", length=0)
    axes.spines[:].set_visible(False)
    path = page.parent / "plots" / f"{name}.svg"
    path.parent.mkdir(exist_ok=True)
    drawing.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})
    return f"![How far each figure is from its target](plots/{path.name})\n"


def part(name, figures, page):
    """Gives None if a figure that it needs is not recorded."""
    if name == "targets":
        order = [headline for labels in HEADLINES.values() for headline in labels.values()]
        chosen = sorted((f for f in figures if f.headline), key=lambda f: order.index(f.headline))
        if len({figure.headline for figure in chosen}) < len(order):
            return None
        return headline_table(chosen) + "\n" + plot(chosen, lambda f: f.headline, page, "targets")
    if name == "other targets":
        chosen = [figure for figure in figures if figure.bound and not figure.headline]
        return plot(chosen, lambda f: f"{f.benchmark}: {f.label}", page, "other_targets") if chosen else None
    chosen = [figure for figure in figures if figure.benchmark == name and not figure.headline]
    return benchmark_table(chosen) if chosen else None


def main(folder, page):
    figures = read_figures(folder)
    text = page.read_text(encoding="utf-8")
    parts = {match[2] for match in PART.finditer(text)}
    for name in sorted({figure.benchmark for figure in figures} - parts):
        print(f"{page} has no part for the figures of {name}", file=sys.stderr)

    def rewritten(match):
        content = part(match[2], figures, page)
        if content is None:
            print(f"NOT REWRITTEN, as its figures are not all recorded: {match[2]}", file=sys.stderr)
            return match[0]
        return f"{match[1]}\n{content}\n{match[3]}"

    page.write_text(PART.sub(rewritten, text), encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
