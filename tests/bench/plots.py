"""Draws figures as SVG. The same figures give the same bytes."""
import math
import textwrap

import matplotlib
import matplotlib.figure

# Each has enough contrast with both a white page and a black one.
INK, BLUE, ORANGE = "#767b84", "#2a86c9", "#d9601a"
# In inches. A panel's gutter holds the numbers of its longest bars.
ROW, PANELS, WIDEST_PANEL, GUTTER = 0.2, 5.7, 3.8, 0.6
# Beyond this ratio between the ends of a scale, its least bars would be too short to compare.
LINEAR_RANGE = 50

matplotlib.rcParams.update({
    "svg.fonttype": "none", "svg.hashsalt": "plots", "font.size": 9, "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK, "axes.labelcolor": INK, "xtick.color": INK, "ytick.color": INK,
    "xtick.bottom": False, "ytick.left": False, "xtick.labelsize": 8, "axes.titlesize": 9})


def new_drawing():
    """Its coordinates are inches, as saving crops it to what has been drawn, inside or out."""
    return matplotlib.figure.Figure(figsize=(1, 1), frameon=False)


def add_panel(drawing, left, top, width, names):
    """With a row for each name. `top` is measured downwards."""
    height = ROW * len(names)
    axes = drawing.add_axes((left, -top - height, width, height), frameon=False)
    axes.set(xticks=[], yticks=[], ylim=(len(names) - 0.5, -0.5))
    if left == 0:
        axes.set_yticks(range(len(names)), names)
    return axes


def save(drawing, path):
    path.parent.mkdir(exist_ok=True)
    drawing.savefig(path, bbox_inches="tight", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))


def colour_of(figure):
    return ORANGE if figure.is_missed else BLUE


def write_number(axes, figure, x, row, is_leftwards=False):
    axes.annotate(figure.number, (x, row), (-5 if is_leftwards else 5, 0), textcoords="offset points",
                  ha="right" if is_leftwards else "left", va="center_baseline", annotation_clip=False,
                  **({"color": ORANGE, "weight": "bold"} if figure.is_missed else {}))


def scale_of(figure):
    """Figures in one unit share a scale, as do ratios with one target."""
    return figure.unit or figure.target


def set_scale(axes, figures):
    """Says whether it is logarithmic."""
    values = [figure.value for figure in figures] + [figure.goal for figure in figures if figure.bound]
    least, most = min(values), max(values)
    if least == 0 or most / least <= LINEAR_RANGE:
        axes.set_xlim(0, most or 1)
        return False
    powers = range(math.ceil(math.log10(least / 2)), math.floor(math.log10(most)) + 1)
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks([10 ** power for power in powers], [f"{10 ** power:,}" for power in powers])
    axes.set_xlim(least / 2, most)
    return True


def inches_to(axes, value):
    return axes.transData.transform((value, 0))[0] / axes.figure.dpi


def draw_figure(axes, figure, row, is_logarithmic):
    # A logarithmic scale has no zero for a bar to start from.
    if is_logarithmic:
        axes.plot([axes.get_xlim()[0], figure.value], [row, row], "o-", markevery=[1], markersize=5,
                  linewidth=0.5, color=colour_of(figure), clip_on=False)
    else:
        axes.barh(row, figure.value, 0.65, color=colour_of(figure), clip_on=False)
    end = figure.value
    if figure.bound:
        axes.plot([figure.goal] * 2, [row - 0.5, row + 0.5], color=INK, linewidth=2, solid_capstyle="butt",
                  clip_on=False)
        # The number must not lie across the line.
        if 0 < inches_to(axes, figure.goal) - inches_to(axes, end) < GUTTER:
            end = figure.goal
    write_number(axes, figure, end, row)


def draw_table(table, path):
    """A bar for each cell. Where the rows are of several scales, each scale has panels of its own."""
    bands = {}
    for (row, _), figure in table.cells.items():
        bands.setdefault(None if table.has_cases_down else scale_of(figure), {})[row] = None
    drawing, top = new_drawing(), 0
    width = min(WIDEST_PANEL, PANELS / len(table.columns))
    for rows in map(list, bands.values()):
        has_ticks = False
        for place, column in enumerate(table.columns):
            axes = add_panel(drawing, place * width, top, width - GUTTER, rows)
            if top == 0:
                axes.set_title(textwrap.fill(column, int(width * 13)), loc="left", y=1, weight="bold")
            cells = {i: figure for i, row in enumerate(rows) if (figure := table.cells.get((row, column)))}
            if not cells:
                continue
            scale = scale_of(next(iter(cells.values())))
            is_logarithmic = set_scale(axes, [f for f in table.cells.values() if scale_of(f) == scale])
            has_ticks |= is_logarithmic
            for row, figure in cells.items():
                draw_figure(axes, figure, row, is_logarithmic)
        top += ROW * (len(rows) + (1.8 if has_ticks else 0.8))
    save(drawing, path)


def doublings(figure):
    """How many times over it is twice as good as its target."""
    return math.log2(figure.value / figure.goal) * (1 if figure.bound == "at least" else -1)


def draw_margins(figures, path):
    """A bar from each target to its figure. `figures` is by name."""
    drawing = new_drawing()
    axes = add_panel(drawing, 0, 0, PANELS, list(figures))
    lengths = [doublings(figure) for figure in figures.values()]
    for row, (figure, length) in enumerate(zip(figures.values(), lengths)):
        axes.barh(row, length, 0.65, color=colour_of(figure), clip_on=False)
        write_number(axes, figure, length, row, is_leftwards=length < 0)
    axes.axvline(0, color=INK, linewidth=1, clip_on=False)
    powers = range(math.floor(min(0, *lengths)) - 1, math.ceil(max(0, *lengths)) + 1)
    axes.set_xticks(powers, ["target" if power == 0 else f"{2 ** abs(power)}×" for power in powers])
    axes.set(xlabel="← worse than the target, better →", xlim=(powers[0], powers[-1]))
    save(drawing, path)
