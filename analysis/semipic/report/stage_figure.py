"""Where the time of a step goes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semipic.matrix import Row
from semipic.style import COLORS, ERROR_BARS, legend_below, new_figure, plain
from semipic.text import duration, is_number
from semipic.timing import Estimate, error_bars, values_of

_OTHER = "other"
_PALETTE = COLORS[:-1]
# The main stages keep their order and colour from figure to figure.
_MAIN_STAGES = ("deposit", "sort", "push", "fused", "solve")


@dataclass(frozen=True)
class Bar:
    label: str
    seconds: float
    stages: Mapping[str, float] = field(default_factory=dict)
    note: str = ""
    """Printed after the time."""
    interval: Estimate | None = None

    @classmethod
    def of(cls, label: str, figures: Row, note: str = "") -> "Bar":
        """From a row of a matrix, or a flattened summary."""
        return cls(label, figures["seconds_per_step"], stages_of(figures), note, Estimate.of(figures))


def stages_of(figures: Row) -> dict[str, float]:
    """The seconds by stage in a row of a matrix, or in a flattened summary."""
    return {
        name.removeprefix("stage_seconds."): value
        for name, value in figures.items()
        if name.startswith("stage_seconds.") and not name.endswith("_spread") and is_number(value)
    }


def _shares(bars: Sequence[Bar]) -> dict[str, list[float]]:
    """Fractions of each bar by stage. Small stages, and the time that none accounts for, are `other`."""
    names = list(dict.fromkeys(name for bar in bars for name in bar.stages))
    wholes = [max(bar.seconds, sum(bar.stages.values())) or 1 for bar in bars]
    shares = {
        n: [bar.stages.get(n, 0) / whole for bar, whole in zip(bars, wholes, strict=True)] for n in names
    }
    further = sorted(shares.keys() - set(_MAIN_STAGES), key=lambda name: (-max(shares[name]), name))
    drawn = [*_MAIN_STAGES, *further][: len(_PALETTE)]
    shares = {name: shares[name] for name in drawn if max(shares.get(name, [0])) > 0.01}
    return shares | {_OTHER: [1 - sum(values[i] for values in shares.values()) for i in range(len(bars))]}


def _draw_times(axes: Axes, bars: Sequence[Bar]) -> None:
    times = [(bar.interval or Estimate(bar.seconds)) * 1e3 for bar in bars]
    longest = values_of(times).max()
    errors: dict[str, Any] = {"xerr": error_bars(times), "error_kw": {"ecolor": COLORS[1], **ERROR_BARS}}
    axes.barh(range(len(bars)), values_of(times), height=0.62, color="#4a5763", **errors)
    for place, (bar, time) in enumerate(zip(bars, times, strict=True)):
        end = min(np.fmax(time.value, time.high), 1.2 * longest)
        text = f"{duration(bar.seconds)}  {bar.note}"
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.annotate(
            text, (end, place), (5, 0), textcoords="offset points", va="center", size=8, bbox=backing
        )
    axes.set(xlabel="Time per step (ms)", xlim=(0, 1.8 * longest or 1))
    axes.set_yticks(range(len(bars)), [plain(bar.label) for bar in bars])
    axes.set_ylim(len(bars) - 0.4, -0.6)


def _draw_shares(axes: Axes, bars: Sequence[Bar]) -> None:
    left = np.zeros(len(bars))
    colors = dict(zip(_MAIN_STAGES, _PALETTE, strict=False)) | {_OTHER: "#cfd4d9"}
    spare = iter(_PALETTE[len(_MAIN_STAGES) :])
    for name, values in _shares(bars).items():
        percent = 100 * np.array(values)
        color = colors.get(name) or next(spare)
        drawn = axes.barh(range(len(bars)), percent, 0.62, left, color=color, label=plain(name))
        labels = [f"{value:.0f}" if value >= 6 else "" for value in percent]
        ink = "black" if name == _OTHER else "white"
        axes.bar_label(drawn, labels, label_type="center", color=ink, fontsize=7.5)
        left += percent
    axes.set(xlabel="Share of the step (%)", xlim=(0, 100))
    axes.tick_params(left=False)


def stage_figure(bars: Sequence[Bar]) -> Figure:
    """Each bar's time, and beside it its stages if any bar has more than one."""
    staged = any(len(bar.stages) > 1 for bar in bars)
    columns = 2 if staged else 1
    figure, panels = new_figure(1, columns, panel=(9.6 / columns, 1.0 + 0.3 * len(bars)), sharey=True)
    _draw_times(panels[0], bars)
    if staged:
        _draw_shares(panels[1], bars)
        legend_below(figure, panels[1], columns=8)
    return figure
