"""Bounds for numbers that no theory gives: from their scatter between seeds, and from the paper's value."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from semipic.errors import SemipicError
from semipic.reproduce.checks import Check
from semipic.table import read_record
from semipic.text import aligned

SHIPPED = Path(__file__).parent / "seeds"
FIRST_SEED = 101  # so that the seed of a shipped case is not among those that judge it
FULL_AT_GPU = ("finite_grid", "two_stream", "whistler", "weibel")
"""Their scales `gpu` and `paper` are the same run, and so share their seeds."""
_FALSE_ALARMS = 1e-3  # of one row
_LEAST_MARGIN = 0.01  # for a number that the seed hardly moves, and rounding or a sampling interval might


def file_name(experiment: str, scale: str) -> str:
    return f"{experiment}_{'gpu' if scale == 'paper' and experiment in FULL_AT_GPU else scale}.json"


def scatter_of(runs: Sequence[Sequence[Check]]) -> dict[str, list[float]]:
    """The value of each scattered quantity in each run."""
    samples: dict[str, list[float]] = {}
    for check in (check for checks in runs for check in checks if check.scattered):
        if not math.isfinite(check.ours):
            raise SemipicError(f"one seed gives no value for: {check.quantity}")
        samples.setdefault(check.quantity, []).append(float(f"{check.ours:.5g}"))
    return samples


def text_table(runs: Sequence[Sequence[Check]]) -> str:
    rows = [["Quantity", "Mean", "Standard deviation", "Least", "Largest", "Seeds that fail"]]
    for checks in zip(*runs, strict=True):
        values = np.array([check.ours for check in checks])
        figures = (f"{one:.4g}" for one in (values.mean(), values.std(ddof=1), values.min(), values.max()))
        rows.append([checks[0].quantity, *figures, str(sum(check.passed is False for check in checks))])
    return aligned(rows)


def predicted_range(samples: Sequence[float]) -> tuple[float, float]:
    """Where the value of one more seed will lie, if the values are normally distributed."""
    count, mean = len(samples), statistics.fmean(samples)
    spread = statistics.stdev(samples) * math.sqrt(1 + 1 / count)
    margin = max(float(stdtrit(count - 1, 1 - _FALSE_ALARMS / 2)) * spread, _LEAST_MARGIN * abs(mean))
    return mean - margin, mean + margin


def _bounded(check: Check, samples: dict[str, Any], scale: str) -> Check:
    ranges = {}
    if own := samples.get(check.quantity):
        low, high = predicted_range(own)
        ranges[f"{low:.3g} to {high:.3g} ({len(own)} seeds)"] = low, high
    if scale != "quick" and check.within and isinstance(check.paper, int | float):
        margin = abs(check.within * check.paper)
        ranges[f"{100 * check.within:g}% of the paper's"] = check.paper - margin, check.paper + margin
    if not ranges:
        return check
    passed = all(low <= check.ours <= high for low, high in ranges.values())
    return replace(check, tolerance="; ".join(ranges), passed=passed)


def bounded(checks: Sequence[Check], experiment: str, scale: str) -> list[Check]:
    """The checks, with every bound that is known at this scale."""
    path = SHIPPED / file_name(experiment, scale)
    samples = read_record(path, "samples")["samples"] if path.exists() else {}
    return [_bounded(check, samples, scale) if check.scattered else check for check in checks]
