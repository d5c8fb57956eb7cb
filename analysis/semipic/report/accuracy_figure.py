"""Speed against error: what a deposit or a precision level gains, and what it gives up."""

from itertools import cycle

from matplotlib.figure import Figure

from semipic.matrix import Matrix, Row
from semipic.style import legend_below, line_with_errors, new_figure, plain
from semipic.text import is_number
from semipic.timing import particle_rate

_FLOOR = 1e-17
_MOST_LABELS = 24
_TRADED = ("strategy.deposit", "strategy.precision")
_ERRORS = {
    "stage_error": "Error of the stage, against the reference",
    "reference_error": "Error of the energies, against the reference",
    "energy_error": "Largest relative energy change",
}
MEASURES = ("run", "deposit", "push")
"""Those whose error depends on the deposit or the precision."""


def accuracy_figure(matrix: Matrix, measure: str) -> Figure | None:
    """None unless the measure's rows differ in deposit or precision. Rows that share both share a marker."""
    rows = [row for row in matrix.select({"measure": measure}) if row["seconds_per_step"]]
    traded = [
        path for path in _TRADED if len({row[path.replace("strategy", "resolved")] for row in rows}) > 1
    ]
    error = next((name for name in _ERRORS if all(is_number(row.get(name)) for row in rows)), None)
    if not error or not set(traded) & set(matrix.paths):
        return None
    groups: dict[str, list[Row]] = {}
    for row in rows:
        label = ", ".join(row[path.replace("strategy", "resolved")] for path in traded)
        groups.setdefault(label, []).append(row)
    figure, (axes,) = new_figure(panel=(7.2, 3.6))
    for (label, own), marker in zip(groups.items(), cycle("osD^v"), strict=False):
        rates = [particle_rate(row) for row in own]
        errors = [max(row[error], _FLOOR) for row in own]
        line_with_errors(axes, errors, rates, linestyle="none", marker=marker, label=plain(label))
    axes.set(xscale="log", xlabel=_ERRORS[error], ylabel="Particles per second", ylim=(0, None))
    axes.grid()
    if len(groups) <= _MOST_LABELS:
        legend_below(figure, axes, columns=2)
    return figure
