"""TPIC's Figure 25: weak and strong scaling. Below the paper's scale it uses the CPU cores of one machine."""

import os
from pathlib import Path

from matplotlib.axes import Axes

from semipic.matrix import Matrix
from semipic.reproduce.checks import Check
from semipic.reproduce.experiment import Experiment, Findings, Job
from semipic.reproduce.performance.sweep import Sweep, findings
from semipic.style import THEORY, label_ticks, legend_below, line_with_errors, new_figure
from semipic.text import duration, markdown_table
from semipic.timing import Estimate, values_of

KINDS = ("weak", "strong")
# Per cent by MI250X dies. The paper's text gives only these; its strong scaling stays above 95% up to 512.
PAPER = {"weak": {32: 100, 4096: 96.8}, "strong": {64: 100, 1024: 89.1, 2048: 80.6, 4096: 66.6}}
_BLOCKS = {1: (1, 1, 1), 2: (2, 1, 1), 4: (2, 2, 1), 8: (2, 2, 2), 16: (4, 2, 2)}


def _sweep(kind: str, scale: str) -> Sweep:
    if scale == "paper":
        return Sweep(f"{kind}_scaling_paper", {})
    counts = [ranks for ranks in _BLOCKS if ranks <= max(2, len(os.sched_getaffinity(0)))]
    sizes = [
        {"ranks": ranks, **{f"constants.p{axis}": n for axis, n in zip("xyz", _BLOCKS[ranks], strict=True)}}
        for ranks in counts
    ]
    axis: dict[str, object] = {"axes.size": sizes} if kind == "weak" else {"axes.ranks": counts}
    return Sweep(f"{kind}_scaling", {scale: {"strategy.backend": "cpu", "reference": False, **axis}})


def run(job: Job) -> None:
    for kind in KINDS:
        _sweep(kind, job.scale).run(job)


def _efficiency(matrix: Matrix, kind: str) -> list[Estimate]:
    """Per cent, against the fewest ranks that ran."""
    first, *others = (Estimate.of(row) * (row["ranks"] if kind == "strong" else 1) for row in matrix.select())
    return [Estimate(100), *(first / cost * 100 for cost in others)]


def _draw(axes: Axes, matrix: Matrix, kind: str) -> None:
    ranks = matrix.column("ranks")
    line_with_errors(axes, ranks, _efficiency(matrix, kind), label=f"semipic, {matrix.select()[0]['device']}")
    axes.plot(
        *zip(*PAPER[kind].items(), strict=True), marker="s", fillstyle="none", label="TPIC, MI250X", **THEORY
    )
    axes.set(title=f"{kind.capitalize()} scaling", xlabel="Ranks", xscale="log")
    ticks = [4**power for power in range(7) if 4**power >= min(ranks[0], 16)]
    label_ticks(axes, ticks)
    axes.grid(axis="y")


def analyse(folder: Path) -> Findings:
    suffix = "_paper" if (folder / "weak_scaling_paper").exists() else ""
    matrices = [Sweep(f"{kind}_scaling{suffix}", {}).load(folder) for kind in KINDS]
    figure, panels = new_figure(1, 2, panel=(4.4, 3.0), sharey=True)
    checks = []
    cells = [["Scaling", "Ranks", "Particles", "Time per step", "Efficiency"]]
    for axes, matrix, kind in zip(panels, matrices, KINDS, strict=True):
        _draw(axes, matrix, kind)
        for row, percent in zip(matrix.select(), values_of(_efficiency(matrix, kind)), strict=True):
            ranks = row["ranks"]
            checks.append(Check(f"{kind} efficiency on {ranks} ranks (%)", PAPER[kind].get(ranks), percent))
            cells.append(
                [
                    kind,
                    str(ranks),
                    f"{row['particles']:,}",
                    duration(row["seconds_per_step"]),
                    f"{percent:.0f}%",
                ]
            )
    panels[0].set(ylabel="Parallel efficiency (%)", ylim=(0, 1.05 * panels[0].get_ylim()[1]))
    legend_below(figure, panels[0], columns=2)
    note = "Each curve is relative to its own fewest ranks; the paper's ranks are GPUs on up to 512 nodes."
    if not suffix:
        note += " Ours share one machine's cores, cache and memory, which lowers their efficiency."
    return findings(matrices, {"scaling": figure}, checks, [note, markdown_table(cells)])


EXPERIMENT = Experiment("scaling", "TPIC 8.1, Table 4 and Figure 25", "Weak and strong scaling", run, analyse)
