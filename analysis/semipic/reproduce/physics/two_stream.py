"""TPIC section 7.2: the growth and saturation of the two-stream instability."""

import numpy as np
from matplotlib.figure import Figure

from semipic import fits, theory
from semipic.reproduce.checks import between, near
from semipic.reproduce.physics.case_experiment import (
    ELECTRON_TIME,
    Analysis,
    case_experiment,
    energy_check,
    plasma_frequency,
)
from semipic.run import Run
from semipic.series import load_series
from semipic.style import COLORS, THEORY, new_figure
from semipic.table import Array

FIT = (10.0, 25.0)  # the paper's window, in 1 / w_pe


def analyse(run: Run) -> Analysis:
    wpe, constants, history = plasma_frequency(run), run.input["constants"], run.history
    probe = load_series(run, "mode")
    time, amplitude = probe.time * wpe, np.abs(probe["E.x"][:, 0])
    growth = fits.growth_rate(time, amplitude, *FIT)
    expected = theory.two_stream_growth(constants["k"] / wpe, constants["u"])
    share = history["energy_electric"] / history["energy_total"][0]
    checks = [
        near("growth rate / w_pe", 0.3539, growth, expected, 0.005),
        between("peak electric share of the energy", 0.36, share.max(), 0.356, 0.376),
        near("w_pe t of that peak", 31.4, history["time"][share.argmax()] * wpe, 31.4, 0.01),
        energy_check(run, 5.6e-16),
    ]
    return {"fig09_growth": _growth(run, time, amplitude, expected), "fig10_phase_space": _phase(run)}, checks


def _growth(run: Run, time: Array, amplitude: Array, expected: float) -> Figure:
    figure, (left, right) = new_figure(1, 2)
    left.semilogy(time, amplitude, label="semipic")
    inside, linear = fits.window(time, *FIT), time <= 32
    level = np.mean(np.log(amplitude[inside]) - expected * time[inside])
    left.semilogy(time[linear], np.exp(level + expected * time[linear]), label="cold theory", **THEORY)
    left.axvspan(*FIT, color="0.93", zorder=0, label="fit window")
    left.set(xlabel=ELECTRON_TIME, ylabel=r"$|\hat E_x|$", title="Seeded mode")
    left.legend()

    history = run.history
    total, electric = history["energy_total"], history["energy_electric"]
    kinetic = total - electric - history["energy_magnetic"]
    for label, energy in (("kinetic", kinetic), ("electric", electric), ("total", total)):
        style = THEORY if label == "total" else {}
        right.semilogy(history["time"] * plasma_frequency(run), energy / total[0], label=label, **style)
    right.set(xlabel=ELECTRON_TIME, ylabel="$W / W_0$", title="Energy")
    right.legend()
    return figure


def _phase(run: Run) -> Figure:
    wpe, phase = plasma_frequency(run), load_series(run, "phase_space")
    figure, panels = new_figure(1, len(phase.time), panel=(3.3, 3), sharey=True)
    x, v = np.meshgrid(phase.centres(0) * wpe, phase.centres(1), indexing="ij")
    for sample, axes in enumerate(panels):
        for beam, color in zip(("right", "left"), COLORS, strict=False):
            filled = phase[beam][sample] > 0
            axes.scatter(x[filled], v[filled], s=2, color=color, linewidths=0, label=f"{beam}-going beam")
        axes.set(xlabel="$x / d_e$", title=f"{ELECTRON_TIME} = {phase.time[sample] * wpe:.0f}")
    panels[0].set(ylabel="$v_x / c$")
    panels[0].legend(markerscale=4)
    return figure


EXPERIMENT = case_experiment("two_stream", "TPIC 7.2, Figures 9 and 10", "Two-stream instability", analyse)
