"""The time of a matrix's rows along an axis of numbers, such as ranks or particles per cell."""

from matplotlib.figure import Figure

from semipic.matrix import Matrix, Row
from semipic.style import label_ticks, legend_below, line_with_errors, new_figure, plain
from semipic.text import is_number
from semipic.timing import Estimate, particle_rate


def numeric_axes(matrix: Matrix) -> dict[str, str]:
    """The axes along which some path takes a different number for each value, and that path."""
    found: dict[str, str] = {}
    rows = matrix.select()
    for axis, paths in matrix.axes.items():
        points = {str([row[path] for path in paths]) for row in rows}
        for path in paths:
            values = [row[path] for row in rows]
            if all(map(is_number, values)) and 1 < len(set(values)) == len(points):
                found.setdefault(axis, path)
    return found


def sweep_figure(matrix: Matrix, axis: str, path: str) -> Figure:
    curves: dict[str, list[Row]] = {}
    for row in sorted(matrix.select(), key=lambda row: row[path]):
        curves.setdefault(matrix.label(row, without=axis), []).append(row)
    figure, (time, rate) = new_figure(1, 2)
    for label, rows in curves.items():
        x = [row[path] for row in rows]
        line_with_errors(time, x, [Estimate.of(row) * 1e3 for row in rows], label=plain(label))
        line_with_errors(rate, x, [particle_rate(row) for row in rows])
    ticks = sorted(set(matrix.column(path)))
    for axes, title in ((time, "Time per step (ms)"), (rate, "Particle-steps per second")):
        axes.set(
            title=title,
            xlabel=plain(path),
            xscale="log" if ticks[0] > 0 and ticks[-1] > 3 * ticks[0] else "linear",
        )
        axes.grid(axis="y")
        if len(ticks) <= 10:
            label_ticks(axes, ticks)
    seconds = matrix.column("seconds_per_step")
    if seconds.max() > 10 * seconds.min() > 0:
        time.set_yscale("log")
    else:
        time.set_ylim(bottom=0)
    rate.set_ylim(bottom=0)
    if 1 < len(curves) <= 24:
        legend_below(figure, time)
    return figure
