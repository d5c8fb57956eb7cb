"""Linear theory and exact solutions, in electron units: w_pe = d_e = c = 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import erfcx, gammainc

from semipic.table import Array


def two_stream_growth(k: float, beam_speed: float) -> float:
    """Two cold beams of half the density each, on immobile ions (TPIC Eq. 27); 0 if the mode is stable."""
    a2 = (k * beam_speed) ** 2
    return float(np.sqrt(max(np.sqrt(1 + 8 * a2) / 2 - a2 - 0.5, 0)))


def weibel_growth(k: float, thermal_speed: float, temperature_ratio: float, mass_ratio: float) -> float:
    """The purely growing transverse mode (TPIC Eq. 33); 0 if it is stable.

    `thermal_speed` is the electrons' along k, and `temperature_ratio` is T across k over T along k.
    """

    def mismatch(growth: float) -> float:
        eta = growth / (np.sqrt(2) * k * thermal_speed)
        drive = temperature_ratio * (1 - np.sqrt(np.pi) * eta * erfcx(eta)) - 1
        return float(growth**2 + k**2 + 1 / mass_ratio - drive)

    return 0.0 if mismatch(0) >= 0 else float(brentq(mismatch, 0, np.sqrt(temperature_ratio), xtol=1e-14))


@dataclass(frozen=True)
class ParallelWaves:
    """Cold waves along a magnetic field (TPIC Eqs. 29 and 30, with the ions' own gyrofrequency).

    Right-handed waves, which turn with the electrons, have positive frequencies.
    """

    gyrofrequency: float
    """Of the electrons."""
    mass_ratio: float

    def branches(self, k: ArrayLike) -> Array:
        """Rows: the L light wave, the ion-cyclotron wave, the whistler and the R light wave."""
        electron, ion = self.gyrofrequency, self.gyrofrequency / self.mass_ratio
        omega = np.polynomial.Polynomial([0, 1])
        resonances = (omega - electron) * (omega + ion)
        response = omega * (omega + ion) + omega * (omega - electron) / self.mass_ratio
        relations = ((omega**2 - square) * resonances - response for square in np.atleast_1d(k) ** 2)
        return np.array([np.sort(relation.roots().real) for relation in relations]).T

    def whistler(self, k: ArrayLike) -> Array:
        return np.asarray(self.branches(k)[2])

    def whistler_group_speed(self, k: float) -> float:
        step = 1e-4
        below, above = self.whistler([k - step, k + step])
        return float((above - below) / (2 * step))


def discrete_frequency(omega: ArrayLike, dt: float) -> Array:
    """The frequency at which a step with theta = 1/2 carries an oscillation of `omega`."""
    return np.asarray(2 / dt * np.arctan(np.asarray(omega) * dt / 2))


@dataclass(frozen=True)
class Expansion:
    """A quasineutral Gaussian cloud of warm electrons and cold ions (TPIC Eq. 28), in any units."""

    initial_width: float
    thermal_speed: float
    mass_ratio: float

    @property
    def sound_speed(self) -> float:
        return float(self.thermal_speed / np.sqrt(1 + self.mass_ratio))

    @property
    def tau(self) -> float:
        return self.initial_width / self.sound_speed

    def width(self, time: ArrayLike) -> Array:
        return np.asarray(self.initial_width * np.hypot(1, np.asarray(time) / self.tau))

    def central_density(self, time: ArrayLike) -> Array:
        """Over its initial value."""
        return np.asarray((self.initial_width / self.width(time)) ** 3)

    def share_within(self, radius: ArrayLike, time: ArrayLike) -> Array:
        """Of the particles, in a ball about the centre."""
        return np.asarray(gammainc(1.5, np.square(np.asarray(radius) / self.width(time)) / 2))

    def flow_slope(self, time: ArrayLike) -> Array:
        """The radial flow over the radius."""
        return np.asarray(np.asarray(time) / (np.square(time) + self.tau**2))

    def ion_energy_share(self, time: ArrayLike) -> Array:
        return np.asarray(self.mass_ratio / (1 + self.mass_ratio) * np.asarray(time) * self.flow_slope(time))


def perpendicular_shock(mach: float, beta: float, gamma: float = 2) -> tuple[float, float]:
    """The compression, and the speed from a wall in v_A, of the shock that stops an inflow of `mach` v_A.

    Mass, flux, momentum and energy are conserved across it. `beta` is that of the inflow's whole pressure.
    """

    def excess(compression: float) -> float:
        squared = (mach * compression / (compression - 1)) ** 2  # of the speed that the shock meets
        linear = gamma * (beta + 1) + (gamma - 1) * squared
        return (2 - gamma) * compression**2 + linear * compression - (gamma + 1) * squared

    compression = float(brentq(excess, 1 + 1e-9, (gamma + 1) / (gamma - 1)))
    return compression, mach / (compression - 1)
