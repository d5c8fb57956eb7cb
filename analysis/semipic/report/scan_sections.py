"""The sections of a matrix's report that compare the physics of its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from matplotlib.figure import Figure

from semipic.matrix import Matrix
from semipic.report import scan_figures
from semipic.report.movie import Movie
from semipic.report.page import Page
from semipic.report.panels import Panel, on_one_scale, panel_figure
from semipic.report.run_page import add_diagnostic, add_movies, add_section, has_history
from semipic.report.section import Section, last_section
from semipic.report.sheet_figure import sheet_panels
from semipic.report.snapshot_figures import key_panels, phase_space_panel
from semipic.run import Run
from semipic.style import plain

Runs = Mapping[str, Run]

# These change how a run is computed or timed, and not what it computes.
_METHOD_KEYS = ("strategy", "solver", "parallel", "output", "ranks", "threads", "measure", "quantities")


def _varied(matrix: Matrix) -> list[str]:
    """The first key of each path that takes more than one value. A name is only a label."""
    paths = [path for path in matrix.paths if len({repr(row[path]) for row in matrix.rows}) > 1]
    return [path.partition(".")[0] for path in paths if path != "name"]


def is_scan(matrix: Matrix) -> bool:
    """True if it varies physics alone. A baseline, or a stage that is timed alone, asks about speed."""
    keys, is_timed = _varied(matrix), any(row.get("measure") not in ("run", None) for row in matrix.rows)
    return bool(keys) and not set(keys) & set(_METHOD_KEYS) and not matrix.baseline and not is_timed


def _add(page: Page, stem: str, figure: Figure | None, caption: str) -> None:
    if figure:
        page.figure(stem, figure, caption)


def _add_panels(page: Page, stem: str, panels: Mapping[str, Sequence[Panel]], caption: str) -> None:
    _add(page, stem, scan_figures.overlay_figure(panels), caption)
    more = f" These are the first {scan_figures.MOST_MAPS} rows." * (len(panels) > scan_figures.MOST_MAPS)
    _add(
        page,
        f"{stem}_maps",
        scan_figures.map_figure(panels),
        f"{caption} The rows share each colour scale.{more}",
    )


def _add_energies(page: Page, runs: Runs) -> None:
    figure = scan_figures.energy_figure({label: run for label, run in runs.items() if has_history(run)})
    _add(page, "scan_energies", figure, "Each kind of energy, or its change since the start.")


def _add_sheets(page: Page, runs: Runs) -> None:
    panels = {label: sheet_panels(run) for label, run in runs.items()}
    _add_panels(page, "scan_reconnection", panels, "Reconnection, from the flux function of the snapshots.")


def _add_snapshots(page: Page, runs: Runs) -> None:
    sections = {label: section for label, run in runs.items() if (section := last_section(run))}
    panels = {label: key_panels(section) for label, section in sections.items()}
    _add_panels(page, "scan_fields", panels, "The last snapshot of each row.")
    spectra = {label: section.spectra() for label, section in sections.items()}
    _add_panels(page, "scan_spectrum", spectra, "The power per unit of k, in the last snapshot of each row.")


def _add_phase_space(page: Page, runs: Runs) -> None:
    panels = []
    for label, run in list(runs.items())[: scan_figures.MOST_MAPS]:
        if last := next((s for s in reversed(run.snapshots) if s.species), None):
            panels.append(
                replace(phase_space_panel(last, run.input["grid"]["cells"]), title=plain(label, 40))
            )
    if panels:
        figure = panel_figure(on_one_scale(panels), one_legend=True)
        page.figure("scan_phase_space", figure, "Phase space in the last snapshot of each row.")


def _add_diagnostic(name: str, page: Page, runs: Runs) -> None:
    datasets = {label: run.dataset(name) for label, run in runs.items() if name in run.diagnostics}
    label, first = next(iter(datasets.items()))
    if first.attrs["type"] == "tracks":
        page.paragraph(f"The tracks are those of one combination: {label}.")
        add_diagnostic(name, page, runs[label])
        return
    panels = {label: scan_figures.comparable_panels(dataset) for label, dataset in datasets.items()}
    caption = f"diagnostics/{name}.csv; a profile or a map is that of each row's last sample."
    _add_panels(page, f"scan_diagnostic_{name}", panels, caption)


def _add_movie(page: Page, runs: Runs) -> None:
    """Planes at the times that all the rows have; failing that, the movies of the first row."""
    shown = list(runs.items())[: scan_figures.MOST_MAPS]
    fields = {label: run.fields for label, run in shown if last_section(run)}
    times = set.intersection(*(set(data["time"].values) for data in fields.values())) if fields else set()
    sections = {label: Section.of(data.sel(time=sorted(times))) for label, data in fields.items()}

    def maps_at(sample: int) -> tuple[list[Panel], int]:
        return scan_figures.side_by_side(
            {label: key_panels(one.at(sample)) for label, one in sections.items()}
        )

    if len(times) > 1 and (start := maps_at(0))[0]:
        clock = next(iter(sections.values())).data["time"]
        movie = Movie("movie", "the rows side by side", clock, lambda sample: maps_at(sample)[0], start[1])
        page.heading("Movies")
        page.movie(movie.stem, movie.save, movie.caption)
    else:
        add_movies(page, shown[0][1], f"These show one combination: {shown[0][0]}.")


def add_scan(page: Page, runs: Runs, total: int, movie: bool) -> None:
    page.heading("The physics of each combination")
    if len(runs) < total:
        page.paragraph(f"The figures show {len(runs)} of the {total} combinations.")
    names = dict.fromkeys(name for run in runs.values() for name in run.diagnostics)
    for section in (_add_energies, _add_sheets, _add_snapshots, _add_phase_space):
        add_section(page, section, runs)
    for name in names:
        add_section(page, partial(_add_diagnostic, name), runs)
    if movie:
        add_section(page, _add_movie, runs)
