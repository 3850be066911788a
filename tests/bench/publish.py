"""publish.py FIGURES PAGE: rewrites the page's tables and plots from what the benchmarks recorded in FIGURES.

A part of the page starts with `<!-- figures: NAME -->` and ends with `<!-- end -->`. NAME is a benchmark, or
`targets` for the headline figures, or `machine`. A part whose figures are not recorded stays as it is.
"""
import re
import sys
from pathlib import Path

import figures
import machine
import plots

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


class Table:
    """One benchmark's figures. `cells` has them by the names of their row and column."""

    def __init__(self, chosen):
        # Many cases read better down the page.
        self.has_cases_down = len({figure.case for figure in chosen}) > 3
        self.cells = {(f.case, f.title) if self.has_cases_down else (f.title, f.case): f for f in chosen}
        self.rows, self.columns = (list(dict.fromkeys(names)) for names in zip(*self.cells))


def markdown(header, *rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def cell(figure):
    if figure is None:
        return ""
    return f"**{figure.number}**" if figure.is_missed else figure.number


def benchmark_part(name, recorded, page):
    chosen = [figure for figure in recorded.get(name, ()) if figure.label not in HEADLINES.get(name, ())]
    if not chosen:
        return None
    table, plot = Table(chosen), f"plots/{name}.svg"
    plots.draw_table(table, page.parent / plot)
    rows = [[row, *(cell(table.cells.get((row, column))) for column in table.columns)] for row in table.rows]
    header = ["", *(column or "Measured" for column in table.columns)]
    return f"{markdown(header, *rows)}\n![The figures of {name}]({plot})\n"


def targets_part(recorded, page):
    rows, named, plot = [], {}, "plots/targets.svg"
    for benchmark, headlines in HEADLINES.items():
        for label, headline in headlines.items():
            chosen = [figure for figure in recorded.get(benchmark, ()) if figure.label == label]
            if not chosen:
                return None
            measured = ", ".join(f"{figure.case} {cell(figure)}".strip() for figure in chosen)
            rows.append([headline, f"`{benchmark}`", chosen[0].target, measured])
            named |= {headline + (f" [{figure.case}]" if figure.case else ""): figure for figure in chosen}
    plots.draw_margins(named, page.parent / plot)
    header = ["", "Benchmark", "Target", "Measured"]
    return f"{markdown(header, *rows)}\n![How far each figure is from its target]({plot})\n"


def machine_part(folder):
    facts = machine.read(folder)
    return markdown(["", ""], *facts) if facts else None


def main(folder, page):
    try:
        recorded = figures.read(folder)
    except ValueError as error:
        sys.exit(str(error))
    if not recorded:
        sys.exit(f"{folder} has no figures; ./dev bench records them")
    text = page.read_text(encoding="utf-8")
    for name in sorted(recorded.keys() - {match[2] for match in PART.finditer(text)}):
        print(f"{page} has no part for the figures of {name}", file=sys.stderr)

    def rewritten(match):
        name = match[2]
        if name == "machine":
            content = machine_part(folder)
        elif name == "targets":
            content = targets_part(recorded, page)
        else:
            content = benchmark_part(name, recorded, page)
        if content is None:
            print(f"NOT REWRITTEN, as its figures are not all recorded: {name}", file=sys.stderr)
            return match[0]
        return f"{match[1]}\n{content}\n{match[3]}"

    page.write_text(PART.sub(rewritten, text), encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
