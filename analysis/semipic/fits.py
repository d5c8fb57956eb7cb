"""Growth rates, power laws and spectra of measured series."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from semipic.errors import BadInput
from semipic.table import Array

Signal = NDArray[Any]
"""Real or complex."""


def window(x: Array, low: float, high: float) -> NDArray[np.bool_]:
    """Selects low <= x <= high, allowing for rounding. The samples must span it, to within their spacing."""
    slack = 1e-9 * (high - low)
    inside = (x >= low - slack) & (x <= high + slack)
    if inside.sum() < 2 or max(x[0] - low, high - x[-1]) > np.diff(x).max():
        raise BadInput(f"the samples do not cover the window from {low:g} to {high:g}; run longer or finer")
    return inside


def growth_rate(time: Array, amplitude: Signal, start: float, end: float) -> float:
    """The least-squares slope of ln |amplitude| from `start` to `end`."""
    inside = window(time, start, end)
    return float(np.polyfit(time[inside], np.log(np.abs(amplitude[inside])), 1)[0])


def running_growth_rate(time: Array, amplitude: Signal, width: float) -> tuple[Array, Array]:
    """The centres of all the windows of `width` that fit in the series, and the growth rate in each."""
    centres = time[(time >= time[0] + width / 2) & (time <= time[-1] - width / 2)]
    return centres, np.array([growth_rate(time, amplitude, t - width / 2, t + width / 2) for t in centres])


def power_law_slope(k: Array, spectrum: Array, low: float, high: float) -> float:
    inside = window(k, low, high)
    return float(np.polyfit(np.log(k[inside]), np.log(spectrum[inside]), 1)[0])


def frequency_spectrum(time: Array, signal: Signal) -> tuple[Array, Array]:
    """Rising frequencies, and the power of exp(-i omega t) in each column, under a Hann window."""
    taper = np.hanning(len(time)).reshape(-1, *[1] * (signal.ndim - 1))
    power = np.abs(np.fft.ifft(signal * taper, axis=0) / taper.mean()) ** 2
    omega = 2 * np.pi * np.fft.fftfreq(len(time), time[1] - time[0])
    return np.fft.fftshift(omega), np.fft.fftshift(power, axes=0)


def peak_frequency(omega: Array, power: Array, low: float, high: float) -> float:
    """The highest peak from `low` to `high`, placed between bins by a parabola through the logarithms."""
    top = int(np.argmax(np.where(window(omega, low, high), power, 0)))
    before, peak, after = np.log(power.take([top - 1, top, top + 1], mode="wrap"))
    shift = (before - after) / (2 * (before - 2 * peak + after)) if peak > max(before, after) else 0
    return float(omega[top] + shift * (omega[1] - omega[0]))


def reduced_spectrum(field: Array, lengths: dict[int, float]) -> tuple[Array, Array]:
    """The power per unit of |k|, with k along the axes in `lengths`, averaged over the other axes.

    The shells are one fundamental wide and end at the Nyquist limit; k = 0 is left out.
    """
    axes = list(lengths)
    power = np.abs(np.fft.fftn(field, axes=axes, norm="forward")) ** 2
    power = power.mean(axis=tuple(axis for axis in range(field.ndim) if axis not in axes))
    along = [2 * np.pi * np.fft.fftfreq(field.shape[a], lengths[a] / field.shape[a]) for a in sorted(axes)]
    step = 2 * np.pi / min(lengths.values())
    shell = np.rint(np.sqrt(sum(k**2 for k in np.meshgrid(*along, indexing="ij"))) / step).astype(int)
    last = round(min(np.abs(k).max() for k in along) / step)
    totals = np.bincount(shell.ravel(), power.ravel())
    return step * np.arange(1, last + 1, dtype=float), np.asarray(totals[1 : last + 1] / step)
