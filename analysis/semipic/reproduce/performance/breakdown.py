"""Where a whole step goes: TPIC's Table 6, and the three pipelines of the mass-matrix paper's Figure 10."""

from dataclasses import replace
from pathlib import Path

from semipic.matrix import Matrix, Row
from semipic.report.stage_figure import Bar, stage_figure
from semipic.reproduce.checks import Check
from semipic.reproduce.experiment import Experiment, Findings
from semipic.reproduce.performance.sweep import Sweep, findings
from semipic.text import markdown_table

STAGES = Sweep("stages", {"quick": {"constants.n": 12, "constants.ppc": 112}})
PIPELINES = Sweep(
    "pipelines",
    {
        "quick": {"grid.cells": [40, 40, 1], "species.*.particles_per_cell": 192, "time.steps": 8},
        "gpu": {"grid.cells": [160, 80, 5], "constants.Lz": 0.875, "time.steps": 8},
        "paper": {"ranks": 4},
    },
)

# One die of an MI250X. The deposit is the mass matrix and the current; the solve includes migration kernels.
TPIC = Bar(
    "TPIC: partial + mma, MI250X", 0.647, {"sort": 0.324, "deposit": 0.167, "push": 0.099, "solve": 0.020}
)
TPIC_PARTICLES = 64**3 * 4 * 448
# Four A100s, by deposit. The paper gives the sorting and communication of two pipelines, and only roughly.
MASS_MATRIX_PAPER = {
    "atomic": Bar("paper: unsorted, 4 x A100", 2.7873, {"deposit": 2.5214, "sort": 0.15}),
    "sorted": Bar("paper: sorted, 4 x A100", 0.5478, {"deposit": 0.1982, "sort": 0.24}),
    "mma": Bar("paper: tensor cores, 4 x A100", 0.4769, {"deposit": 0.1235, "sort": 0.24}),
}
MASS_MATRIX_PARTICLES = 160 * 80 * 80 * 2 * 768 // 4  # on each GPU


def _with_cost(bar: Bar, particles_per_rank: float) -> Bar:
    """Runs of different sizes compare by this figure."""
    return replace(bar, note=f"({1e9 * bar.seconds / particles_per_rank:.3g} ns each)")


def _bar(row: Row) -> Bar:
    bar = Bar.of(f"{row['resolved.sort']} + {row['resolved.deposit']}", row)
    return _with_cost(bar, row["particles"] / row["ranks"])


def _stage_table(bars: list[Bar]) -> str:
    stages = list(dict.fromkeys(name for bar in bars for name in bar.stages))

    def cell(bar: Bar, stage: str) -> str:
        seconds = bar.stages.get(stage)
        return "-" if seconds is None else f"{1e3 * seconds:.4g} ({100 * seconds / bar.seconds:.0f}%)"

    rows = [
        [bar.label, f"{1e3 * bar.seconds:.4g} {bar.note}", *(cell(bar, stage) for stage in stages)]
        for bar in bars
    ]
    return markdown_table([["Pipeline", "Step (ms)", *stages], *rows])


def _findings(matrix: Matrix, paper: list[Bar], checks: list[Check], note: str) -> Findings:
    bars = [*map(_bar, matrix.select()), *paper]
    size = (
        f"Our runs have {matrix.select()[0]['particles']:,} particles; `ns each` is per particle and rank. "
    )
    return findings([matrix], {matrix.name: stage_figure(bars)}, checks, [size + note, _stage_table(bars)])


def analyse_stages(folder: Path) -> Findings:
    matrix = STAGES.load(folder)
    checks = []
    for row in matrix.select():
        bar, is_the_papers = _bar(row), row["resolved.deposit"] == "mma"
        paper = TPIC_PARTICLES / TPIC.seconds / 1e9 if is_the_papers else None
        checks.append(
            Check(f"{bar.label}: 1e9 particle-steps/s", paper, row["particle_steps_per_second"] / 1e9)
        )
        checks.append(Check(f"{bar.label}: bytes per particle", None, row["bytes_per_particle"]))
    note = (
        f"The paper has {TPIC_PARTICLES:,} on each of 32 ranks, and starts from the GEM sheet where we take "
        "a uniform plasma. Its `deposit` here is the sum of its mass-matrix and current kernels."
    )
    return _findings(matrix, [_with_cost(TPIC, TPIC_PARTICLES)], checks, note)


def analyse_pipelines(folder: Path) -> Findings:
    matrix = PIPELINES.load(folder)
    checks = []
    for row in matrix.select():
        bar, paper = _bar(row), MASS_MATRIX_PAPER.get(row["resolved.deposit"])
        if row["speedup"] and row["resolved.deposit"] != "atomic":
            theirs = MASS_MATRIX_PAPER["atomic"].seconds / paper.seconds if paper else None
            checks.append(Check(f"{bar.label}: speed-up of the step over unsorted", theirs, row["speedup"]))
        if paper:
            shares = [100 * one.stages["deposit"] / one.seconds for one in (paper, bar)]
            checks.append(Check(f"{bar.label}: deposit, % of the step", shares[0], shares[1]))
    note = (
        "The paper has 1.57e9 on four GPUs. Its `sort` includes communication, and is read from its text, "
        "which rounds it. Its tensor-core pipeline differs from its sorted one only in the deposit."
    )
    published = [_with_cost(bar, MASS_MATRIX_PARTICLES) for bar in MASS_MATRIX_PAPER.values()]
    return _findings(matrix, published, checks, note)


EXPERIMENTS = (
    Experiment("stages", "TPIC 8.3, Table 6", "Time of a step by stage", STAGES.run, analyse_stages),
    Experiment(
        "pipelines",
        "the mass-matrix paper 4.2, Figure 10",
        "Unsorted, sorted and tensor-core pipelines",
        PIPELINES.run,
        analyse_pipelines,
    ),
)
