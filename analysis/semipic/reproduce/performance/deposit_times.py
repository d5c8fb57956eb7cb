"""TPIC's Table 5 and Figure 26: the mass-matrix deposit alone, by kernel and particles per cell."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from semipic.matrix import Matrix, Row
from semipic.reproduce.checks import Check, at_most
from semipic.reproduce.experiment import Experiment, Findings, Job
from semipic.reproduce.performance import roofline
from semipic.reproduce.performance.sweep import Sweep, findings
from semipic.style import COLORS, label_ticks, legend_below, line_with_errors, new_figure
from semipic.text import markdown_table, shown
from semipic.timing import Estimate

PER_CELL = "constants.ppc"
SWEEP = Sweep("deposit_times", {"quick": {"constants.n": 8}})
DEPOSITS = ("atomic", "sorted", "mma", "moment")

# Milliseconds on a GH200, on 64^3 cells, by particles per cell.
PAPER = {
    "atomic": {64: 98.5, 256: 390.8, 512: 789.7, 1024: 1587.7},
    "sorted": {64: 3.40, 256: 11.56, 512: 24.20, 1024: 48.06},
    "mma": {64: 1.26, 256: 4.21, 512: 8.09, 1024: 15.98},
}


def _cells(row: Row) -> int:
    return round(float(row["particles"] / row[PER_CELL]))


def _is_like_the_paper(row: Row) -> bool:
    """The paper's times bound ours only on its grid and its generation of GPU."""
    return _cells(row) == 64**3 and any(card in row["device"] for card in ("H100", "H200"))


def _check(row: Row) -> Check:
    deposit, per_cell, ours = row["strategy.deposit"], row[PER_CELL], 1e3 * row["seconds_per_step"]
    quantity = f"{deposit}, {per_cell} per cell (ms)"
    paper = PAPER.get(deposit, {}).get(per_cell) if _cells(row) == 64**3 else None
    if _is_like_the_paper(row):
        if paper and deposit != "atomic":
            return at_most(quantity, paper, ours, round(1.1 * paper, 2))
        if deposit == "moment" and per_cell >= 256 and per_cell in PAPER["mma"]:
            return at_most(quantity, None, ours, PAPER["mma"][per_cell] / 2)
    return Check(quantity, paper, ours)


def _speedup_table(matrix: Matrix) -> str:
    ours: dict[str, dict[int, float]] = {deposit: {} for deposit in DEPOSITS}
    for row in matrix.select():
        ours.setdefault(row["strategy.deposit"], {})[row[PER_CELL]] = row["seconds_per_step"]

    def ratio(times: dict[str, dict[int, float]], slow: str, fast: str, per_cell: int) -> str:
        pair = [times.get(deposit, {}).get(per_cell) for deposit in (slow, fast)]
        return f"{pair[0] / pair[1]:.3g}" if pair[0] and pair[1] else "-"

    pairs = [("atomic", "sorted"), ("sorted", "mma"), ("atomic", "mma"), ("sorted", "moment")]
    rows = [
        [str(n), *(f"{ratio(ours, *pair, n)} ({ratio(PAPER, *pair, n)})" for pair in pairs)]
        for n in sorted({row[PER_CELL] for row in matrix.select()})
    ]
    return markdown_table([["Per cell", *(" / ".join(pair) for pair in pairs)], *rows])


def _time_table(matrix: Matrix) -> str:
    rows = [
        [
            row["strategy.deposit"],
            str(row[PER_CELL]),
            str(Estimate.of(row) * 1e3),
            shown(row.get("stage_error")),
        ]
        for row in matrix.select()
    ]
    return markdown_table(
        [["Deposit", "Per cell", "Time in ms (95% interval)", "Error against the reference"], *rows]
    )


def _figure(matrix: Matrix) -> Figure:
    figure, (axes,) = new_figure(panel=(6.4, 3.6))
    for deposit, color in zip(DEPOSITS, COLORS, strict=False):
        where = {"strategy.deposit": deposit}
        if rows := matrix.select(where):
            ours = [Estimate.of(row) * (1e9 / row["particles"]) for row in rows]
            line_with_errors(axes, matrix.column(PER_CELL, where), ours, color=color, label=deposit)
        if deposit in PAPER:
            per_cell, milliseconds = np.array(list(PAPER[deposit].items())).T
            each = 1e6 * milliseconds / (per_cell * 64**3)
            axes.plot(per_cell, each, "s--", color=color, fillstyle="none", label=f"{deposit}, TPIC on GH200")
    axes.set(xscale="log", yscale="log", xlabel="Particles per cell", ylabel="Nanoseconds per particle")
    axes.set_title(f"Mass-matrix deposit on {matrix.select()[0]['device']}")
    ticks = sorted({*PAPER["mma"], *matrix.column(PER_CELL)})
    label_ticks(axes, ticks)
    axes.grid(axis="y")
    legend_below(figure, axes, columns=4)
    return figure


def run(job: Job) -> None:
    SWEEP.run(job)
    roofline.measure_ceilings(job, SWEEP.load(job.folder).select()[0]["resolved.backend"])


def analyse(folder: Path) -> Findings:
    matrix = SWEEP.load(folder)
    rows = matrix.select()
    ceilings = roofline.load_ceilings(folder)
    points = [roofline.point(row, _cells(row)) for row in rows if row["strategy.deposit"] in DEPOSITS]
    notes = [
        f"The mass matrix alone, CIC, FP64, on {_cells(rows[0])} cells, without the sort. The paper's times "
        "are for a GH200 and 64^3 cells. On an H100 or H200 and that grid, `sorted` and `mma` must come "
        "within 10% of them, and from 256 per cell `moment` must take half the paper's `mma` time.",
        _time_table(matrix),
        "Ratios of times, with the paper's in brackets:",
        _speedup_table(matrix),
        *roofline.notes(points, ceilings),
    ]
    figures = {"deposit_times": _figure(matrix), "roofline": roofline.figure(points, ceilings)}
    return findings([matrix], figures, [_check(row) for row in rows], notes)


EXPERIMENT = Experiment(
    "deposit_times", "TPIC 8.2, Table 5 and Figure 26", "Mass-matrix deposit times and roofline", run, analyse
)
