"""The report of a matrix. Only the histories and fields need its run folders."""

from collections import Counter
from collections.abc import Callable

from semipic.errors import BadInput
from semipic.matrix import Matrix, Row
from semipic.report import solver_figures
from semipic.report.accuracy_figure import MEASURES, accuracy_figure
from semipic.report.history_figures import overlay_figure
from semipic.report.page import Page
from semipic.report.run_page import NO_MOVIE, add_physics, has_history
from semipic.report.scan_sections import add_scan, is_scan
from semipic.report.stage_figure import Bar, stage_figure
from semipic.report.sweep_figure import numeric_axes, sweep_figure
from semipic.run import Run
from semipic.text import Cells, duration, shown
from semipic.timing import Estimate, is_within_noise

_MOST_BARS = 40
_MOST_HISTORIES = 16
_COLUMNS = {
    "seconds_per_step": "Time per step",
    "seconds_per_step_low": "95% from",
    "seconds_per_step_high": "to",
    "seconds_per_step_spread": "Spread",
    "speedup": "Speed-up",
    "particle_steps_per_second": "Particle-steps per second",
    "iterations_mean": "Iterations",
    "products_mean": "Products",
    "stage_error": "Error of the stage",
    "bytes_per_particle": "Bytes per particle",
    "energy_error": "Energy error",
    "reference_error": "Error against the reference",
}
_NOT_RUN = {"failed": "Failed combinations", "skipped": "Skipped combinations", "pending": "Not yet run"}


def _label(matrix: Matrix, row: Row, keyed: bool = False) -> str:
    return matrix.label(row, keyed=keyed) or matrix.name


def _cell(row: Row, column: str) -> str:
    if column != "speedup" or not row[column]:
        return shown(row[column], column)
    speedup = Estimate.of(row, column)
    return (
        "1"
        if speedup.low == speedup.high == 1
        else f"{speedup}" + ", within the noise" * is_within_noise(row)
    )


def _result_cells(matrix: Matrix) -> Cells:
    rows = matrix.select()
    columns = [name for name in _COLUMNS if any(row.get(name) for row in rows)]
    strategy = [f"resolved.{axis}" for axis in ("backend", "sort", "deposit")]
    body = [
        [_label(matrix, row), " / ".join(row[key] for key in strategy), *(_cell(row, n) for n in columns)]
        for row in rows
    ]
    return [["Combination", "Backend / sort / deposit", *(_COLUMNS[name] for name in columns)], *body]


def _speedup_note(row: Row) -> str:
    return f"{row['speedup']:.3g}×" + "?" * is_within_noise(row) if row.get("speedup") else ""


def _add_comparison(page: Page, matrix: Matrix, timed: list[Row], heading: str) -> None:
    page.heading(heading)
    if timed:
        drawn = (
            timed
            if len(timed) <= _MOST_BARS
            else sorted(timed, key=lambda r: r["seconds_per_step"])[:_MOST_BARS]
        )
        bars = [Bar.of(_label(matrix, row), row, _speedup_note(row)) for row in drawn]
        caption = "The median step of each combination, without set-up and output."
        if any(Estimate.of(row).has_interval for row in drawn):
            caption += " Error bars are 95% intervals, " + (
                "over the repeats."
                if all(row["repeats"] > 1 for row in drawn)
                else "from the steps of one run; repeats would show more of the noise."
            )
        if stages := sorted({row["measure"] for row in timed} - {"run"}):
            caption += f" A step here is one stage alone: {', '.join(stages)}."
        if len(drawn) < len(timed):
            caption += f" These are the {len(drawn)} fastest of {len(timed)}."
        if matrix.baseline:
            baseline = ", ".join(f"{path} = {shown(value)}" for path, value in matrix.baseline.items())
            caption += f" Speed-ups are against {baseline}."
        if any(map(is_within_noise, drawn)):
            caption += " A question mark follows a speed-up that the noise does not support."
        page.figure("strategies", stage_figure(bars), caption)
        for number, (axis, path) in enumerate(numeric_axes(matrix).items(), start=1):
            page.figure(f"sweep_{number}", sweep_figure(matrix, axis, path), f"Along {path}.")
        figures = {measure: figure for measure in MEASURES if (figure := accuracy_figure(matrix, measure))}
        for measure, figure in figures.items():
            suffix, of = (f"_{measure}", f", with measure = {measure}") if len(figures) > 1 else ("", "")
            caption = f"Speed against error{of}. The best is at the top left."
            page.figure(f"speed_against_error{suffix}", figure, caption)
    page.table(_result_cells(matrix))


def _runs_with(matrix: Matrix, has_table: Callable[[Run], bool]) -> dict[str, Run]:
    runs: dict[str, Run] = {}
    keyed = is_scan(matrix)  # a formula, unlike the name of a strategy, does not speak for itself
    for row in matrix.select():
        try:
            if len(runs) < _MOST_HISTORIES and has_table(run := matrix.run(row)):
                runs[_label(matrix, row, keyed)] = run
        except BadInput:
            continue  # the table was copied without this folder
    return runs


def _add_solvers(page: Page, matrix: Matrix) -> None:
    figures = []
    if runs := _runs_with(matrix, solver_figures.has_convergence):
        caption = f"The last solve of {len(runs)} combinations. Dots are true residuals."
        figures.append(("convergence", solver_figures.convergence_figure(runs), caption))
    if figure := solver_figures.precision_figure(matrix):
        figures.append(("work_precision", figure, "Work against precision."))
    times = solver_figures.times_by_method(matrix)
    if len(times) > 1 and any(row.get("stage_seconds.solve") for row in matrix.rows):
        caption = "The performance profile of the solves. A higher curve is a better method."
        figures.append(("performance_profile", solver_figures.profile_figure(times), caption))
    if figures:
        page.heading("Field solvers")
    for name, drawn, caption in figures:
        page.figure(name, drawn, caption)


def _add_histories(page: Page, matrix: Matrix) -> None:
    if runs := _runs_with(matrix, has_history):
        page.heading("Energy history")
        total = len(matrix.select())
        which = "each combination" if len(runs) == total else f"{len(runs)} of the {total} combinations"
        page.figure("energy", overlay_figure(runs), f"The history of {which}.")


def _has_physics(run: Run) -> bool:
    return bool(run.snapshots or run.diagnostics)


def _add_strategies(page: Page, matrix: Matrix, timed: list[Row], movie: bool) -> None:
    _add_comparison(page, matrix, timed, "Strategy comparison and stage breakdown")
    _add_solvers(page, matrix)
    _add_histories(page, matrix)
    if runs := _runs_with(matrix, _has_physics):
        label, run = next(iter(runs.items()))
        page.paragraph(f"The sections on the plasma below show one combination: {label}.")
        add_physics(page, run, movie)
    elif movie:
        page.alert(NO_MOVIE)


def _add_scan(page: Page, matrix: Matrix, timed: list[Row], movie: bool) -> None:
    if runs := _runs_with(matrix, lambda run: has_history(run) or _has_physics(run)):
        add_scan(page, runs, len(matrix.select()), movie)
    elif movie:
        page.alert(NO_MOVIE)
    _add_histories(page, matrix)
    _add_comparison(page, matrix, timed, "What each combination cost")
    _add_solvers(page, matrix)


def matrix_page(matrix: Matrix, movie: bool = False) -> Page:
    devices = list(dict.fromkeys(row["device"] for row in matrix.select()))
    page = Page(
        matrix.folder,
        matrix.name,
        "An experiment matrix" + (f" on {' and '.join(devices)}" if devices else ""),
    )
    counts = Counter(row["status"] for row in matrix.rows)
    if counts["failed"] or counts["pending"]:
        page.alert(f"{counts['failed']} combinations failed and {counts['pending']} have not been run.")
    tiles = {"Combinations": str(len(matrix.rows))}
    tiles |= {
        "Finished" if status == "ok" else status.capitalize(): str(counts[status])
        for status in ("ok", *_NOT_RUN)
        if counts[status]
    }
    timed = [row for row in matrix.select() if row["seconds_per_step"]]
    if timed and not is_scan(matrix):
        fastest = min(timed, key=lambda row: row["seconds_per_step"])
        tiles[f"Fastest: {_label(matrix, fastest)}"] = f"{duration(fastest['seconds_per_step'])} per step"
    page.tiles(tiles)
    if counts["ok"]:
        (_add_scan if is_scan(matrix) else _add_strategies)(page, matrix, timed, movie)
    for status, title in _NOT_RUN.items():
        if counts[status]:
            page.heading(title)
            rows = [[_label(matrix, row), row["reason"]] for row in matrix.select(status=status)]
            page.table([["Combination", "Reason"], *rows])
    page.heading("Hardware")
    page.record(matrix.machine | {"device": ", ".join(devices) or "none was used"})
    page.heading("Command")
    page.code(matrix.command)
    return page
