"""TPIC section 7.7: GEM reconnection of one Harris sheet between conducting walls."""

import numpy as np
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
        scattered("peak rate / (B0 v_A)", 0.366, mean[peak], 0.15),
        scattered("Omega_ci t of that peak", 14.04, time[peak], 0.15),
        at_most("last rate / the peak, which must be over", 0.9, mean[-1] / mean[peak], 0.97),
        *(_drift_wave_checks(run) if is_3d and DRIFT_WAVES in run.diagnostics else []),
        energy_check(run, 1.7e-14),
    ]
    figures = {"fig21_rate": _rate(run, time, rate)}
    if is_3d:
        figures["fig22_drift_instabilities"] = _across(run)
    figures["fig23_sheet"] = draw_planes(run, "sheet_ions")
    figures["fig24_fast_electrons"] = _fast_electrons(run)
    return figures, checks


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
    left.plot(time, mean, label="semipic")
    left.fill_between(time, mean - spread, mean + spread, alpha=0.25, linewidth=0)
    left.plot([5.85, 14.04, 15.21], [0.047, 0.366, 0.33], "ko", label="quoted in the paper (3D)")
    left.set(xlabel=ION_TIME, ylabel=r"$\dot\psi / (B_0 v_A)$", title="Reconnection rate at the box's centre")
    left.legend()
    plot_energy_change(right, run, run.input["constants"]["B0"], ION_TIME)
    return figure


def _across(run: Run) -> Figure:
    """The y-z plane at a quarter of the box: lower-hybrid waves early, and the kink at the end."""
    series, b0 = load_series(run, "across"), run.input["constants"]["B0"]
    _, height, depth = run.input["grid"]["length"]
    figure, (left, right) = new_figure(1, 2, panel=(4.8, 3.8), sharey=True)
    field, box = series["E.z"][0] / b0**2, (0, depth, 0, height)
    limit = np.abs(field).max()
    image = left.imshow(
        field, origin="lower", extent=box, aspect="auto", cmap=SIGNED_MAP, vmin=-limit, vmax=limit
    )
    figure.colorbar(image, label="$E_z / (B_0 v_A)$")
    left.set(xlabel="$z / d_i$", ylabel="$y / d_i$", title=f"{ION_TIME} = {series.time[0] * b0:.1f}")
    density = 4 * np.pi * series["sheet_ions.density"][-1]
    image = right.imshow(density, origin="lower", extent=box, aspect="auto", cmap="YlOrBr")
    figure.colorbar(image, label="sheet ions: $n / n_0$")
    right.set(xlabel="$z / d_i$", title=f"{ION_TIME} = {series.time[-1] * b0:.1f}")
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
    "curves.",
    has_large=True,
)
