"""A wind on a dipole with an absorbing body, run to a steady state."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from semipic.reproduce.checks import at_most, near
from semipic.reproduce.physics.case_experiment import Analysis, case_experiment, energy_check
from semipic.reproduce.physics.ledger_figure import ledger_figure
from semipic.run import Run
from semipic.series import Series, load_series
from semipic.style import THEORY, new_figure
from semipic.table import Array

TIME = "transits of the box"
X = "$x / d_i$"
STEADY = 2 / 3
"""The share of the run after which it counts as steady."""


def analyse(run: Run) -> Analysis:
    constants = run.input["constants"]
    line = load_series(run, "sun_line")
    density = 4 * np.pi * line["ions.density"]
    x = _axis(run, 0, density.shape[1])
    share = line.time / line.time[-1]
    steady, earlier = (
        density[(share > low) & (share <= high)].mean(axis=0) for low, high in ((STEADY, 1), (1 / 3, STEADY))
    )
    distance = _standoff(x, steady)
    # (2 B)^2 / (8 pi) = rho u^2, where a density of 1 is a rho of 1 / (4 pi).
    balance = (np.sqrt(2) * constants["m"] / constants["u"]) ** (1 / 3)
    energy = run.history["energy_total"][run.history["time"] > STEADY * line.time[-1]]
    upstream = 4 * np.pi * _steady(load_series(run, "equator"), "ions.density")[x < 0.85 * x[0]].mean()
    checks = [
        near("stand-off distance, in d_i", None, distance, balance, 0.2),
        at_most(
            "its change from the middle third to the last, %",
            None,
            100 * abs(distance / _standoff(x, earlier) - 1),
            5,
        ),
        at_most("range of the energy in the last third, %", None, 100 * np.ptp(energy) / energy.mean(), 3),
        at_most("upstream density, % from the wind's", None, 100 * abs(upstream - 1), 5),
        energy_check(run, None, "energy left over by the ledger"),
    ]
    frequency = constants["u"] / run.input["grid"]["length"][0]
    figures = {
        "planes": _planes(run, balance),
        "sun_line": _sun_line(run, line, balance, frequency),
        "ledger": ledger_figure(run, frequency, TIME),
    }
    return figures, checks


def _axis(run: Run, axis: int, points: int) -> Array:
    """The nodes or, with one point fewer, the centres, counted from the dipole."""
    cells, length = run.input["grid"]["cells"][axis], run.input["grid"]["length"][axis]
    places = np.arange(points) + (0.5 if points == cells else 0)
    return np.asarray(places * length / cells - run.input["constants"][f"{'xyz'[axis]}0"])


def _standoff(x: Array, density: Array) -> float:
    """Where the shocked wind, on its way in, has fallen to half of its peak density."""
    peak = int(np.argmax(np.where(x < 0, density, 0)))
    inside = peak + int(np.argmax(density[peak:] < density[peak] / 2))
    return -float(np.interp(density[peak] / 2, density[[inside, inside - 1]], x[[inside, inside - 1]]))


def _steady(series: Series, quantity: str) -> Array:
    return np.asarray(series[quantity][series.time > STEADY * series.time[-1]].mean(axis=0))


def _dipole(run: Run, x: Array, z: Array) -> tuple[Array, Array]:
    """B_x and B_z in the meridian."""
    constants = run.input["constants"]
    squared = np.maximum(x**2 + z**2, constants["core"] ** 2)
    return -3 * constants["m"] * x * z / squared**2.5, constants["m"] * (squared - 3 * z**2) / squared**2.5


def _mirrored(values: Array, sign: int = 1, on_nodes: bool = False) -> Array:
    """With the image below the equator, along the last axis."""
    return np.concatenate([sign * values[..., : 0 if on_nodes else None : -1], values], axis=-1)


def _draw_body(axes: Axes, run: Run, balance: float) -> None:
    axes.add_patch(Circle((0, 0), run.input["constants"]["radius"], color="#cfd8dc", zorder=3))
    axes.plot(-balance, 0, "+", color="#56b4e9", markersize=11, markeredgewidth=1.8, zorder=4)
    axes.set(xlabel=X, aspect="equal")


def _planes(run: Run, balance: float) -> Figure:
    figure, (left, right) = new_figure(1, 2, panel=(4.6, 4.9))
    equator, meridian = load_series(run, "equator"), load_series(run, "meridian")
    density = 4 * np.pi * _steady(equator, "ions.density")
    x, y = _axis(run, 0, density.shape[0]), _axis(run, 1, density.shape[1])
    shading = {"cmap": "magma", "vmin": 0, "vmax": density.max(), "shading": "gouraud"}
    lines: dict[str, Any] = {
        "color": "white",
        "linewidth": 0.5,
        "arrowsize": 0.5,
        "broken_streamlines": False,
    }
    image = left.pcolormesh(x, y, density.T, **shading)
    along, across = (
        np.where(density > 0.3, _steady(equator, f"ions.current.{axis}"), np.nan).T for axis in "xy"
    )
    starts = np.stack([np.full(22, x[1]), np.linspace(y[1], y[-2], 22)], axis=-1)
    left.streamplot(x, y, along, across, start_points=starts, **lines)
    left.set(ylabel="$y / d_i$", title="The equator, with the ions' flow")

    density = 4 * np.pi * _steady(meridian, "ions.density")
    z = _mirrored(_axis(run, 2, density.shape[1]), -1, on_nodes=True)
    right.pcolormesh(x, z, _mirrored(density, on_nodes=True).T, **shading)
    b_x, b_z = _mirrored(_steady(meridian, "B.x"), -1), _mirrored(_steady(meridian, "B.z"))
    x, z = (x[1:] + x[:-1]) / 2, (z[1:] + z[:-1]) / 2
    fixed_x, fixed_z = _dipole(run, x[:, None], z[None, :])
    starts = np.stack([np.linspace(x[0], x[-1], 30)[1:-1], np.zeros(28)], axis=-1)
    right.streamplot(x, z, (b_x + fixed_x).T, (b_z + fixed_z).T, start_points=starts, **lines)
    right.set(ylabel="$z / d_i$", title="The meridian, with field lines")
    for axes in (left, right):
        _draw_body(axes, run, balance)
    figure.colorbar(image, ax=[left, right], shrink=0.8, label="$n_i$ over the wind's; +: pressure balance")
    return figure


def _sun_line(run: Run, line: Series, balance: float, frequency: float) -> Figure:
    figure, (left, right) = new_figure(1, 2, panel=(4.4, 3.2))
    constants = run.input["constants"]
    density, induced = 4 * np.pi * _steady(line, "ions.density"), _steady(line, "B.z")
    x, centres = _axis(run, 0, len(density)), _axis(run, 0, len(induced))
    fixed = _dipole(run, centres, np.zeros_like(centres))[1]
    unit = np.sqrt(2) * constants["u"]
    left.plot(x, density, label="$n_i$ over the wind's")
    left.plot(centres, (fixed + induced) / unit, label="B over the field that stops the wind")
    left.plot(centres, fixed / unit, ":", label="the dipole's part of it")
    left.axvline(-balance, label="pressure balance", **THEORY)
    left.set(
        xlabel=X, xlim=(x[0], -constants["radius"]), ylim=(0, 1.5 * density.max()), title="Along the wind"
    )
    left.legend(loc="upper left")
    image = right.pcolormesh(x, line.time * frequency, 4 * np.pi * line["ions.density"], cmap="magma")
    right.set(xlabel=X, ylabel=TIME, title="The same density, as it settles")
    figure.colorbar(image, ax=right, pad=0.02)
    return figure


EXPERIMENT = case_experiment(
    "magnetosphere",
    "",
    "A wind on a dipole",
    analyse,
    "The figures are means over the last third of the run. The half below the equator is a mirror image.",
)
