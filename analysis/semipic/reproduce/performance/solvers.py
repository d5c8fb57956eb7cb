"""The field solvers and preconditioners on a ladder of six systems, from mild to hard."""

import re
from pathlib import Path, PurePosixPath

import numpy as np
from matplotlib.figure import Figure

from semipic.matrix import Matrix, Row
from semipic.report import solver_figures
from semipic.reproduce.checks import Check, at_least, at_most
from semipic.reproduce.experiment import Experiment, Findings, Job
from semipic.reproduce.performance.sweep import Sweep, findings
from semipic.style import legend_below, new_figure
from semipic.text import markdown_table

SIZES = {"quick": {"constants.n": 16}, "gpu": {"constants.n": 64}, "paper": {"constants.n": 64}}
TIMES = Sweep("ladder", SIZES)
CURVES = Sweep("ladder_curves", SIZES)
METHOD = ("strategy.solver", "solver.preconditioner", "solver.inner_precision")
BASELINE = "gmres, chebyshev, double"
AUTO = "auto, auto, auto"
RUNGS = {
    "mild": "A uniform plasma with c dt/dx = 0.5 and w_pe dt = 1",
    "light": "Stiff light waves: c dt/dx = 10",
    "dense": "A stiff, smoothed plasma: w_pe dt = 10",
    "magnet": "A dense plasma in an oblique field, with Omega_ce dt = 20",
    "sheet": "A current sheet between walls; the density changes fifty-fold",
    "all": "A dense cloud, magnetic arcades, walls and a filter, with c dt/dx = 5",
}


def _rung(row: Row) -> str:
    return PurePosixPath(row["case"]).stem


def _by_method(matrix: Matrix) -> dict[str, dict[str, Row]]:
    table: dict[str, dict[str, Row]] = {}
    for row in matrix.select():
        table.setdefault(", ".join(row[path] for path in METHOD), {})[_rung(row)] = row
    return table


def _curves(matrix: Matrix) -> Figure:
    rungs = list(dict.fromkeys(map(_rung, matrix.select())))
    figure, panels = new_figure(2, 3, panel=(3.3, 2.6), sharey=True)
    for rung, axes in zip(rungs, panels, strict=False):
        runs = {
            row["solver.preconditioner"]: matrix.run(row) for row in matrix.select() if _rung(row) == rung
        }
        solver_figures.draw_convergence(axes, runs, "products")
        axes.set(title=rung)
    legend_below(figure, panels[0], columns=5)
    return figure


def _checks(table: dict[str, dict[str, Row]]) -> list[Check]:
    errors = [row["stage_error"] for own in table.values() for row in own.values()]
    checks = [at_most("Largest true residual", None, max(errors), 1e-10)]
    gains = []
    for rung, row in table[AUTO].items():
        best = min(own[rung]["seconds_per_step"] for own in table.values() if rung in own)
        gains.append(row["speedup"])
        checks += [
            Check(f"{rung}: speed-up of auto", None, row["speedup"]),
            Check(f"{rung}: auto over the best method", None, row["seconds_per_step"] / best),
        ]
    return [
        *checks,
        at_least("Geometric mean of the speed-ups", None, float(np.exp(np.mean(np.log(gains)))), 1),
    ]


def run(job: Job) -> None:
    TIMES.run(job)
    CURVES.run(job)


def analyse(folder: Path) -> Findings:
    matrix = TIMES.load(folder)
    table = _by_method(matrix)
    rungs = list(table[AUTO])
    cells = [
        [
            method,
            *(
                f"{1e3 * own[r]['seconds_per_step']:.3g} ({own[r]['products_mean']:.0f})" if r in own else "-"
                for r in rungs
            ),
        ]
        for method, own in table.items()
    ]
    resolved = ("resolved.solver", "resolved.preconditioner", "resolved.inner_precision")
    chosen = ["what auto takes", *(", ".join(table[AUTO][rung][key] for key in resolved) for rung in rungs)]
    set_up = ["its set-up, ms", *(f"{1e3 * table[AUTO][rung]['solve_seconds.set_up']:.2g}" for rung in rungs)]
    first = table[AUTO][rungs[0]]
    case = matrix.run(first).input
    mesh = " x ".join(map(str, case["grid"]["cells"]))
    notes = [
        markdown_table([["Rung", "System"], *([rung, RUNGS.get(rung, "")] for rung in rungs)]),
        f"On each rung every method solves one system, made from {first['particles']:,.0f} particles on "
        f"{mesh} cells, with solver.tolerance = {case['solver']['tolerance']}. An entry is the median time "
        "of a solve in milliseconds, set-up included, and in brackets its products with the operator. "
        f"Speed-ups are against {BASELINE}.",
        markdown_table([["Solver, preconditioner, inner precision", *rungs], *cells, chosen, set_up]),
        "The first figure follows GMRES under each preconditioner. Dots are true residuals, and the lines "
        "between them the solver's estimates. In a uniform plasma, fourier, lines and tiles can hide each "
        "other. The second gives the share of the rungs that a method solves within a factor of the fastest.",
    ]
    profiled = [
        method for method in table if method in (BASELINE, AUTO) or re.match("bicgstab.*single", method)
    ]
    times = {
        method: {rung: row["seconds_per_step"] for rung, row in table[method].items()} for method in profiled
    }
    figures = {
        "solver_convergence": _curves(CURVES.load(folder)),
        "solver_profile": solver_figures.profile_figure(times),
    }
    return findings([matrix], figures, _checks(table), notes)


EXPERIMENT = Experiment("solvers", "", "The field solvers compared", run, analyse)
