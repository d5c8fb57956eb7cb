"""The report of one run, which may have failed, been stopped, or still be going."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from semipic.errors import BadInput
from semipic.report.diagnostic_figure import diagnostic_figure
from semipic.report.history_figures import energy_figure, solver_figure
from semipic.report.page import Page
from semipic.report.snapshot_figures import field_figure, phase_space_figure
from semipic.report.solver_figures import convergence_figure, has_convergence
from semipic.report.stage_figure import Bar, stage_figure, stages_of
from semipic.run import Run
from semipic.text import flattened, is_number, shown

_TILES = {
    "status": "Status",
    "steps": "Steps",
    "particles": "Particles",
    "energy_error": "Energy error",
    "seconds_per_step": "Time per step",
    "particle_steps_per_second": "Particle-steps per second",
    "peak_memory_bytes": "Peak memory",
}
_UNFINISHED = {
    "failed": "This run failed",
    "stopped": "This run was stopped early",
    "running": "This run has not finished: it is still going, or was killed",
}


def has_history(run: Run) -> bool:
    return len(run.history.get("step", ())) > 0


def _add_history(page: Page, run: Run) -> None:
    page.heading("Energy history")
    if not has_history(run):
        page.paragraph("No step was recorded.")
        return
    page.figure("energy", energy_figure(run), "The energy by kind, and how well its total is conserved.")
    page.figure("solver", solver_figure(run), "The field solve of each step.")


def _add_convergence(page: Page, run: Run) -> None:
    if has_convergence(run):
        page.heading("Convergence")
        page.figure(
            "convergence", convergence_figure({"": run}), "The last field solve. Dots are true residuals."
        )


def _add_snapshots(page: Page, run: Run) -> None:
    page.heading("Fields")
    cells = run.input["grid"]["cells"]
    if last := next((s for s in reversed(run.snapshots) if {"E", "B"} <= set(s.meshes)), None):
        where = ", on a plane through the middle of the box" if min(cells) > 1 else ""
        page.figure(
            "fields", field_figure(last, cells), f"E and B at step {last.step}, t = {last.time:.4g}{where}."
        )
    else:
        page.paragraph("No fields were written; set output.fields_every to see them.")
    if last := next((s for s in reversed(run.snapshots) if s.species), None):
        page.figure("phase_space", phase_space_figure(last, cells), f"Phase space at step {last.step}.")


def _add_diagnostics(page: Page, run: Run) -> None:
    if run.diagnostics:
        page.heading("Diagnostics")
    for name in run.diagnostics:
        if figure := diagnostic_figure(run.diagnostic(name)):
            page.figure(f"diagnostic_{name}", figure, f"diagnostics/{name}.csv")
        else:
            page.paragraph(f"diagnostics/{name}.csv holds no sample.")


def _add_stages(page: Page, run: Run) -> None:
    seconds = run.summary.get("seconds_per_step", 0)
    if is_number(seconds) and seconds > 0:
        page.heading("Stage breakdown")
        bar = Bar("", seconds, stages_of(flattened(run.summary)))
        page.figure("stages", stage_figure([bar]), "The median step, without set-up and output.")


def add_section(page: Page, section: Callable[[Page, Run], None], run: Run) -> None:
    """A damaged file costs the page only its own section."""
    try:
        section(page, run)
    except BadInput as error:
        page.alert(str(error))


def add_physics(page: Page, run: Run) -> None:
    for section in (_add_snapshots, _add_diagnostics):
        add_section(page, section, run)


def _latest_figures(run: Run) -> dict[str, Any]:
    """The summary, or the history's figures where a killed or running program has got further."""
    figures = dict(run.summary)
    with suppress(BadInput):
        if has_history(run) and run.history["step"][-1] > figures.get("steps", 0):
            figures["steps"] = int(run.history["step"][-1])
            figures["particles"] = int(run.history["particles"][-1])
            figures["energy_error"] = float(abs(run.energy_change).max())
    if not figures.get("seconds_per_step"):
        return {
            key: figures[key] for key in ("status", "steps", "particles", "energy_error") if key in figures
        }
    return figures


def run_page(run: Run) -> Page:
    cells = " × ".join(map(str, run.input["grid"]["cells"]))
    strategy = ", ".join(f"{axis} {name}" for axis, name in run.input.get("strategy", {}).items())
    page = Page(run.folder, run.name, f"{cells} cells; {strategy}")
    if warning := _UNFINISHED.get(run.summary.get("status", "running")):
        page.alert(f"{warning}: {run.summary['reason']}" if run.summary.get("reason") else f"{warning}.")
    for printed in run.summary.get("warnings", []):
        page.alert(f"Warning: {printed}.")
    figures = _latest_figures(run)
    page.tiles({title: shown(figures[key], key) for key, title in _TILES.items() if key in figures})
    add_section(page, _add_history, run)
    add_section(page, _add_convergence, run)
    add_physics(page, run)
    _add_stages(page, run)
    page.heading("Hardware")
    page.record(run.machine)
    page.heading("Record")
    page.record(run.summary, folded_as="The whole summary")
    page.record(run.input, folded_as="The input, with every default filled in", exact=True)
    return page
