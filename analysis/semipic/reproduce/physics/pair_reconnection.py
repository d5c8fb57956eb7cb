"""Relativistic reconnection in a pair plasma, and the power law that it gives the particles."""

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from semipic import plasma
from semipic.fits import power_law_slope
from semipic.reproduce.checks import at_least, between
from semipic.reproduce.physics.case_experiment import (
    Analysis,
    case_experiment,
    energy_check,
    plot_energy_change,
)
from semipic.run import Run
from semipic.series import load_series
from semipic.style import THEORY, new_figure
from semipic.table import Array

TIME = r"$\omega_p t$"
MAGNETISATION = 10
"""The bounds are for this value."""
TAIL = (3.0, 30.0)
"""The kinetic energies, in m c^2, between which the slope is fitted. A small box steepens the tail."""


def analyse(run: Run) -> Analysis:
    sigma = run.input["constants"]["sigma"]
    flux = plasma.reconnected_flux(plasma.flux_function(run.dataset("sheet"), "xy"))
    time, scale = flux["time"].values, np.sqrt(sigma * sigma / (1 + sigma))
    # After the seed has relaxed, and before the box runs out of flux.
    steady = (time >= 0.3 * time[-1]) & (time <= 0.9 * time[-1])
    rate = np.polyfit(time[steady], flux.values[steady], 1)[0] / scale

    series = load_series(run, "spectrum")
    energy, shares = series.centres(0), (series["electrons"] + series["positrons"]) / 2
    spectra = shares / np.diff(series.edges(0))
    in_tail = (energy >= TAIL[0]) & (energy <= TAIL[1])
    index = -power_law_slope(energy, spectra[-1], *TAIL) if spectra[-1, in_tail].all() else np.nan
    checks = [
        between("reconnection rate / (B0 v_A)", None, rate, 0.07, 0.16),
        between("index p of the tail", None, index, 1.7, 3),
        at_least(
            "% of the background above sigma m c^2", None, 100 * shares[-1, energy > MAGNETISATION].sum(), 0.5
        ),
        energy_check(run, None),
    ]
    figures = {
        "sheet": _sheet(run),
        "rate": _rate(run, time, plasma.reconnection_rate(flux).values / scale, steady, rate),
        "spectrum": _spectrum(series.time, energy, spectra, index),
    }
    return figures, checks


def _sheet(run: Run) -> Figure:
    plane = run.dataset("plane")
    density = -8 * np.pi * (plane["electrons.density"] + plane["sheet_electrons.density"])
    psi, height = plasma.flux_function(plane), run.input["grid"]["length"][1]
    figure, panels = new_figure(plane.sizes["time"], 1, panel=(8.5, 2.5), sharex=True)
    for sample, axes in enumerate(panels):
        values = np.maximum(density[sample].T, 0.3)
        image = axes.pcolormesh(
            plane["x"], plane["y"], values, cmap="magma", norm=LogNorm(0.3, 30), rasterized=True
        )
        axes.contour(
            psi["x"], psi["y"], psi[sample].T, 20, colors="w", linewidths=0.4, linestyles="-", alpha=0.6
        )
        title = f"{TIME} = {float(plane['time'][sample]):.0f}"
        axes.set(
            ylabel=r"$y \, \omega_p / c$", ylim=(0.2 * height, 0.8 * height), aspect="equal", title=title
        )
    panels[-1].set(xlabel=r"$x \, \omega_p / c$")
    figure.colorbar(image, ax=panels, label="density, over the background's", shrink=0.6)
    return figure


def _rate(run: Run, time: Array, rate: Array, steady: NDArray[np.bool_], mean: float) -> Figure:
    figure, (left, right) = new_figure(1, 2)
    left.plot(time, rate)
    left.plot(time[steady][[0, -1]], [mean, mean], label=f"mean: {mean:.3f}", **THEORY)
    left.set(xlabel=TIME, ylabel=r"$\dot\psi / (B_0 v_A)$", title="Reconnection rate")
    left.legend()
    plot_energy_change(right, run, 1, TIME)
    return figure


def _spectrum(time: Array, energy: Array, spectra: Array, index: float) -> Figure:
    figure, (axes,) = new_figure(panel=(6.5, 4.2))
    for moment, spectrum in zip(time, spectra, strict=True):
        color = colormaps["viridis"](0.9 * (1 - moment / time[-1]))
        axes.plot(
            energy,
            np.where(spectrum > 0, energy * spectrum, np.nan),
            color=color,
            label=f"{TIME} = {moment:.0f}",
        )
    ends = np.array(TAIL)
    level = 2 * np.interp(ends[0], energy, energy * spectra[-1])
    axes.plot(ends, level * (ends / ends[0]) ** (1 - index), label=f"p = {index:.2f}", **THEORY)
    axes.set(xscale="log", yscale="log", xlim=(3e-3, 3e2), ylim=(1e-5, 1), title="The background's particles")
    axes.set(xlabel=r"$\gamma - 1$", ylabel=r"$(\gamma - 1) \, dN / d\gamma$")
    axes.legend(loc="lower center", ncols=2, frameon=True, edgecolor="none")
    return figure


EXPERIMENT = case_experiment(
    "pair_reconnection",
    "",
    "Relativistic reconnection of a pair plasma",
    analyse,
    "At magnetisation 10, Sironi and Spitkovsky (arXiv:1401.5471) find a rate near 0.1 and an index near 2.",
)
