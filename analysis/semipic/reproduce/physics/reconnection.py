"""TPIC section 7.7: GEM reconnection of one Harris sheet between conducting walls."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from semipic import fits, plasma
from semipic.reproduce.checks import Check, at_least, at_most, scattered
from semipic.reproduce.physics.case_experiment import (
    Analysis,
    case_experiment,
    energy_check,
    plot_energy_change,
)
from semipic.reproduce.physics.current_sheet import (
    ION_TIME,
    draw_planes,
    flux_function,
    onset_check,
    reconnection_check,
    sheet_potential,
)
from semipic.run import Run
from semipic.series import load_series
from semipic.style import POSITIVE_MAP, SIGNED_MAP, new_figure
from semipic.table import Array

DRIFT_WAVES = "drift_waves"
# A flank, the middle and the other flank, in half-widths of the sheet.
BANDS = ((-2.5, -1), (-0.7, 0.7), (1, 2.5))
# The rates that the paper quotes, each as Omega_ci t and the rate then.
EARLY, PEAK, LATE = (5.85, 0.047), (14.04, 0.366), (15.21, 0.33)


def analyse(run: Run) -> Analysis:
    time, potential = flux_function(run, "sheet")
    # TPIC Eq. 34 takes the X point to be at the box's centre, and the O point at its ends.
    psi = sheet_potential(run, "sheet")
    flux = psi.isel(x=psi.sizes["x"] // 2) - psi.isel(x=[0, -1]).mean("x")
    rate = plasma.reconnection_rate(flux, run.input["constants"]["B0"]).values
    mean = rate.mean(axis=1)
    peak = int(mean.argmax())
    is_3d = run.input["grid"]["cells"][2] > 1
    checks = [
        onset_check("final reconnected flux", potential),
        reconnection_check("final reconnected flux", potential),
        scattered("peak rate / (B0 v_A)", PEAK[1], mean[peak], 0.15),
        scattered("Omega_ci t of that peak", PEAK[0], time[peak], 0.15),
        at_most("last rate / the peak, which must be over", 0.9, mean[-1] / mean[peak], 0.97),
        *(_rate_checks(time, mean) if is_3d else []),
        *(_drift_wave_checks(run) if is_3d and DRIFT_WAVES in run.diagnostics else []),
        energy_check(run, 1.7e-14),
    ]
    figures = {"fig21_rate": _rate(run, time, rate)}
    if is_3d:
        figures["fig22_drift_instabilities"] = _drift_instabilities(run)
    figures["fig23_sheet"] = draw_planes(run, "sheet_ions")
    figures["fig24_fast_electrons"] = _fast_electrons(run)
    return figures, checks


def _rate_checks(time: Array, rate: Array) -> list[Check]:
    """At its first maximum, the paper's two codes differ from each other by 43%."""
    return [
        scattered(f"rate at Omega_ci t = {moment}", paper, float(np.interp(moment, time, rate)), within)
        for (moment, paper), within in ((EARLY, 0.5), (LATE, 0.15))
        if moment <= time[-1]
    ]


def _drift_wave_checks(run: Run) -> list[Check]:
    """Lower-hybrid drift waves grow on the sheet's flanks, while noise is strongest in its dense middle."""
    field, constants = run.dataset(DRIFT_WAVES)["E.z"].isel(time=0), run.input["constants"]
    across = (field["y"].values - constants["yc"]) / constants["d"]
    below, middle, above = (
        plasma.k_spectrum(field.isel(y=fits.window(across, *band)), "z") for band in BANDS
    )
    flanks = (below + above) / 2
    wavelength = 2 * np.pi / np.average(flanks["k"], weights=flanks)
    return [
        scattered("mean wavelength of E_z on the flanks / d_i", 0.71, wavelength, 0.25),
        at_least("its power there / that in the middle", None, float(flanks.sum() / middle.sum()), 1),
    ]


def _rate(run: Run, time: Array, rate: Array) -> Figure:
    figure, (left, right) = new_figure(1, 2)
    mean, spread = rate.mean(axis=1), rate.std(axis=1)
    band = "one standard deviation along z" if rate.shape[1] > 1 else None
    left.plot(time, mean, label="semipic")
    left.fill_between(time, mean - spread, mean + spread, alpha=0.25, linewidth=0, label=band)
    left.plot(*zip(EARLY, PEAK, LATE, strict=True), "ko", label="quoted in the paper (3D)")
    left.set(xlabel=ION_TIME, ylabel=r"$\dot\psi / (B_0 v_A)$", title="Reconnection rate at the box's centre")
    left.set_ylim(-0.25, max(0.8, 1.1 * mean.max()))  # the kink's spread would flatten the curve
    left.legend(loc="upper left")
    plot_energy_change(right, run, run.input["constants"]["B0"], ION_TIME)
    return figure


def _drift_instabilities(run: Run) -> Figure:
    """Lower-hybrid waves across the sheet and along one flank, and the kink at the end. All share z."""
    constants, across = run.input["constants"], run.dataset("across")
    b0, middle = constants["B0"], constants["yc"]
    waves = [("$E_z$ at $x = L_x / 4$", across["E.z"][0].sel(y=slice(middle - 2, middle + 2)))]
    if "flank" in run.diagnostics:
        waves.append(("$E_z$ on the upper flank", run.dataset("flank")["E.z"][0]))
    figure, panels = new_figure(len(waves) + 1, 1, panel=(7.5, 2.3), sharex=True)

    def draw(axes: Axes, title: str, plane: xr.DataArray, label: str, **colours: Any) -> None:
        rows, columns = plane.dims
        figure.colorbar(axes.pcolormesh(plane[columns], plane[rows], plane, **colours), label=label)
        title += f", {ION_TIME} = {float(plane['time']) * b0:.1f}"
        axes.set(ylabel=f"${str(rows)[0]} / d_i$", title=title)

    for axes, (title, field) in zip(panels, waves, strict=False):
        draw(axes, title, field / b0**2, "$E_z / (B_0 v_A)$", cmap=SIGNED_MAP, norm=CenteredNorm())
    density = 4 * np.pi * across["sheet_ions.density"][-1].sel(y=slice(middle - 4, middle + 4))
    draw(panels[-1], "Sheet ions at $x = L_x / 4$", density, "$n / n_0$", cmap="YlOrBr")
    panels[-1].set(xlabel="$z / d_i$")
    return figure


def _fast_electrons(run: Run) -> Figure:
    series = load_series(run, "fast_electrons")
    figure, panels = new_figure(1, len(series.values), panel=(4.8, 3), sharey=True)
    for axes, (species, shares) in zip(panels, series.values.items(), strict=True):
        image = axes.pcolormesh(series.edges(0), series.edges(1), shares[-1, :, :, 0].T, cmap=POSITIVE_MAP)
        figure.colorbar(image, label="share of the species", shrink=0.7)
        title = f"{species.replace('_', ' ')} above 10.6 $T_0$: {100 * shares[-1].sum():.2g}%"
        axes.set(xlabel="$x / d_i$", aspect="equal", title=title)
    panels[0].set(ylabel="$y / d_i$")
    return figure


EXPERIMENT = case_experiment(
    "reconnection",
    "TPIC 7.7, Figures 21 to 24",
    "GEM magnetic reconnection",
    analyse,
    "The paper omits its perturbation. Ours is A_z = 0.4 B0 d exp(-(x^2 + y^2) / d^2) cos(pi x / 10d) "
    "cos(pi y / 10d) about the centre. Slices stand in for the volume renderings, and there are no iPIC3D "
    "curves. The paper's run ends at Omega_ci t = 15.6; where ours is longer, its last rate and last panels "
    "are of a later time.",
    has_large=True,
)
