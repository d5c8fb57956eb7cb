"""The figures of a solver study: convergence curves, work against precision, and a performance profile."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semipic.matrix import Matrix, Row
from semipic.run import Run
from semipic.style import legend_below, line, line_with_errors, new_figure, plain
from semipic.table import Array
from semipic.timing import Estimate

_FLOOR = 1e-18
_METHOD_PATHS = ("strategy.solver", "solver.")


def has_convergence(run: Run) -> bool:
    return len(run.convergence.get("step", ())) > 0


def last_solve(run: Run) -> dict[str, Array]:
    """The rows of the last step that convergence.csv holds."""
    table = run.convergence
    return {name: values[table["step"] == table["step"][-1]] for name, values in table.items()}


def draw_convergence(axes: Axes, runs: Mapping[str, Run], against: str) -> None:
    """`against` is "products" or "seconds". Dots are true residuals, and the rest estimates."""
    for label, run in runs.items():
        solve = last_solve(run)
        true = np.diff(solve["round"], prepend=-1) > 0
        x = solve[against] * (1e3 if against == "seconds" else 1)
        line(
            axes,
            x,
            np.maximum(solve["residual"], _FLOOR),
            label=plain(label),
            marker="o",
            markevery=list(true),
            markersize=3,
        )
    axes.set(yscale="log", ylabel="Relative residual")
    axes.set(xlabel="Time (ms)" if against == "seconds" else "Products with the operator")


def convergence_figure(runs: Mapping[str, Run]) -> Figure:
    figure, (work, time) = new_figure(1, 2, sharey=True)
    draw_convergence(work, runs, "products")
    draw_convergence(time, runs, "seconds")
    if len(runs) > 1:
        legend_below(figure, work, columns=2)
    return figure


def _label(matrix: Matrix, row: Row, of_method: bool) -> str:
    """The tolerance belongs to the problem, since a looser one is an easier problem."""
    paths = [
        path
        for path in matrix.paths
        if row[path] is not None
        and (path.startswith(_METHOD_PATHS) and path != "solver.tolerance") == of_method
    ]
    return ", ".join(str(row[path]) for path in paths)


def times_by_method(matrix: Matrix) -> dict[str, dict[str, float]]:
    """Seconds by method and problem. A solve that failed takes for ever; one that was skipped is left out."""
    times: dict[str, dict[str, float]] = {}
    for row in matrix.select() + matrix.select(status="failed"):
        seconds = row.get("stage_seconds.solve") or math.inf
        times.setdefault(_label(matrix, row, True), {})[_label(matrix, row, False)] = seconds
    return times


def profile_figure(times: Mapping[str, Mapping[str, float]]) -> Figure:
    """Dolan and More's profile: the share of problems that a method solves within a factor of the best."""
    problems = sorted({problem for own in times.values() for problem in own})
    table = np.array([[own.get(problem, math.inf) for problem in problems] for own in times.values()])
    ratios = table / np.where(np.isfinite(table.min(axis=0)), table.min(axis=0), 1)
    end = 1.2 * ratios[np.isfinite(ratios)].max(initial=2)
    figure, (axes,) = new_figure(panel=(7.2, 3.6))
    for method, own in zip(times, ratios, strict=True):
        factors = np.concatenate([[1], np.sort(own[np.isfinite(own)]), [end]])
        axes.step(factors, [np.mean(own <= factor) for factor in factors], where="post", label=plain(method))
    axes.set(
        xscale="log",
        xlabel="Time over that of the best method",
        ylabel="Share of the problems",
        ylim=(0, 1.03),
    )
    legend_below(figure, axes)
    return figure


def precision_figure(matrix: Matrix) -> Figure | None:
    """The time of a solve against the residual that it reached, with a line for each method."""
    groups: dict[str, list[Row]] = {}
    tolerance_axis = next((name for name, paths in matrix.axes.items() if paths == ["solver.tolerance"]), "")
    for row in matrix.select({"measure": "solve"}):
        groups.setdefault(matrix.label(row, without=tolerance_axis), []).append(row)
    if not groups or any(row.get("stage_error") is None for rows in groups.values() for row in rows):
        return None
    figure, (axes,) = new_figure(panel=(7.2, 3.6))
    for label, rows in groups.items():
        rows.sort(key=lambda row: row["stage_error"])
        residuals = [max(row["stage_error"], _FLOOR) for row in rows]
        line_with_errors(axes, residuals, [Estimate.of(row) * 1e3 for row in rows], label=plain(label))
    axes.set(xscale="log", yscale="log", xlabel="True residual reached", ylabel="Time of a solve (ms)")
    axes.invert_xaxis()
    if 1 < len(groups) <= 24:
        legend_below(figure, axes, columns=2)
    return figure
