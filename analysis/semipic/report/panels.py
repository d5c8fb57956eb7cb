"""The two kinds of panel that show xarray data, curves and maps, and a figure of several."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from semipic.report.labels import axis_label, value_label
from semipic.style import POSITIVE_MAP, SIGNED_MAP, laid_out, legend_below, line, new_figure
from semipic.table import Array
from semipic.units import SPEED, is_length

WIDTH = 9.6  # inches, of a figure on the page
_MOST_PIXELS = 600  # along an axis of a map
_FIELD_LINES = 10
_ROUND_OFF = 1e-12

Span = tuple[float, float]


class _Ticks(ScalarFormatter):
    """Only the power of ten is set as mathematics, which would take a third of the time of a figure."""

    def get_offset(self) -> str:
        return re.sub(r"^1e(−?\d+)", lambda power: rf"$\times 10^{{{power[1]}}}$", super().get_offset())


def _plain_ticks(*scales: Axis) -> None:
    for scale in scales:
        if scale.get_scale() == "linear":
            scale.set_major_formatter(_Ticks(useMathText=False))


def _span(arrays: Sequence[xr.DataArray], decades: float) -> Span:
    """Of the finite values; with `decades`, of those positive ones that lie within so many of the largest."""
    values = np.concatenate([np.empty(0), *(array.values.ravel() for array in arrays)])
    values = values[np.isfinite(values) & ((values > 0) | (not decades))]
    if not values.size:
        return 0, 0
    low, high = float(values.min()), float(values.max())
    return max(low, high * 10.0**-decades) if decades else low, high


def _levels(psi: xr.DataArray) -> Array:
    low, high = _span([psi], 0)
    return (
        np.linspace(low, high, _FIELD_LINES + 2)[1:-1] if high - low > _ROUND_OFF * abs(high) else np.empty(0)
    )


def _has_log_bins(coordinate: xr.DataArray) -> bool:
    return bool(coordinate.attrs.get("scale") == "log")


def _edges(centres: xr.DataArray) -> Array:
    """Of bins that are evenly spaced on their own scale, and may have been thinned."""
    low, high = centres.attrs["edges"][[0, -1]]
    return np.asarray((np.geomspace if _has_log_bins(centres) else np.linspace)(low, high, centres.size + 1))


def thinned(data: xr.DataArray) -> xr.DataArray:
    """Loaded, with no more points than a panel has pixels."""
    return data.thin({dim: math.ceil(size / _MOST_PIXELS) or 1 for dim, size in data.sizes.items()}).compute()


@dataclass(frozen=True)
class Curves:
    """Each curve has one dimension. User text in the title or a label must have been made `plain`."""

    title: str
    curves: Mapping[str, xr.DataArray]
    decades: float = 0
    """The most that a logarithmic scale shows; 0 for a linear one."""
    log_x: bool = False
    style: Mapping[str, Any] | None = None
    span: Span | None = None
    reach: Span | None = None
    """What the horizontal axis must include."""

    @property
    def arrays(self) -> list[xr.DataArray]:
        return list(self.curves.values())

    def draw(self, axes: Axes, styles: Mapping[str, Mapping[str, Any]]) -> None:
        for label, curve in self.curves.items():
            style = {**styles.get(label, {}), **(self.style or {})}
            line(axes, curve[curve.dims[0]].values, curve.values, label=label, **style)
        first, (low, high) = self.arrays[0], self.span or _span(self.arrays, self.decades)
        axes.set(title=self.title, xlabel=axis_label(first[first.dims[0]]), ylabel=value_label(first))
        if self.reach:
            axes.update_datalim([(end, 0) for end in self.reach], updatey=False)
        if self.log_x or _has_log_bins(first[first.dims[0]]):
            axes.set_xscale("log", nonpositive="mask")
        if self.decades and high > 0:
            axes.set_ylim(low / 2, high * 2)
            axes.set_yscale("log", nonpositive="mask")
        elif self.span and high > low:
            axes.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
        _plain_ticks(axes.xaxis, axes.yaxis)


@dataclass(frozen=True)
class Map:
    """The first dimension runs across. The contours of `psi` are drawn over it, as field lines."""

    title: str
    data: xr.DataArray
    decades: float = 0
    psi: xr.DataArray | None = None
    span: Span | None = None

    @property
    def arrays(self) -> list[xr.DataArray]:
        return [self.data]

    @property
    def aspect(self) -> float | None:
        """Height over width, if both are lengths or speeds and the map can be drawn to scale."""
        across, up = (self.data[dim] for dim in self.data.dims)
        both = {across.attrs.get("units"), up.attrs.get("units")}
        if not (both == {SPEED} or all(map(is_length, both))) or min(across.size, up.size) < 2:
            return None
        if _has_log_bins(across) or _has_log_bins(up):
            return None
        ratio = float(np.ptp(up.values) / np.ptp(across.values))
        return ratio if 0.2 <= ratio <= 2 else None

    def draw(self, axes: Axes) -> None:
        across, up = (self.data[dim] for dim in self.data.dims)
        low, high = self.span or _span(self.arrays, self.decades)
        limit, values = max(abs(low), abs(high)) or 1, self.data.values.T
        norm: Normalize
        if self.decades and high > 0:
            floor = min(low / 3, high / 30)  # so that the least value stands out from none
            colors, norm, values = POSITIVE_MAP, LogNorm(floor, high), np.maximum(values, floor)
        elif low >= 0 and high > 0:
            # A small change of a large value would not show on a scale from zero.
            is_offset = high / 2 < low < high * (1 - _ROUND_OFF)
            colors, norm = POSITIVE_MAP, Normalize(low if is_offset else 0, high)
        elif low < high < low / 2:
            colors, norm = POSITIVE_MAP, Normalize(low, high)
        else:
            colors, norm = SIGNED_MAP, Normalize(-limit, limit)
        places = [across.values, up.values]
        if _has_log_bins(across) or _has_log_bins(up):
            places = [_edges(across), _edges(up)]
            axes.set(xscale=across.attrs.get("scale", "linear"), yscale=up.attrs.get("scale", "linear"))
        image = axes.pcolormesh(*places, values, cmap=colors, norm=norm, rasterized=True)
        axes.set(title=self.title, xlabel=axis_label(across), ylabel=axis_label(up))
        bar = axes.figure.colorbar(
            image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=value_label(self.data)
        )
        bar.ax.set_frame_on(False)
        bar.minorticks_off()
        _plain_ticks(axes.xaxis, axes.yaxis, bar.ax.yaxis)
        bar.ax.yaxis.set_offset_position("left")
        if self.psi is not None and min(self.psi.shape) > 1 and (levels := _levels(self.psi)).size:
            axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
            ink = "0.15" if colors == SIGNED_MAP else "white"
            x, y = (self.psi[dim] for dim in self.psi.dims)
            axes.contour(x, y, self.psi.T, levels, colors=ink, linewidths=0.45, linestyles="-", alpha=0.8)


Panel = Curves | Map


def on_one_scale(panels: Sequence[Panel]) -> list[Panel]:
    """A scale that a panel shares already is only widened."""
    arrays = [array for panel in panels for array in panel.arrays]
    given = [xr.DataArray(list(panel.span)) for panel in panels if panel.span]
    span, reach = (
        _span(arrays + given, panels[0].decades),
        _span([array[array.dims[0]] for array in arrays], 0),
    )
    return [
        replace(p, span=span) if isinstance(p, Map) else replace(p, span=span, reach=reach) for p in panels
    ]


def _legend_shape(labels: Collection[str], inches: float) -> tuple[int, int]:
    """The rows and columns that fit a width."""
    letters = max(len(re.sub(r"\\[a-z]*|[$_{}]", "", label)) for label in labels)
    columns = max(1, min(6, int(inches / (0.5 + 0.062 * letters))))
    return math.ceil(len(labels) / columns), columns


def _has_legend_above(panel: Panel) -> bool:
    """Where no title stands, the legend takes its place and hides no curve."""
    return isinstance(panel, Curves) and not panel.title and any(panel.curves)


def _height(panel: Panel, width: float) -> float:
    if isinstance(panel, Map) and panel.aspect:
        return min((width - 1.25) * panel.aspect + 0.75, 4.2) + 0.17 * panel.title.count("\n")
    rows = (
        _legend_shape(panel.curves, width - 1.3)[0]
        if isinstance(panel, Curves) and _has_legend_above(panel)
        else 1
    )
    return (2.4 if width < 4 else 2.6) + 0.17 * rows


def _draw_legend(axes: Axes, panel: Curves, width: float) -> None:
    if _has_legend_above(panel):
        columns = _legend_shape(panel.curves, width - 1.3)[1]
        axes.legend(ncols=columns, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    elif any(panel.curves):
        axes.legend(ncols=1 + len(panel.curves) // 6, frameon=True, edgecolor="none", fontsize=7)


def panel_figure(
    panels: Sequence[Panel],
    across: int = 0,
    one_legend: bool = False,
    title: str = "",
    like: Figure | None = None,
) -> Figure:
    """With `one_legend`, a label has the same look in every panel, and the legend is below them all.

    The panels stand where those of the figure `like` do, if one is given.
    """
    across = across or (2 if len(panels) == 4 else min(len(panels), 3))
    width, rows = WIDTH / across, math.ceil(len(panels) / across)
    height = max(_height(panel, width) for panel in panels) + 0.25 * bool(title) / rows
    figure, grid = new_figure(rows, across, panel=(width, height))
    labels = dict.fromkeys(label for panel in panels if isinstance(panel, Curves) for label in panel.curves)
    styles = dict(zip(labels, matplotlib.rcParams["axes.prop_cycle"](), strict=False)) if one_legend else {}
    for axes, panel in zip(grid, panels, strict=False):
        if isinstance(panel, Map):
            panel.draw(axes)
            continue
        panel.draw(axes, styles)
        if not one_legend:
            _draw_legend(axes, panel, width)
    for axes in grid[len(panels) :]:
        axes.remove()
    if one_legend and labels:
        fullest = max(figure.axes, key=lambda axes: len(axes.lines))
        for handle in legend_below(figure, fullest, _legend_shape(labels, WIDTH)[1]).get_lines():
            handle.set_markersize(8)
    if title:
        figure.suptitle(title, x=0.01, ha="left")
    _place(figure, like)
    # The layout clips the labels of axes whose shape is fixed, so that is fixed afterwards.
    for axes, panel in zip(grid, panels, strict=False):
        if isinstance(panel, Map) and panel.aspect:
            axes.set_aspect("equal")
    return figure


def _place(figure: Figure, like: Figure | None) -> None:
    if like is None:
        laid_out(figure)
        return
    figure.set_layout_engine(None)
    for text, original in zip(figure.texts, like.texts, strict=True):
        text.set_position(original.get_position())
    for axes, model in zip(figure.axes, like.axes, strict=True):
        axes.set_position(model.get_position(original=True))
