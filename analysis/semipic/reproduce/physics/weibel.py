"""TPIC section 7.5: the Weibel instability against kinetic theory."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from scipy.integrate import cumulative_trapezoid

from semipic import fits, theory
from semipic.reproduce.checks import near, scattered
from semipic.reproduce.physics.case_experiment import (
    ELECTRON_TIME,
    Analysis,
    case_experiment,
    energy_check,
    plasma_frequency,
)
from semipic.run import Run
from semipic.series import load_series
from semipic.style import COLORS, SIGNED_MAP, THEORY, new_figure
from semipic.table import Array

FIT = (60.0, 160.0)  # the paper's windows, in 1 / w_pe
RUNNING_WINDOW = 10.0


@dataclass(frozen=True)
class Growth:
    time: Array
    amplitude: Array
    """Of the seeded mode, over the seed."""
    expected: Array
    """The kinetic rate at the measured temperatures."""
    initial: float
    """The kinetic rate at the case's temperatures."""


def analyse(run: Run) -> Analysis:
    constants, modes = run.input["constants"], load_series(run, "modes")
    time, b = modes.time * plasma_frequency(run), 2 * modes["B.z"] / constants["seed_field"]
    growth = Growth(time, np.abs(b[:, round(constants["mode"])]), *_kinetic_rates(run, modes.time))
    rate = fits.growth_rate(time, growth.amplitude, *FIT)
    relaxed = float(growth.expected[fits.window(time, *FIT)].mean())
    magnetic = run.history["energy_magnetic"] / run.history["energy_total"]
    checks = [
        near("growth rate / w_pe, against the measured temperatures", 0.0301, rate, relaxed, 0.03),
        near("the same, against the initial temperatures", 0.0301, rate, growth.initial, 0.03),
        scattered("largest amplitude / seed", 306, growth.amplitude.max(), 0.15),
        scattered("w_pe t of that amplitude", 260, time[growth.amplitude.argmax()], 0.1),
        scattered("largest magnetic share of the energy", 0.033, magnetic.max(), 0.2),
        energy_check(run, 5.4e-14),
    ]
    length = run.input["grid"]["length"][0] * plasma_frequency(run)
    return {"fig16_growth": _growth(growth), "fig17_profiles": _profiles(time, b, length)}, checks


def _kinetic_rates(run: Run, time: Array) -> tuple[Array, float]:
    constants, temperature = run.input["constants"], load_series(run, "temperature")
    mu, k = constants["mu"], constants["k"] / plasma_frequency(run)
    along, across = temperature["electrons.temperature.x"], temperature["electrons.temperature.y"]
    rates = [theory.weibel_growth(k, np.sqrt(mu * x), y / x, mu) for x, y in zip(along, across, strict=True)]
    initial = theory.weibel_growth(k, constants["cold"], (constants["hot"] / constants["cold"]) ** 2, mu)
    return np.interp(time, temperature.time, rates), initial


def _growth(growth: Growth) -> Figure:
    figure, (left, right) = new_figure(1, 2)
    time, inside = growth.time, fits.window(growth.time, *FIT)
    gain = cumulative_trapezoid(growth.expected, time, initial=0)
    level = np.mean(np.log(growth.amplitude[inside]) - gain[inside])
    left.semilogy(time, growth.amplitude, label="semipic")
    left.semilogy(time, np.exp(level + gain), label="kinetic theory", **THEORY)
    left.axvspan(*FIT, color="0.93", zorder=0, label="fit window")
    left.set(xlabel=ELECTRON_TIME, ylabel=r"$|\hat B_z| / \delta B$", title="Seeded mode")
    left.legend()
    right.plot(*fits.running_growth_rate(time, growth.amplitude, RUNNING_WINDOW), label="semipic")
    right.plot(time, growth.expected, label="kinetic theory", **THEORY)
    right.axhline(growth.initial, color="0.5", linestyle=":", label="kinetic theory, t = 0")
    right.set(
        xlabel=ELECTRON_TIME, ylabel=r"$\gamma / \omega_{pe}$", ylim=(-0.01, 0.045), title="Growth rate"
    )
    right.legend(loc="lower center")
    return figure


def _profiles(time: Array, modes: fits.Signal, length: float) -> Figure:
    figure, (left, right) = new_figure(1, 2, panel=(4.8, 3.8), sharey=True)
    points, shown = 256, 7
    x = np.arange(points) * length / points
    b = np.fft.irfft(modes, points, norm="forward") / 2
    for sample in np.linspace(0, len(time) - 1, shown).astype(int):
        largest = np.abs(b[sample]).max()
        left.plot(x, time[sample] + b[sample] / largest * time[-1] / (2.5 * shown), "-", color=COLORS[0])
        left.text(1.02 * length, float(time[sample]), rf"{largest:.0f} $\delta B$", va="center")
    left.set(xlabel="$x / d_e$", ylabel=ELECTRON_TIME, xlim=(0, length), title="$B_z$ averaged over y")
    image = right.pcolormesh(x, time, b / b.std(axis=1, keepdims=True), cmap=SIGNED_MAP, vmin=-2, vmax=2)
    figure.colorbar(image, label="$B_z$ / its rms over x")
    right.set(xlabel="$x / d_e$")
    return figure


EXPERIMENT = case_experiment(
    "weibel",
    "TPIC 7.5, Figures 16 and 17",
    "Weibel instability",
    analyse,
    "The paper does not name its loading. We use the quiet start, so that the seed and not the noise sets "
    "the growth; unseeded modes then take less of the free energy, which moves the saturation. Our "
    "temperatures are taken about the mean velocity of the whole box.",
)
