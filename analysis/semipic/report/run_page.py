"""The report of one run, which may have failed, been stopped, or still be going."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from semipic.datasets.coordinates import axes_of_case
from semipic.errors import BadInput
from semipic.report.diagnostic_figure import diagnostic_panels
from semipic.report.history_figures import energy_figure, solver_figure
from semipic.report.movie import run_movies
from semipic.report.page import Page
from semipic.report.panels import panel_figure
from semipic.report.section import last_section
from semipic.report.sheet_figure import sheet_panels
from semipic.report.snapshot_figures import phase_space_figure, section_figure
from semipic.report.solver_figures import convergence_figure, has_convergence
from semipic.report.stage_figure import Bar, stage_figure
from semipic.report.track_figure import MOST_TRACKS, track_figure
from semipic.run import Run
from semipic.text import flattened, is_number, shown

Subject = TypeVar("Subject")

NO_MOVIE = "A movie needs two or more snapshots; set output.fields_every or output.particles_every."
_MOST_MESHES = 12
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


def _add_fields(page: Page, run: Run) -> None:
    page.heading("Fields")
    if not (section := last_section(run)):
        page.paragraph("No fields were written; set output.fields_every to see them.")
        return
    when = f"at step {int(section.data['step'])}, t = {float(section.data['time']):.4g}"
    if section.is_cut:
        when += f", on a {'plane' if section.is_plane else 'line'} through the middle of the box"
    lines = " Lines follow the magnetic field in the plane, with B_external." * section.is_plane
    page.figure("fields", section_figure(section), f"The snapshot {when}.{lines}")
    if further := list(section.further_meshes().items()):
        panels = [p for name, mesh in further[:_MOST_MESHES] for p in section.panels("", {name: mesh})]
        which = "The" if len(further) <= _MOST_MESHES else f"{_MOST_MESHES} of the {len(further)}"
        page.figure("meshes", panel_figure(panels), f"{which} other meshes {when}.")
    if spectra := section.spectra():
        page.figure("spectrum", panel_figure(spectra, across=2), f"The power per unit of k {when}.")


def _add_reconnection(page: Page, run: Run) -> None:
    if panels := sheet_panels(run):
        caption = "Reconnection at the main current sheet, from the flux function of the snapshots."
        page.figure("reconnection", panel_figure(panels), caption)


def _add_phase_space(page: Page, run: Run) -> None:
    if last := next((s for s in reversed(run.snapshots) if s.species), None):
        figure = phase_space_figure(last, run.input["grid"]["cells"])
        page.figure("phase_space", figure, f"Phase space at step {last.step}.")


def add_diagnostic(name: str, page: Page, run: Run) -> None:
    dataset, file = run.dataset(name), f"diagnostics/{name}.csv"
    if not dataset.sizes["time"] or not dataset.data_vars:
        page.paragraph(f"{file} holds no sample.")
    elif dataset.attrs["type"] == "tracks":
        caption = (
            f"{file}, with up to {MOST_TRACKS} particles of each species. A dot marks the start of a path."
        )
        page.figure(f"diagnostic_{name}", track_figure(dataset, axes_of_case(run.input)), caption)
    else:
        panels, left_out = diagnostic_panels(dataset)
        caption = f"{file}, without its last {left_out} quantities" if left_out else file
        page.figure(f"diagnostic_{name}", panel_figure(panels), caption)


def add_movies(page: Page, run: Run, remark: str = "") -> None:
    page.heading("Movies")
    if remark:
        page.paragraph(remark)
    if not (movies := list(run_movies(run))):
        page.alert(NO_MOVIE)
    for movie in movies:
        page.movie(movie.stem, movie.save, movie.caption)


def _add_stages(page: Page, run: Run) -> None:
    seconds = run.summary.get("seconds_per_step", 0)
    if is_number(seconds) and seconds > 0:
        page.heading("Stage breakdown")
        bar = Bar.of("", flattened(run.summary))
        page.figure("stages", stage_figure([bar]), "The median step, without set-up and output.")


def add_section(page: Page, section: Callable[[Page, Subject], None], run: Subject) -> None:
    """A damaged file costs the page only its own section."""
    try:
        section(page, run)
    except BadInput as error:
        page.alert(str(error))


def add_physics(page: Page, run: Run, movie: bool = False) -> None:
    for section in (_add_fields, _add_reconnection, _add_phase_space):
        add_section(page, section, run)
    if run.diagnostics:
        page.heading("Diagnostics")
    for name in run.diagnostics:
        add_section(page, partial(add_diagnostic, name), run)
    if movie:
        add_section(page, add_movies, run)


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


def run_page(run: Run, movie: bool = False) -> Page:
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
    add_physics(page, run, movie)
    _add_stages(page, run)
    page.heading("Hardware")
    page.record(run.machine)
    page.heading("Record")
    page.record(run.summary, folded_as="The whole summary")
    page.record(run.input, folded_as="The input, with every default filled in", exact=True)
    return page
