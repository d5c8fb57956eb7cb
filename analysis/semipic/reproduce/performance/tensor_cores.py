"""The mass-matrix paper's Figures 6 to 9: the speed-up of tensor cores over the sorted deposit."""

from dataclasses import dataclass
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semipic.matrix import Matrix, Row
from semipic.reproduce.checks import Check
from semipic.reproduce.experiment import Experiment, Findings
from semipic.reproduce.performance.deposit_times import PER_CELL
from semipic.reproduce.performance.sweep import Sweep, findings
from semipic.style import COLORS, THEORY, legend_below, line_with_errors, new_figure
from semipic.text import markdown_table
from semipic.timing import Estimate

SIDE = "constants.n"
Size = tuple[int, int]
"""Cells along each side, and particles per cell."""
BY_PARTICLES = [(16, per_cell) for per_cell in (1, 13, 32, 64, 128, 256, 512, 1024)]
BY_GRID = [(side, 128) for side in (8, 12, 16, 24, 32, 48)]

_QUICK = [
    {SIDE: side, PER_CELL: n} for side, n in ((16, 1), (16, 13), (16, 32), (16, 64), (8, 128), (12, 128))
]
SWEEP = Sweep("tensor_cores", {"quick": {"axes.size": _QUICK, "time.steps": 3}})


@dataclass(frozen=True)
class Study:
    figure: int
    title: str
    shape: str
    quantities: str
    tiled: str
    """The deposit that is the paper's tensor-core kernel."""
    paper: tuple[float, ...]
    """Its speed-ups on an A100, at BY_PARTICLES and then at BY_GRID."""


STUDIES = (
    Study(6, "CIC, scalar, FP64", "cic", "scalar-mass", "mma",
          (1.00, 1.20, 1.85, 2.38, 2.81, 3.12, 3.49, 3.70, 2.12, 2.44, 2.82, 3.32, 3.55, 3.59)),
    Study(7, "CIC, 3 x 3, FP64", "cic", "mass", "mma",
          (1.00, 1.08, 1.53, 2.10, 2.36, 2.49, 2.59, 2.63, 2.09, 2.05, 2.38, 2.49, 2.40, 2.44)),
    Study(8, "TSC, scalar, FP32", "tsc", "scalar-mass", "mma-tf32",
          (0.46, 0.85, 1.09, 1.39, 1.73, 1.98, 2.15, 2.23, 2.60, 1.87, 1.71, 1.70, 1.75, 1.77)),
    Study(9, "TSC, 3 x 3, FP32", "tsc", "mass", "mma-tf32",
          (0.43, 0.66, 0.99, 1.27, 1.55, 1.81, 1.97, 2.08, 0.75, 1.46, 1.55, 1.61, 1.62, 1.61)),
)  # fmt: skip


def _rows(matrix: Matrix, study: Study, deposit: str) -> dict[Size, Row]:
    # `auto` sends to the CPU what the GPU lacks, such as a scalar `moment`, and those times do not compare.
    backend = matrix.select()[0]["resolved.backend"]
    rows = matrix.select(
        {
            "shape": study.shape,
            "quantities": study.quantities,
            "strategy.deposit": deposit,
            "resolved.backend": backend,
        }
    )
    return {(row[SIDE], row[PER_CELL]): row for row in rows}


def _values(matrix: Matrix, study: Study, deposit: str, column: str = "speedup") -> dict[Size, float]:
    return {
        size: row[column]
        for size, row in _rows(matrix, study, deposit).items()
        if row.get(column) is not None
    }


def _draw(axes: Axes, matrix: Matrix, study: Study, sizes: list[Size], paper: tuple[float, ...]) -> None:
    axes.axhline(1, color="#b8bec4", linewidth=0.8)
    axes.plot(paper, marker="s", fillstyle="none", label=f"{study.tiled}, paper on A100", **THEORY)
    for deposit, color in zip((study.tiled, "moment"), COLORS, strict=False):
        if rows := _rows(matrix, study, deposit):
            ours = [Estimate.of(rows.get(size, {}), "speedup") for size in sizes]
            line_with_errors(axes, range(len(sizes)), ours, color=color, label=deposit)


def _figure(matrix: Matrix, study: Study) -> Figure:
    figure, (left, right) = new_figure(1, 2, panel=(4.4, 3.0), sharey=True)
    _draw(left, matrix, study, BY_PARTICLES, study.paper[: len(BY_PARTICLES)])
    _draw(right, matrix, study, BY_GRID, study.paper[len(BY_PARTICLES) :])
    left.set_xticks(range(len(BY_PARTICLES)), [str(per_cell) for _, per_cell in BY_PARTICLES])
    right.set_xticks(range(len(BY_GRID)), [f"${side}^3$" for side, _ in BY_GRID])
    left.set(xlabel="Particles per cell, on $16^3$ cells", ylabel="Speed-up over sorted", ylim=(0, None))
    right.set(xlabel="Cells, at 128 particles each")
    figure.suptitle(f"{study.title}, on {matrix.select()[0]['device']}", fontsize=10)
    legend_below(figure, left)
    return figure


def _table(matrix: Matrix, study: Study) -> str:
    columns = {
        "sorted (ms)": {k: 1e3 * v for k, v in _values(matrix, study, "sorted", "seconds_per_step").items()},
        f"{study.tiled}, paper": dict(zip(BY_PARTICLES + BY_GRID, study.paper, strict=True)),
        f"{study.tiled}, ours": _values(matrix, study, study.tiled),
        "moment, ours": _values(matrix, study, "moment"),
    }
    for name in ("sorted", study.tiled, "moment"):
        if errors := _values(matrix, study, name, "stage_error"):
            columns[f"error of {name}"] = errors
    rows = [
        [f"{size[0]}^3", str(size[1]), *(f"{c[size]:.3g}" if size in c else "-" for c in columns.values())]
        for size in columns["sorted (ms)"]
    ]
    return markdown_table([["Cells", "Per cell", *columns], *rows])


def analyse(folder: Path) -> Findings:
    matrix = SWEEP.load(folder)
    checks = []
    notes = [
        "Speed-ups over our own `sorted` deposit. The paper's are over its own conventional kernel on an "
        "A100, so they are shown beside ours and do not bound them."
    ]
    for study in STUDIES:
        for deposit, paper in ((study.tiled, max(study.paper)), ("moment", None)):
            if ours := _values(matrix, study, deposit):
                checks.append(Check(f"{study.title}: best speed-up of {deposit}", paper, max(ours.values())))
        notes += [f"Figure {study.figure}: {study.title}.", _table(matrix, study)]
    figures = {f"tensor_cores_figure_{study.figure}": _figure(matrix, study) for study in STUDIES}
    return findings([matrix], figures, checks, notes)


EXPERIMENT = Experiment(
    "tensor_cores",
    "the mass-matrix paper 4.1, Figures 6 to 9",
    "Speed-up of the mass matrix on tensor cores",
    SWEEP.run,
    analyse,
)
