"""TPIC section 7.6: 150 whistler modes cascade to electron scales and heat the electrons along B."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semipic import fits, plasma
from semipic.reproduce.checks import Check, scattered
from semipic.reproduce.physics.case_experiment import (
    ELECTRON_TIME,
    Analysis,
    case_experiment,
    energy_check,
    plasma_frequency,
)
from semipic.run import Run
from semipic.series import load_series
from semipic.style import SIGNED_MAP, THEORY, legend_below, new_figure
from semipic.table import Array

SLOPE_TIME = 300  # in 1 / w_pe
# In k d_e, up to the paper's break. The first begins with the last shell that holds seeded modes.
SLOPE_RANGE = (0.4, 1.05)
UNSEEDED_RANGE = (0.5, 1.05)
ABOVE_THE_BREAK = (1.04, 2)  # as far as the particles' noise lets one GPU see
LARGEST_SEEDED_MODE = 3
Band = tuple[float, float]
Spectra = tuple[Array, dict[int, Array]]
"""k, and the power by time."""


def analyse(run: Run) -> Analysis:
    history = run.history
    time, parallel, perpendicular = _temperatures(run)
    background, waves = _magnetic_energies(run)
    electrons, ions = (history[f"energy_kinetic_{species}"] for species in ("electrons", "ions"))
    across, along = _reduced_spectra(run, "planes", "xy"), _reduced_spectra(run, "lines", "z")
    slopes = _slopes(run, across)
    checks = [
        scattered("final T_parallel / T_0", 1.96, parallel[-1], 0.05),
        scattered("final T_parallel / T_perpendicular", 1.57, parallel[-1] / perpendicular[-1], 0.05),
        scattered("final T_perpendicular / T_0", 1.25, perpendicular[-1], 0.05),
        scattered("initial fluctuation energy / that of B0", 0.1, waves[0] / background, 0.02),
        scattered("share of it left in B", 0.31, waves[-1] / waves[0], 0.15),
        scattered("share gained by the electrons", 0.64, (electrons[-1] - electrons[0]) / waves[0], 0.1),
        scattered("share gained by the ions", 0.05, (ions[-1] - ions[0]) / waves[0], 0.4),
        scattered("final electric energy, as such a share", 0.013, history["energy_electric"][-1] / waves[0]),
        *_slope_checks(slopes),
        energy_check(run, 1.3e-15),
    ]
    heating = _heating(run, time, parallel, perpendicular)
    spectra = _spectra(across, along, slopes)
    return {"fig18_density": _density(run), "fig19_spectra": spectra, "fig20_heating": heating}, checks


def _temperatures(run: Run) -> tuple[Array, Array, Array]:
    """Along and across z, without the local flow, over their first values."""
    series = load_series(run, "pressure")
    xx, yy, zz = (series[f"electrons.pressure.{pair}"] for pair in ("xx", "yy", "zz"))
    return series.time * plasma_frequency(run), zz / zz[0], (xx + yy) / (xx[0] + yy[0])


def _magnetic_energies(run: Run) -> tuple[float, Array]:
    """Of B0, which a periodic box conserves, and of the rest."""
    background = run.input["constants"]["B0"] ** 2 * float(np.prod(run.input["grid"]["length"])) / (8 * np.pi)
    return background, run.history["energy_magnetic"] - background


def _density(run: Run) -> Figure:
    wpe, series = plasma_frequency(run), load_series(run, "density")
    change = -4 * np.pi * series["electrons.density"] - 1
    length, limit = run.input["grid"]["length"][0] * wpe, np.abs(change).max()
    figure, panels = new_figure(1, len(series.time), panel=(3.4, 3.1), sharey=True)
    for axes, time, plane in zip(panels, series.time, change, strict=True):
        box = (0, length, 0, length)
        image = axes.imshow(plane.T, origin="lower", extent=box, cmap=SIGNED_MAP, vmin=-limit, vmax=limit)
        axes.set(xlabel="$x / d_e$", title=f"{ELECTRON_TIME} = {time * wpe:.0f}")
    panels[0].set(ylabel="$z / d_e$, along $B_0$")
    figure.colorbar(image, ax=panels, label=r"$\delta n_e / n_0$")
    return figure


def _resolves(run: Run, band: Band) -> bool:
    """On a coarser mesh the range of the fit reaches the mesh's own scale, and holds only particle noise."""
    grid = run.input["grid"]
    return bool(grid["length"][0] / grid["cells"][0] * plasma_frequency(run) * band[1] < 1)


def _reduced_spectra(run: Run, name: str, along: str) -> Spectra:
    """Averaged over evenly spaced planes or lines that have the full resolution."""
    wpe, b0 = plasma_frequency(run), run.input["constants"]["B0"]
    spectra = plasma.k_spectrum(plasma.vector(run.dataset(name), "B"), along)
    times = (round(time * wpe) for time in spectra["time"].values)
    return spectra["k"].values / wpe, dict(zip(times, spectra.values * wpe / b0**2, strict=True))


def _slopes(run: Run, across: Spectra) -> dict[Band, float]:
    """At SLOPE_TIME, in each range of k that the mesh resolves."""
    k, powers = across
    if SLOPE_TIME not in powers:
        return {}
    return {
        band: fits.power_law_slope(k, powers[SLOPE_TIME], *band)
        for band in (SLOPE_RANGE, UNSEEDED_RANGE, ABOVE_THE_BREAK)
        if _resolves(run, band)
    }


def _slope_checks(slopes: dict[Band, float]) -> list[Check]:
    rows = (
        ("slope of S(k_perp) below the break", -4.1, SLOPE_RANGE),
        ("the same without the seeded shell", None, UNSEEDED_RANGE),
        ("slope above the break", -4.9, ABOVE_THE_BREAK),
    )
    return [scattered(name, paper, slopes[band], 0.15) for name, paper, band in rows if band in slopes]


def _draw_fit(axes: Axes, k: Array, power: Array, band: Band, slope: float) -> None:
    """A little above the spectrum, so as not to hide it."""
    inside = fits.window(k, *band)
    line = 3 * power[inside][0] * (k[inside] / k[inside][0]) ** slope
    label = f"fit at {SLOPE_TIME}, k from {band[0]:g} to {band[1]:g}: {slope:.1f}"
    axes.loglog(k[inside], line, label=label, **THEORY)


def _spectra(across: Spectra, along: Spectra, slopes: dict[Band, float]) -> Figure:
    figure, panels = new_figure(1, 2, sharey=True)
    views = ((across, 2, r"k_\perp"), (along, 1, r"k_\parallel"))
    for axes, (spectra, dimensions, symbol) in zip(panels, views, strict=True):
        k, powers = spectra
        for time, power in powers.items():
            axes.loglog(k, power, label=f"{ELECTRON_TIME} = {time}")
        for band in (SLOPE_RANGE, ABOVE_THE_BREAK):
            if spectra is across and band in slopes:
                _draw_fit(axes, k, powers[SLOPE_TIME], band, slopes[band])
        seeded = LARGEST_SEEDED_MODE * k[0] * np.sqrt(dimensions)
        axes.axvline(seeded, color="0.5", linestyle=":", label="largest seeded k")
        axes.set(xlabel=f"${symbol} d_e$", ylabel=f"$S({symbol}) / (B_0^2 d_e)$", ylim=(1e-8, 1))
    legend_below(figure, panels[0], columns=4)
    return figure


def _heating(run: Run, time: Array, parallel: Array, perpendicular: Array) -> Figure:
    figure, (left, right) = new_figure(1, 2)
    left.plot(time, parallel, label=r"$T_\parallel / T_0$")
    left.plot(time, perpendicular, label=r"$T_\perp / T_0$")
    left.plot(time, parallel / perpendicular, label=r"$T_\parallel / T_\perp$")
    left.set(xlabel=ELECTRON_TIME, title="Electron temperature")
    left.legend()
    history = run.history
    total = history["energy_total"]
    energies = {
        r"$\delta B$": _magnetic_energies(run)[1],
        "$E$": history["energy_electric"],
        "electrons": history["energy_kinetic_electrons"],
        "ions": history["energy_kinetic_ions"],
        "$|W - W_0|$": np.maximum(np.abs(total - total[0]), 1e-17 * total[0]),
    }
    for label, energy in energies.items():
        right.semilogy(history["time"] * plasma_frequency(run), energy / total[0], label=label)
    right.set(xlabel=ELECTRON_TIME, ylabel="energy / $W_0$", title="Energy")
    right.legend(loc="center right", ncols=2)
    return figure


EXPERIMENT = case_experiment(
    "turbulence",
    "TPIC 7.6, Figures 18 to 20",
    "Whistler turbulence",
    analyse,
    "The phases of the 150 modes are our own, so only statistics can agree. Slices stand in for the volume "
    "renderings. A coarse mesh takes a little from the curl of the seeded vector potential. The paper does "
    "not say where its fit of the spectrum begins. Ours begins with the last seeded shell, k d_e = 0.42, and "
    "is shallower without it. A mesh with cells of d_e or more has no slope to fit. "
    "The fitted lines are drawn three times too high, to keep them clear of the spectrum. Fewer particles "
    "than the paper's mean more noise, which adds to the electric energy and to the spectra's floor, and "
    "more numerical collisions, which even out the two temperatures.",
    has_large=True,
)
