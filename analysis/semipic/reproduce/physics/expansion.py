"""TPIC section 7.3: a Gaussian plasma cloud expands into vacuum, self-similarly."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from semipic.reproduce.checks import at_most, scattered
from semipic.reproduce.physics.case_experiment import (
    Analysis,
    case_experiment,
    energy_check,
    plot_energy_change,
)
from semipic.run import Run
from semipic.series import load_series
from semipic.style import COLORS, POSITIVE_MAP, THEORY, new_figure
from semipic.table import Array
from semipic.theory import Expansion

TIME = r"$t / \tau$"


def analyse(run: Run) -> Analysis:
    constants, history = run.input["constants"], run.history
    exact = Expansion(constants["sigma"], constants["vth"], constants["mu"])
    time, widths = _widths(run)
    width_error = np.abs(widths.mean(axis=1) / exact.width(time) - 1)
    centre_time, centre = _central_density(run)
    centre_error = np.abs(centre / exact.central_density(centre_time) - 1)
    ion_share = history["energy_kinetic_ions"][-1] / history["energy_total"][0]
    expected_share = float(exact.ion_energy_share(history["time"][-1]))
    anisotropy = np.max(np.ptp(widths, axis=1) / widths[:, 0])
    electric_share = max(history["energy_electric"] / history["energy_total"])
    checks = [
        at_most("largest error of the width, %", 0.22, 100 * width_error.max(), 2),
        # The next three are errors, which may be a few times the paper's.
        scattered("largest difference between axes, %", 0.06, 100 * anisotropy, 3),
        scattered("largest error of the central density, %", 3.0, 100 * centre_error.max(), 1),
        scattered("final ion energy, % from theory", -0.3, 100 * (ion_share / expected_share - 1), 1),
        scattered("largest electric energy, %", 0.78, 100 * electric_share, 0.25),
        energy_check(run, 6.3e-15),
    ]
    figures = {
        "fig11_density": _density(run, exact),
        "fig12_width_and_flow": _width_and_flow(run, exact),
        "fig13_energy": _energy(run, exact),
    }
    return figures, checks


def _position_time(run: Run, time: Array) -> Array:
    """Positions are half a step ahead of the time of their row."""
    return np.asarray(time + run.input["time"]["dt"] / 2)


def _widths(run: Run) -> tuple[Array, Array]:
    """About the cloud's centre, which is a corner of the box where mirrors stand for seven octants."""
    series = load_series(run, "width")
    displacement = series.vector("ions.centre") - run.input["constants"]["centre"]
    return _position_time(run, series.time), np.hypot(series.vector("ions.width"), displacement)


def _central_density(run: Run) -> tuple[Array, Array]:
    series = load_series(run, "centre")
    return series.time, series["ions.density"] / series["ions.density"][0]


def _density(run: Run, exact: Expansion) -> Figure:
    series, centre = load_series(run, "plane"), run.input["constants"]["centre"]
    density = series["ions.density"] / series["ions.density"][0].max()
    x = np.linspace(0, run.input["grid"]["length"][0], density.shape[1]) - centre
    figure, panels = new_figure(1, len(series.time), panel=(3.4, 3.1), sharey=True)
    for axes, time, plane in zip(panels, series.time, density, strict=True):
        image = axes.pcolormesh(x, x, np.maximum(plane.T, 1e-9), norm=LogNorm(1e-4, 1), cmap=POSITIVE_MAP)
        for radii, style in ((1, "-"), (2, "--")):
            radius = radii * float(exact.width(time))
            axes.add_patch(Circle((0, 0), radius, fill=False, color="white", linestyle=style))
        axes.set(xlabel="$x / d_i$", xlim=x[[0, -1]], ylim=x[[0, -1]], aspect="equal")
        axes.set_title(f"{TIME} = {time / exact.tau:.2f}")
    panels[0].set(ylabel="$y / d_i$")
    figure.colorbar(image, ax=panels, label=r"$n_i / n_0$; circles: exact $\sigma$, $2\sigma$")
    return figure


def _width_and_flow(run: Run, exact: Expansion) -> Figure:
    figure, (left, middle, right) = new_figure(1, 3, panel=(3.6, 3.1))
    time, widths = _widths(run)
    left.plot(time / exact.tau, widths.mean(axis=1) / exact.initial_width, label="semipic")
    left.plot(time / exact.tau, exact.width(time) / exact.initial_width, label="exact", **THEORY)
    left.set(xlabel=TIME, ylabel=r"$\sigma / \sigma_0$", title="Width of the ions")
    left.legend()
    time, centre = _central_density(run)
    middle.plot(time / exact.tau, centre)
    middle.plot(time / exact.tau, exact.central_density(time), **THEORY)
    middle.set(xlabel=TIME, ylabel="$n_i(0, t) / n_i(0, 0)$", title="Central density")

    flow = load_series(run, "flow")
    for moment, shares, color in zip(flow.time, flow["ions"], COLORS, strict=False):
        width = float(exact.width(moment))
        shown = (flow.centres(0) <= 3 * width) & (shares.sum(axis=1) > 0)
        r, speed = flow.centres(0)[shown], shares[shown] @ flow.centres(1) / shares[shown].sum(axis=1)
        label = f"{TIME} = {moment / exact.tau:.2f}"
        right.plot(r / width, speed / exact.sound_speed, ".", color=color, label=label)
        right.plot(r / width, r * exact.flow_slope(moment) / exact.sound_speed, **THEORY)
    right.set(xlabel=r"$r / \sigma(t)$", ylabel="$u_r / c_s$", title="Radial ion flow")
    right.legend()
    return figure


def _energy(run: Run, exact: Expansion) -> Figure:
    figure, (left, middle, right) = new_figure(1, 3, panel=(3.6, 3.1))
    history = run.history
    time, ions = history["time"] / exact.tau, exact.ion_energy_share(history["time"])
    for species, share in (("electrons", 1 - ions), ("ions", ions)):
        left.plot(time, history[f"energy_kinetic_{species}"] / history["energy_total"][0], label=species)
        left.plot(time, share, **THEORY)
    left.set(xlabel=TIME, ylabel="$K / W_0$", title="Kinetic energy; dashed: exact")
    left.legend()
    plot_energy_change(middle, run, 1 / exact.tau, TIME)
    right.plot(time, history["gauss_residual"])
    right.set(xlabel=TIME, ylabel=r"rms of $\nabla \cdot E - 4 \pi \rho$", title="Gauss's law")
    return figure


EXPERIMENT = case_experiment("expansion", "TPIC 7.3, Figures 11 to 13", "Expansion into vacuum", analyse)
