"""The look that all figures share, and the ways of drawing that several do."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import NullLocator

from semipic.table import Array
from semipic.text import printable
from semipic.timing import Estimate, error_bars, values_of

# Okabe and Ito's palette, which readers with any common colour-vision deficiency can tell apart.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b6b6b", "#000000")
SIGNED_MAP = "RdBu_r"
POSITIVE_MAP = "viridis"
THEORY: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1.0}
"""Keywords for a line that shows theory or a published value."""
ERROR_BARS: dict[str, Any] = {"elinewidth": 1.0, "capsize": 2.5}

_DPI = 130
_PARAMETERS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLORS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.formatter.limits": (-3, 4),
    "axes.formatter.use_mathtext": True,
    "font.size": 9,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
}


def new_figure(
    rows: int = 1, columns: int = 1, panel: tuple[float, float] = (4.8, 3.2), **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure in the house style and its axes, row by row. `panel` is the inches of each.

    `options` go to `Figure.subplots`. The figure is not registered with pyplot, so it needs no closing.
    """
    matplotlib.rcParams.update(_PARAMETERS)
    figure = Figure(figsize=(panel[0] * columns, panel[1] * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def line(axes: Axes, x: Array, y: Array, **style: Any) -> None:
    """A line, which shows as a dot if it has one point."""
    axes.plot(x, y, **{"marker": "o" if len(x) == 1 else "", **style})


def line_with_errors(axes: Axes, x: Any, estimates: Sequence[Estimate], **style: Any) -> None:
    """A line with a dot and an error bar at each point."""
    (drawn,) = axes.plot(x, values_of(estimates), **{"marker": "o", **style})
    bars = error_bars(estimates)
    axes.errorbar(x, values_of(estimates), bars, color=drawn.get_color(), linestyle="none", **ERROR_BARS)


def draw_map(axes: Axes, x: Array, y: Array, values: Array) -> None:
    """`values[i, j]` lies at `(x[i], y[j])`. The colour scale starts at zero, or is centred on it."""
    limit = np.max(np.abs(values), initial=0, where=np.isfinite(values)) or 1
    colors, low = (POSITIVE_MAP, 0) if values.any() and (values >= 0).all() else (SIGNED_MAP, -limit)
    image = axes.pcolormesh(x, y, values.T, cmap=colors, vmin=low, vmax=limit, shading="nearest")
    axes.figure.colorbar(image, ax=axes, pad=0.02).ax.set_frame_on(False)


def label_ticks(axes: Axes, ticks: Sequence[float]) -> None:
    """Marks these values of x alone, as plain numbers even on a logarithmic axis."""
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def legend_below(figure: Figure, axes: Axes, columns: int = 3) -> Legend:
    """Makes the figure taller, and puts the legend of `axes` in the new space."""
    handles, labels = axes.get_legend_handles_labels()
    inches = 0.1 + 0.17 * math.ceil(len(labels) / columns)
    figure.set_figheight(figure.get_figheight() + inches)
    share = inches / figure.get_figheight()
    figure.set_layout_engine("constrained", rect=(0, share, 1, 1 - share))
    return figure.legend(handles, labels, loc="lower center", ncols=columns, borderaxespad=0.2)


def laid_out(figure: Figure) -> Figure:
    """Fixes the layout, which would otherwise be found again at each saving, at the cost of two drawings."""
    figure.set_dpi(_DPI)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure


def save_figure(figure: Figure, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Without a version or a date, the same figure is the same file.
    metadata = {".png": {"Software": None}, ".pdf": {"CreationDate": None}}.get(path.suffix)
    figure.savefig(path, dpi=200 if path.suffix == ".pdf" else _DPI, metadata=metadata)
    return path


def plain(text: object, width: int = 70) -> str:
    """User text as a label that matplotlib draws literally: no mathtext, and not hidden from a legend."""
    line = printable(text, width).replace("$", r"\$")
    return " " + line if line.startswith("_") else line
