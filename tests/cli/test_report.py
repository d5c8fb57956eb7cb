"""`semipic report` on runs and matrices of every kind."""

import base64
import json
import shutil
from html.parser import HTMLParser

import pytest
from saved import history_rows, kill_after

from semipic import load_matrix
from semipic.report.scan_figures import comparable_panels, overlay_figure

MARKUP = '<b title="x">$\\frac{a$ & </title>'


class Report(HTMLParser):
    """What a browser would find in the page."""

    def __init__(self, semipic, folder):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        assert semipic("report", folder).stderr == ""
        self.feed((folder / "report.html").read_text())
        self.figures = {path.stem: path.read_bytes() for path in folder.glob("figures/*.png")}

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def assert_self_contained(self):
        assert not self.tags & {"b", "script", "link"}
        images = [base64.b64decode(source.removeprefix("data:image/png;base64,")) for source in self.sources]
        assert sorted(images) == sorted(self.figures.values())


@pytest.mark.parametrize("cells", [[1, 8, 1], [5, 4, 3]])
def test_a_run_is_drawn_and_its_name_stays_text(semipic, run_case, small_case, cells):
    settings = {"name": MARKUP, "grid.cells": cells, "output.fields_every": 2, "output.particles_every": 4}
    report = Report(semipic, folder := run_case(small_case, settings).folder)
    report.assert_self_contained()
    assert report.figures.keys() == {"energy", "solver", "fields", "phase_space", "stages"}
    assert MARKUP in report.text
    assert {path.stem for path in folder.glob("figures/*.pdf")} == report.figures.keys()


def test_a_failed_run_shows_its_reason_and_a_torn_snapshot_costs_only_its_section(
    semipic, run_case, small_case
):
    run = run_case(small_case, {"solver.max_iterations": 1, "output.fields_every": 1}, status=1)
    run.snapshot(0).write_bytes(b"torn")
    report = Report(semipic, run.folder)
    assert f"This run failed: {run.summary['reason']}" in report.text
    assert run.snapshot(0).name in report.text
    assert "energy" in report.figures


def test_an_empty_box_is_drawn(semipic, run_case, small_case):
    run = run_case(small_case, {"species": [], "fields": {}, "time.steps": 0, "output.fields_every": 1})
    assert {"energy", "fields"} <= Report(semipic, run.folder).figures.keys()


def test_a_matrix_is_drawn_with_or_without_its_runs(semipic, write_case, small_case, tmp_path):
    axes = {"name": [MARKUP], "strategy.deposit": ["sorted", "mma"], "species.*.particles_per_cell": [2, 8]}
    out = tmp_path / "out"
    semipic("matrix", write_case({"name": MARKUP, "case": small_case, "axes": axes}), "--out", out)
    rows = json.loads((out / "results.json").read_text())["rows"]
    report = Report(semipic, out)
    report.assert_self_contained()
    assert report.figures.keys() == {"strategies", "sweep_1", "energy"}
    assert all(words in report.text for words in (MARKUP, rows[-1]["reason"], rows[0]["device"]))

    shutil.rmtree(out / "runs")
    assert len(Report(semipic, out).sources) == 2


def test_a_folder_without_results_is_bad_input(semipic, tmp_path):
    assert str(tmp_path) in semipic("report", tmp_path, status=2).stderr


def test_a_killed_run_shows_how_far_its_history_got(semipic, write_case, small_case, tmp_path):
    kill_after(semipic, 20, tmp_path / "out", write_case(small_case), "--set=time.steps=1e7")
    last = history_rows(tmp_path / "out") - 1
    text = "".join(Report(semipic, tmp_path / "out").text.split()).replace(",", "")
    assert f"Steps{last}" in text or f"{last}Steps" in text


def test_a_runs_warnings_are_on_its_page(semipic, run_case, small_case):
    run = run_case(small_case, {"smoothing.stencil": 27})
    semipic("report", run.folder)
    assert '"alert">Warning: smoothing.stencil is ignored' in (run.folder / "report.html").read_text()


def test_movies_are_drawn_when_they_are_asked_for(semipic, run_case, small_case):
    settings = {"grid.cells": [8, 1, 1], "output.fields_every": 4, "output.particles_every": 4}
    folder = run_case(small_case, settings).folder
    semipic("report", folder, "--movie")
    assert {path.name for path in folder.glob("figures/*.gif")} == {"movie.gif", "movie_phase_space.gif"}
    assert (folder / "report.html").read_text().count("data:image/gif") == 2


def test_a_scan_overlays_its_rows_and_their_labels_stay_text(semipic, write_case, small_case, tmp_path):
    small_case["grid"]["cells"] = [8, 1, 1]
    small_case["diagnostics"] = [{"type": "modes", "quantities": ["E.x"], "modes": {"x": [1]}}]
    rows = [{"name": MARKUP, "grid.length.0": 1}, {"name": "_long", "grid.length.0": 2}]
    out = tmp_path / "out"
    semipic("matrix", write_case({"case": small_case, "axes": {"box": rows}}), "--out", out)
    report = Report(semipic, out)
    report.assert_self_contained()
    assert MARKUP in report.text
    assert "Fastest" not in report.text
    assert report.text.index("diagnostics/modes.csv") < report.text.index("The median step")

    matrix = load_matrix(out)
    modes = {matrix.label(row): matrix.run(row).dataset("modes") for row in matrix.select()}
    (panel,) = overlay_figure({label: comparable_panels(data) for label, data in modes.items()}).axes
    for curve, data in zip(panel.lines, modes.values(), strict=True):
        assert curve.get_ydata().tolist() == abs(data["E.x"][:, 0]).values.tolist()
