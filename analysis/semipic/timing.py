"""Times and speed-ups with their 95% intervals, from the row of a matrix or the summary of a run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from semipic.table import Array


@dataclass(frozen=True)
class Estimate:
    """Its ends are NaN if it has no interval: it is of a single step, or from a table that holds none."""

    value: float
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def of(cls, row: Mapping[str, Any], column: str = "seconds_per_step") -> "Estimate":
        return cls(*(row.get(column + end) or math.nan for end in ("", "_low", "_high")))

    @property
    def has_interval(self) -> bool:
        return self.low <= self.high

    @property
    def differs_from_1(self) -> bool:
        return self.low > 1 or self.high < 1

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.low * factor, self.high * factor)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        """The two are independent, so their relative errors add in quadrature, as in `semipic matrix`."""
        ratio = self.value / other.value
        margin = math.exp(math.hypot(math.log(self.high / self.low), math.log(other.high / other.low)) / 2)
        return Estimate(ratio, ratio / margin, ratio * margin)

    def __str__(self) -> str:
        return f"{self.value:.3g}" + (f" ({self.low:.3g} to {self.high:.3g})" if self.has_interval else "")


def particle_rate(row: Mapping[str, Any]) -> Estimate:
    """Particle-steps per second."""
    particles: float = row["particles"]
    return Estimate(1, 1, 1) / Estimate.of(row) * particles


def values_of(estimates: Sequence[Estimate]) -> Array:
    return np.array([one.value for one in estimates])


def error_bars(estimates: Sequence[Estimate]) -> Array:
    """The lengths below and above each value, as matplotlib takes them."""
    return np.abs([[one.value - one.low for one in estimates], [one.high - one.value for one in estimates]])


def is_within_noise(row: Mapping[str, Any]) -> bool:
    """True for a row whose speed-up the noise does not support."""
    return row.get("speedup_supported") is False
