"""Figures of history.csv."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semipic.run import Run
from semipic.style import legend_below, line, new_figure, plain
from semipic.table import Array

TIME = r"$t\,\omega_{pi}$"
_DECADES = 14  # an energy further below the total is round-off


def _time_label(run: Run) -> str:
    return TIME.replace("{pi}", "{pe}") if run.input.get("units") == "electron" else TIME


def _draw_energies(axes: Axes, run: Run) -> None:
    history = run.history
    total = np.max(history["energy_total"], initial=0, where=np.isfinite(history["energy_total"]))
    floor = total * 10.0**-_DECADES
    for name, values in history.items():
        if name.startswith("energy_") and name != "energy_total" and (values > floor).any():
            label = name.removeprefix("energy_").replace("kinetic_", "kinetic, ", 1)
            line(axes, history["time"], np.where(values > floor, values, np.nan), label=plain(label, 30))
    line(axes, history["time"], history["energy_total"], color="black", linewidth=0.9, label="total")
    axes.set(title="Energy", xlabel=_time_label(run), yscale="log" if total > 0 else "linear")


def energy_figure(run: Run) -> Figure:
    figure, (energies, change) = new_figure(1, 2)
    _draw_energies(energies, run)
    line(change, run.history["time"], run.energy_change)
    subject = "energy, less the ledger" if "ledger_escaped" in run.history else "total energy"
    change.set(title=f"Relative change of the {subject}", xlabel=_time_label(run))
    legend_below(figure, energies, columns=6)
    return figure


def _draw_magnitude(axes: Axes, time: Array, values: Array) -> None:
    logarithmic = bool((values > 0).any())
    line(axes, time, np.where(values > 0, values, np.nan) if logarithmic else values, linewidth=0.9)
    axes.set_yscale("log" if logarithmic else "linear")


def solver_figure(run: Run) -> Figure:
    history = run.history
    figure, (iterations, residual, gauss) = new_figure(1, 3, panel=(3.2, 2.5))
    solved = history["step"] > 0
    line(iterations, history["time"][solved], history["iterations"][solved], linewidth=0.9)
    iterations.set(
        title="Iterations", xlabel=_time_label(run), ylim=(0, 1.1 * max(history["iterations"].max(), 1))
    )
    _draw_magnitude(residual, history["time"][solved], history["residual"][solved])
    residual.set(title="True relative residual", xlabel=_time_label(run))
    _draw_magnitude(gauss, history["time"], history["gauss_residual"])
    gauss.set(title="Gauss's law, rms residual", xlabel=_time_label(run))
    return figure


def overlay_figure(runs: Mapping[str, Run]) -> Figure:
    """Several runs by label. Later lines are thinner, so that runs that agree can all be seen."""
    figure, (field, change) = new_figure(1, 2)
    for width, (label, run) in zip(np.linspace(3, 0.9, len(runs)), runs.items(), strict=True):
        history = run.history
        energy = history["energy_electric"] + history["energy_magnetic"]
        line(
            field, history["time"], np.where(energy > 0, energy, np.nan), linewidth=width, label=plain(label)
        )
        error = np.maximum.accumulate(np.abs(run.energy_change))
        line(change, history["time"], np.where(error > 0, error, np.nan), linewidth=1.1)
    for axes, title in (
        (field, "Field energy"),
        (change, "Largest relative change of the total energy so far"),
    ):
        drawn = any(np.isfinite(np.asarray(curve.get_ydata())).any() for curve in axes.lines)
        axes.set(title=title, xlabel=_time_label(run), yscale="log" if drawn else "linear")
    legend_below(figure, field)
    return figure
