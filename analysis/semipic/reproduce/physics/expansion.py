"""TPIC section 7.3: a Gaussian plasma cloud expands into vacuum, self-similarly."""

from collections.abc import Iterator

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
from semipic.series import Series, load_series
from semipic.style import COLORS, POSITIVE_MAP, THEORY, new_figure
from semipic.table import Array
from semipic.theory import Expansion

TIME = r"$t / \tau$"


def analyse(run: Run) -> Analysis:
    constants, history = run.input["constants"], run.history
    exact = Expansion(constants["sigma"], constants["vth"], constants["mu"])
    time, widths = _widths(run)
    width_error = np.abs(widths.mean(axis=1) / exact.width(time) - 1)
    flow = load_series(run, "flow")
    _, core = _core_density(run, flow, exact)
    ion_share = history["energy_kinetic_ions"][-1] / history["energy_total"][0]
    expected_share = float(exact.ion_energy_share(history["time"][-1]))
    anisotropy = np.max(np.ptp(widths, axis=1) / widths[:, 0])
    electric, magnetic = (
        max(history[f"energy_{field}"] / history["energy_total"]) for field in ("electric", "magnetic")
    )
    checks = [
        at_most("largest error of the width, %", 0.22, 100 * width_error.max(), 2),
        # The next six are errors, which may be a few times the paper's.
        scattered("largest difference between axes, %", 0.06, 100 * anisotropy, 3),
        scattered("largest error of the core's density, %", 3.0, 100 * np.abs(core - 1).max(), 1),
        scattered("largest error of the flow's slope, %", 0.6, 100 * _slope_error(flow, exact), 1),
        scattered("final ion energy, % from theory", -0.3, 100 * (ion_share / expected_share - 1), 1),
        scattered("largest magnetic share of the energy", 1.5e-5, magnetic, 1),
        scattered("largest residual of Gauss's law", 4e-5, history["gauss_residual"].max(), 1),
        scattered("largest electric energy, %", 0.78, 100 * electric, 0.25),
        energy_check(run, 6.3e-15),
    ]
    figures = {
        "fig11_density": _density(run, exact),
        "fig12_width_and_flow": _width_and_flow(run, flow, exact),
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


def _core_density(run: Run, flow: Series, exact: Expansion) -> tuple[Array, Array]:
    """The times, and the ions within about half the exact width over their exact number."""
    time, radii = _position_time(run, flow.time), flow.edges(0)[1:]
    shells = np.abs(radii - exact.width(time)[:, None] / 2).argmin(axis=1)
    inside = flow["ions"].sum(axis=2).cumsum(axis=1)[np.arange(len(time)), shells]
    return time, inside / exact.share_within(radii[shells], time)


def _radial_flows(flow: Series, exact: Expansion) -> Iterator[tuple[float, Array, Array]]:
    """Each time, with the radius and the ions' mean speed of each shell out to three widths."""
    for time, shares in zip(flow.time, flow["ions"], strict=True):
        shown = (flow.centres(0) <= 3 * exact.width(time)) & (shares.sum(axis=1) > 0)
        yield time, flow.centres(0)[shown], shares[shown] @ flow.centres(1) / shares[shown].sum(axis=1)


def _slope_error(flow: Series, exact: Expansion) -> float:
    """Of a line through the origin. Like the paper, it leaves out the start, before tau / 4."""
    errors = (
        abs(float(r @ speed / (r @ r) / exact.flow_slope(time)) - 1)
        for time, r, speed in _radial_flows(flow, exact)
        if time > exact.tau / 4
    )
    return max(errors, default=np.nan)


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


def _width_and_flow(run: Run, flow: Series, exact: Expansion) -> Figure:
    figure, (left, middle, right) = new_figure(1, 3, panel=(3.6, 3.1))
    time, widths = _widths(run)
    left.plot(time / exact.tau, widths.mean(axis=1) / exact.initial_width, label="semipic")
    left.plot(time / exact.tau, exact.width(time) / exact.initial_width, label="exact", **THEORY)
    left.set(xlabel=TIME, ylabel=r"$\sigma / \sigma_0$", title="Width of the ions")
    left.legend()
    node = load_series(run, "centre")
    middle.plot(node.time / exact.tau, node["ions.density"] / node["ions.density"][0], label="central node")
    middle.plot(node.time / exact.tau, exact.central_density(node.time), **THEORY)
    time, core = _core_density(run, flow, exact)
    middle.plot(time / exact.tau, core * exact.central_density(time), "o", label="from the core")
    middle.set(xlabel=TIME, ylabel="$n_i(0, t) / n_i(0, 0)$", title="Central density", yscale="log")
    middle.legend()

    for (moment, r, speed), color in zip(_radial_flows(flow, exact), COLORS, strict=False):
        width = float(exact.width(moment))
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


EXPERIMENT = case_experiment(
    "expansion",
    "TPIC 7.3, Figures 11 to 13",
    "Expansion into vacuum",
    analyse,
    "The paper does not say how it measures the central density. Ours is that of the core: the ions within "
    "half the cloud's width, at four times. The central node alone is too noisy, since at the paper's size "
    "its cell ends with only eight ions.",
)
