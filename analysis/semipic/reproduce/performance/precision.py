"""Energy error, time and memory at each of the five precision levels."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from semipic.matrix import Matrix
from semipic.reproduce.checks import at_most
from semipic.reproduce.experiment import Experiment, Findings
from semipic.reproduce.performance.sweep import Sweep, findings
from semipic.style import ERROR_BARS, new_figure
from semipic.text import markdown_table, shown
from semipic.timing import Estimate, error_bars, values_of

LEVEL = "strategy.precision"
EXACT_LEVELS = ("double", "single-position")
SWEEP = Sweep(
    "precision",
    {
        "quick": {"constants.n": 12, "constants.ppc": 32},
        "gpu": {"constants.n": 48},
    },
)
COLUMNS = {
    "energy_error": "Energy error",
    "seconds_per_step": "Time per step",
    "speedup": "Speed-up",
    "iterations_mean": "Iterations",
    "bytes_per_particle": "Bytes per particle",
    "resolved.deposit": "Deposit",
}


def _figure(matrix: Matrix) -> Figure:
    figure, (error, time, memory) = new_figure(1, 3, panel=(3.4, 2.4), sharey=True)
    levels = [row[LEVEL] for row in matrix.select()]
    error.plot(np.maximum(matrix.column("energy_error"), 1e-17), levels, "o")
    error.set(xscale="log", xlabel="Largest relative energy change")
    error.grid(axis="y")
    error.invert_yaxis()
    for axes, values, label in (
        (time, [Estimate.of(row) * 1e3 for row in matrix.select()], "Time per step (ms)"),
        (memory, [Estimate(count) for count in matrix.column("bytes_per_particle")], "Bytes per particle"),
    ):
        errors = error_bars(values) if all(one.has_interval for one in values) else None
        bars = axes.barh(levels, values_of(values), height=0.62, xerr=errors, error_kw=ERROR_BARS)
        axes.bar_label(bars, [f"{one.value:.3g}" for one in values], padding=3, fontsize=8)
        axes.set(xlabel=label, xlim=(0, 1.3 * values_of(values).max()))
    return figure


def analyse(folder: Path) -> Findings:
    matrix = SWEEP.load(folder)
    rows = matrix.select()
    checks = [
        at_most(f"{row[LEVEL]}: energy error", "FP64 round-off", row["energy_error"], 1e-13)
        if row[LEVEL] in EXACT_LEVELS
        else at_most(f"{row[LEVEL]}: energy error", "FP32 round-off", row["energy_error"], 1e-6)
        for row in rows
    ]
    cells = [[row[LEVEL], *(shown(row[name], name) for name in COLUMNS)] for row in rows]
    notes = [
        f"A uniform plasma of {rows[0]['particles']:,} particles over {rows[0]['steps']} steps. Each "
        "level solves to its own default tolerance.",
        markdown_table([["Level", *COLUMNS.values()], *cells]),
    ]
    return findings([matrix], {"precision": _figure(matrix)}, checks, notes)


EXPERIMENT = Experiment("precision", "TPIC 5.5, Table 2", "The five precision levels", SWEEP.run, analyse)
