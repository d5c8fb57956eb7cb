"""A perpendicular collisionless shock, fed through an open face and reflected from a conducting wall."""

from dataclasses import dataclass

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from semipic.reproduce.checks import at_most, near
from semipic.reproduce.physics.case_experiment import Analysis, case_experiment, energy_check
from semipic.reproduce.physics.ledger_figure import ledger_figure
from semipic.run import Run
from semipic.series import Series, load_series
from semipic.style import POSITIVE_MAP, THEORY, new_figure
from semipic.table import Array
from semipic.theory import perpendicular_shock

TIME = r"$\Omega_{ci} t$"
X = "$x / d_i$"
MARGIN = 2.0
"""Reflected ions and their first turns take this many gyroradii u / Omega_ci on either side of the ramp."""


@dataclass(frozen=True)
class Profiles:
    """Each is [time, node], over its value in the inflow."""

    x: Array
    time: Array  # in 1 / Omega_ci
    values: dict[str, Array]

    def front(self, level: float) -> Array:
        """Where B first rises above `level`, coming from upstream."""
        above = self.values["B"] > level
        return np.asarray(np.where(above.any(axis=1), self.x[above.argmax(axis=1)], self.x[-1]))


def _profiles(run: Run, series: Series) -> Profiles:
    constants = run.input["constants"]
    ions, electrons = series["ions.density"], -series["electrons.density"]
    b = np.pad(series["B.z"], [(0, 0), (1, 1)], mode="edge")
    temperature = constants["vi"] ** 2
    values = {
        "B": (b[:, 1:] + b[:, :-1]) / (2 * constants["vA"]),
        "$n_i$": 4 * np.pi * ions,
        "$n_e$": 4 * np.pi * electrons,
        "$u_i$": series["ions.current.x"] / ions / constants["u"],
        "$T_i$": series["ions.pressure.xx"] / ions / temperature,
        "$T_e$": series["electrons.pressure.xx"] / electrons / temperature,
    }
    x = np.linspace(0, run.input["grid"]["length"][0], ions.shape[1])
    return Profiles(x, series.time * constants["vA"], values)


def analyse(run: Run) -> Analysis:
    constants = run.input["constants"]
    profiles = _profiles(run, load_series(run, "profile"))
    compression, speed = perpendicular_shock(constants["mach"], 2 * constants["beta"])
    front = profiles.front((1 + compression) / 2)
    late = profiles.time >= 0.4 * profiles.time[-1]
    slope = np.polyfit(profiles.time[late], front[late], 1)[0]
    behind = profiles.x - front[:, None]
    margin = MARGIN * constants["mach"]
    upstream = late[:, None] & (behind < -margin)
    downstream = late[:, None] & (behind > margin) & (profiles.x < profiles.x[-1] - margin / 2)

    def mean(name: str, region: NDArray[np.bool_]) -> float:
        return float(profiles.values[name][region].mean()) if region.any() else np.nan

    at_face = late[:, None] & (profiles.x < 1)
    checks = [
        near("compression of the density", None, mean("$n_i$", downstream), compression, 0.1),
        near("compression of B", None, mean("B", downstream), compression, 0.1),
        near("shock speed from the wall, in v_A", None, -slope, speed, 0.1),
        *(
            at_most(
                f"upstream {name.strip('$')}, % from the inflow's",
                None,
                100 * np.max([abs(mean(name, region) - 1) for region in (upstream, at_face)]),
                5,
            )
            for name in profiles.values
        ),
        energy_check(run, None, "energy left over by the ledger"),
    ]
    figures = {
        "structure": _structure(run, profiles, front[-1], compression),
        "motion": _motion(profiles, front, late, speed),
        "ledger": ledger_figure(run, constants["vA"], TIME),
    }
    return figures, checks


def _structure(run: Run, profiles: Profiles, front: float, compression: float) -> Figure:
    figure, (top, middle, bottom) = new_figure(3, 1, panel=(8.5, 2.1), sharex=True, height_ratios=[2, 1.1, 1])
    phase = load_series(run, "phase_space")
    counts = phase["ions"][-1] / phase["ions"][-1].max()
    speeds = phase.edges(1) / run.input["constants"]["vA"]
    image = top.pcolormesh(
        phase.edges(0), speeds, np.maximum(counts.T, 1e-3), norm=LogNorm(1e-3, 1), cmap="magma"
    )
    figure.colorbar(image, ax=top, pad=0.01, label="$f_i$, over its peak")
    top.set(
        ylabel="$v_x / v_A$",
        title=f"The ramp reflects ions, which then gyrate downstream; {TIME} = {profiles.time[-1]:.0f}",
    )
    jump = np.where(profiles.x < front, 1, compression)
    for name in ("B", "$n_i$"):
        middle.plot(profiles.x, profiles.values[name][-1], label=name)
    middle.plot(profiles.x, jump, label="Rankine-Hugoniot", **THEORY)
    middle.set(ylabel="over the inflow's", ylim=0)
    for name in ("$T_i$", "$T_e$"):
        bottom.semilogy(profiles.x, profiles.values[name][-1], label=name)
    bottom.set(xlabel=X, ylabel="over the inflow's", xlim=profiles.x[[0, -1]])
    for axes in (middle, bottom):
        axes.legend(loc="upper left")
    return figure


def _motion(profiles: Profiles, front: Array, late: NDArray[np.bool_], speed: float) -> Figure:
    figure, (axes,) = new_figure(panel=(7.0, 4.2))
    image = axes.pcolormesh(profiles.x, profiles.time, profiles.values["B"], cmap=POSITIVE_MAP, vmin=0)
    figure.colorbar(image, ax=axes, pad=0.01, label="$B_z / B_0$")
    start = np.mean(front[late] + speed * profiles.time[late])
    axes.plot(start - speed * profiles.time, profiles.time, "w--")
    axes.set(xlabel=X, ylabel=TIME, xlim=profiles.x[[0, -1]], title="Dashed: the Rankine-Hugoniot speed")
    return figure


EXPERIMENT = case_experiment(
    "shock",
    "",
    "A perpendicular shock behind an open face",
    analyse,
    "B is normal to the plane of the run, so particles heat in two dimensions, and gamma is 2.",
)
