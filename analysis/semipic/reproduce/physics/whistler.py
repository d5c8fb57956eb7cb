"""TPIC section 7.4: the dispersion and group speed of whistlers that the particle noise excites."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semipic import fits, plasma, theory
from semipic.reproduce.checks import at_most, near, scattered
from semipic.reproduce.physics.case_experiment import (
    Analysis,
    case_experiment,
    energy_check,
    plasma_frequency,
)
from semipic.run import Run
from semipic.series import load_series
from semipic.style import COLORS, POSITIVE_MAP, THEORY, new_figure
from semipic.table import Array

# The paper's choices: the wavenumbers that are judged, and the band in k and omega that forms the packets.
JUDGED = (0.5, 1.5)
PACKET = (0.6, 0.8)
PACKET_BANDWIDTH = 0.3
TRIED_SPEEDS = np.arange(0, 1.2, 0.001)  # in d_e Omega_ce
# Four standard deviations between seeds, and the 2% by which a warm plasma on a mesh is faster than theory.
SPEED_MARGIN = 0.12


@dataclass(frozen=True)
class Waves:
    """The Fourier modes of B_y - i B_z over time, in electron units, with k rising."""

    time: Array
    k: Array
    modes: fits.Signal

    @property
    def length(self) -> float:
        return float(2 * np.pi / (self.k[1] - self.k[0]))

    def spectrum(self) -> tuple[Array, Array]:
        """Rising frequencies, and the power as [frequency, k]."""
        power = plasma.omega_k_spectrum(xr.DataArray(self.modes, {"time": self.time, "kx": self.k}))
        return power["omega"].values, power.values


def analyse(run: Run) -> Analysis:
    wpe, constants = plasma_frequency(run), run.input["constants"]
    cold = theory.ParallelWaves(constants["B0"] * wpe, constants["mu"])
    waves = probed_waves(run, wpe)
    offsets = 100 * peak_offsets(waves, cold)
    packets, speed = _packets(waves, cold, constants["B0"])
    group_speed = cold.whistler_group_speed(float(np.mean(PACKET))) / cold.gyrofrequency
    checks = [
        at_most(f"median of {len(offsets)} peaks, % from cold theory", None, abs(np.median(offsets)), 3.3),
        scattered("mean of the peaks, % above cold theory", 1.9, offsets.mean(), 0.25),
        # It belongs to a mode that the noise has hardly excited, whose peak can lie anywhere nearby.
        scattered("largest, % above cold theory", 4.4, offsets.max()),
        near(
            "group speed from the peaks / (d_e Omega_ce)",
            None,
            _slope_of_peaks(waves, cold),
            group_speed,
            SPEED_MARGIN,
        ),
        near("speed of one packet / (d_e Omega_ce)", 0.613, speed, group_speed, SPEED_MARGIN),
        energy_check(run, 9.7e-15),
    ]
    return {"fig14_dispersion": _dispersion(run, waves, cold), "fig15_packets": packets}, checks


def probed_waves(run: Run, wpe: float) -> Waves:
    """The probe holds modes 0 and up of two real fields, which determine the negative ones."""
    probe = load_series(run, "modes")
    y, z = probe["B.y"], probe["B.z"]
    modes = np.concatenate([(y.conj() - 1j * z.conj())[:, :0:-1], y - 1j * z], axis=1)
    step = 2 * np.pi / (run.input["grid"]["length"][0] * wpe)
    return Waves(probe.time * wpe, step * np.arange(1 - y.shape[1], y.shape[1]), modes)


def _peaks(waves: Waves, cold: theory.ParallelWaves, low: float, high: float) -> tuple[Array, Array]:
    """Each k in this range of |k|, and the frequency of its highest right-handed peak below Omega_ce."""
    chosen = (np.abs(waves.k) > low - 1e-9) & (np.abs(waves.k) < high + 1e-9)
    omega, power = waves.spectrum()
    band = (0.05 * cold.gyrofrequency, cold.gyrofrequency)
    return waves.k[chosen], np.array(
        [fits.peak_frequency(omega, column, *band) for column in power.T[chosen]]
    )


def peak_offsets(waves: Waves, cold: theory.ParallelWaves) -> Array:
    """How far, relatively, each judged mode's peak lies above theory."""
    k, peaks = _peaks(waves, cold, *JUDGED)
    return np.asarray(peaks / cold.whistler(k) - 1)


def _slope_of_peaks(waves: Waves, cold: theory.ParallelWaves) -> float:
    """d omega / dk over the modes that form the packets. Their random phases do not enter it."""
    k, peaks = _peaks(waves, cold, *PACKET)
    return float(np.polyfit(np.abs(k), peaks, 1)[0] / cold.gyrofrequency)


def _dispersion(run: Run, zoomed: Waves, cold: theory.ParallelWaves) -> Figure:
    wpe, line = plasma_frequency(run), run.dataset("line")
    modes = plasma.fourier_modes(line["B.y"] - 1j * line["B.z"])
    k = modes["kx"].values / wpe
    figure, (left, right) = new_figure(1, 2, panel=(5.2, 4.2))
    _draw_spectrum(left, Waves(modes["time"].values * wpe, k, modes.values), cold, "All resolved waves")
    positive = k[k > 0]
    dx = zoomed.length / len(k)
    light = cold.branches(2 / dx * np.sin(positive * dx / 2))[[0, 3]]
    stepped = theory.discrete_frequency(light, run.input["time"]["dt"] * wpe)
    lines = left.plot(positive, stepped.T / cold.gyrofrequency, ":", color=COLORS[1])
    lines[0].set_label("light waves on this mesh and step")
    left.legend(loc="lower left", labelcolor="white")
    _draw_spectrum(right, zoomed, cold, "Whistlers")
    right.set(ylim=(-0.5, 1.2))
    return figure


def _draw_spectrum(axes: Axes, waves: Waves, cold: theory.ParallelWaves, title: str) -> None:
    omega, power = waves.spectrum()
    omega, level = omega / cold.gyrofrequency, np.log10(np.maximum(power / power.max(), 1e-30))
    image = axes.pcolormesh(waves.k, omega, level, cmap=POSITIVE_MAP, vmin=-7, vmax=0)
    axes.figure.colorbar(image, label=r"$\log_{10} |\hat B_y - i \hat B_z|^2$, from the largest")
    k = waves.k[waves.k > 0]
    lines = axes.plot(k, cold.branches(k).T / cold.gyrofrequency, **{**THEORY, "color": "white"})
    lines[0].set_label("cold theory")
    axes.set(xlabel="$k d_e$", ylabel=r"$\omega / \Omega_{ce}$", ylim=(omega[0], omega[-1]), title=title)


def _forward_whistlers(waves: Waves, cold: theory.ParallelWaves, x: Array) -> fits.Signal:
    chosen = (waves.k >= PACKET[0]) & (waves.k <= PACKET[1])
    spectrum = np.fft.ifft(waves.modes[:, chosen], axis=0)
    omega = 2 * np.pi * np.fft.fftfreq(len(waves.time), waves.time[1] - waves.time[0])
    spectrum[np.abs(omega[:, None] / cold.whistler(waves.k[chosen]) - 1) > PACKET_BANDWIDTH] = 0
    return np.asarray(np.fft.fft(spectrum, axis=0) @ np.exp(1j * np.outer(waves.k[chosen], x)))


def brightest_track(envelope: Array, time: Array, x: Array) -> tuple[float, float]:
    """The speed, and the place at time 0, of the straight path along which the envelope is highest.

    Following a crest from one sample to the next would jump to a neighbour wherever two packets merge.
    """
    shifts = np.rint(np.outer(TRIED_SPEEDS, time) / x[1]).astype(int) % len(x)
    views = np.lib.stride_tricks.sliding_window_view(np.tile(envelope, 2), len(x), axis=1)
    heights = np.array([views[np.arange(len(time)), shift].sum(axis=0) for shift in shifts])
    speed, start = np.unravel_index(heights.argmax(), heights.shape)
    return float(TRIED_SPEEDS[speed]), float(x[start])


def _packets(waves: Waves, cold: theory.ParallelWaves, b0: float) -> tuple[Figure, float]:
    points, shown = 1024, 7
    x, time = np.arange(points) * waves.length / points, waves.time * cold.gyrofrequency
    field = _forward_whistlers(waves, cold, x) / b0
    envelope = np.abs(field)
    # The filter rings at both ends of the record, so the fit leaves out a tenth at each.
    inside = fits.window(time, 0.1 * time[-1], 0.9 * time[-1])
    speed, start = brightest_track(envelope[inside], time[inside], x)

    figure, (left, right) = new_figure(1, 2, panel=(5.2, 4), sharey=True)
    scale = time[-1] / (2.2 * shown * envelope[inside].max())
    for sample in np.flatnonzero(inside)[np.linspace(0, inside.sum() - 1, shown).astype(int)]:
        left.plot(x, time[sample] + scale * field[sample].real, "-", color=COLORS[5], linewidth=0.5)
        left.plot(x, time[sample] + scale * envelope[sample], "-", color=COLORS[0])
        left.plot((start + speed * time[sample]) % waves.length, time[sample], "o", color=COLORS[1])
    left.set(xlabel="$x / d_e$", ylabel=r"$\Omega_{ce} t$", title="$B_y$ and its envelope")
    figure.colorbar(right.pcolormesh(x, time, envelope, cmap=POSITIVE_MAP), label="envelope / $B_0$")
    right.plot((start + speed * time) % waves.length, time, ".", color=COLORS[1], markersize=1)
    right.set(xlabel="$x / d_e$", title=rf"Tracked packet: {speed:.3f} $d_e \Omega_{{ce}}$")
    return figure, speed


EXPERIMENT = case_experiment(
    "whistler",
    "TPIC 7.4, Figures 14 and 15",
    "Whistler dispersion and packets",
    analyse,
    "The ion term of the paper's Eq. 29 has Omega_ce where Omega_ci belongs; the theory here has the "
    "latter. The panel of all resolved waves comes from the first steps only, which keeps the output small. "
    "The paper puts the slow light waves down to the time step's arctan map; that gives only part of the "
    "shift, and the mesh's (2 / dx) sin(k dx / 2) the rest. The packet's speed is that of the straight "
    "path along which the envelope is highest. The slope of the spectral peaks is a second measure of the "
    "group speed.",
)
