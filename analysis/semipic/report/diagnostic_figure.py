"""Any diagnostic, by the shape of its columns: NAME, NAME[i] or NAME[i][j], and .re or .im."""

import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semipic.report.history_figures import TIME
from semipic.style import draw_map, line, new_figure, plain
from semipic.table import Array, Table

_MOST_LINES = 8
_MOST_PANELS = 6

Columns = dict[tuple[int, ...], Array]
"""One quantity's columns by subscript."""


def _quantities(table: Table) -> dict[str, Columns]:
    """A complex quantity becomes its magnitude, and is named |NAME|."""
    quantities: dict[str, Columns] = {}
    for column, values in list(table.items())[2:]:  # after step and time
        name, subscript = column.partition("[")[0], tuple(map(int, re.findall(r"\[(-?\d+)\]", column)))
        if subscript and column.endswith(".re"):
            quantities.setdefault(f"|{name}|", {})[subscript] = np.hypot(values, table[column[:-2] + "im"])
        elif not (subscript and column.endswith(".im")):
            quantities.setdefault(name, {})[subscript] = values
    return quantities


def _draw_lines(axes: Axes, time: Array, curves: dict[str, Array], logarithmic: bool = False) -> None:
    for label, values in curves.items():
        line(axes, time, values, label=plain(label, 30))
    if logarithmic and any((values > 0).any() for values in curves.values()):
        axes.set_yscale("log", nonpositive="mask")
    axes.set_xlabel(TIME)
    axes.legend(ncols=1 + len(curves) // 7)


def _draw_quantity(axes: Axes, time: Array, name: str, columns: Columns) -> None:
    axes.set_title(plain(name))
    if len(columns) <= _MOST_LINES:
        _draw_lines(axes, time, {str(list(key)): values for key, values in columns.items()}, name[0] == "|")
        return
    subscripts, values = np.array(list(columns)), np.array(list(columns.values()))
    varying = [np.unique(along, return_inverse=True) for along in subscripts.T if np.ptp(along) > 0]
    if len(varying) == 1 and len(time) > 1:
        order = np.argsort(varying[0][1])
        draw_map(axes, time, varying[0][0], values[order].T)
        axes.set(xlabel=TIME, ylabel="index")
        return
    axes.set_title(
        f"{plain(name)} at t = {time[-1]:.4g}" + (", summed over its third index" * (len(varying) > 2))
    )
    last = np.zeros([len(ticks) for ticks, _ in varying[:2]])
    np.add.at(last, tuple(index for _, index in varying[:2]), values[:, -1])
    if last.ndim == 1:
        line(axes, varying[0][0], last)
        axes.set_xlabel("index")
    else:
        draw_map(axes, varying[0][0], varying[1][0], last)
        axes.set(xlabel="first index", ylabel="second index")


def diagnostic_figure(table: Table) -> Figure | None:
    """None if the table has no sample."""
    quantities = _quantities(table)
    if not quantities or not len(table["time"]):
        return None
    if all(() in columns for columns in quantities.values()):
        figure, (axes,) = new_figure(panel=(9.6, 2.8))
        _draw_lines(axes, table["time"], {name: columns[()] for name, columns in quantities.items()})
        return figure
    drawn = list(quantities.items())[:_MOST_PANELS]
    across = 2 if len(drawn) == 4 else min(len(drawn), 3)
    figure, panels = new_figure(-(-len(drawn) // across), across, panel=(9.6 / across, 2.8))
    for axes, (name, columns) in zip(panels, drawn, strict=False):
        _draw_quantity(axes, table["time"], name, columns)
    for axes in panels[len(drawn) :]:
        axes.remove()
    return figure
