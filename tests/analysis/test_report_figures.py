"""What the report's figures hold, on runs made here with known values."""

import numpy as np
import pytest
from made_runs import fluid, made_run, species, tracks_run, vector, write_diagnostic
from matplotlib.colors import LogNorm
from numpy import cos, pi, sin
from PIL import Image

from semipic.__main__ import main
from semipic.datasets.coordinates import axes_of_case
from semipic.matrix import Matrix
from semipic.report.diagnostic_figure import diagnostic_panels
from semipic.report.movie import Movie, run_movies
from semipic.report.panels import panel_figure
from semipic.report.scan_figures import side_by_side
from semipic.report.scan_sections import is_scan
from semipic.report.section import Section, last_section
from semipic.report.sheet_figure import sheet_panels
from semipic.report.snapshot_figures import key_panels, section_figure
from semipic.report.track_figure import track_figure

N = 1 / (4 * pi)


def drawn(tmp_path, request, time, columns):
    run = made_run(tmp_path, [16, 1, 1], [2 * pi, 1, 1], diagnostics=[{"name": "own", **request}])
    write_diagnostic(run, "own", time, columns)
    return panel_figure(diagnostic_panels(run.dataset("own"))[0]).axes


def test_a_phase_space_has_physical_axes(tmp_path):
    axes = [{"of": "x", "bins": 4, "range": [0, 8]}, {"of": "vx", "bins": 3, "range": [-0.3, 0.3]}]
    columns = {f"omega[{i}][{j}]": 10 * i + j for i in range(4) for j in range(3)}
    (panel,) = drawn(tmp_path, {"type": "histogram", "axes": axes}, [0.0], columns)
    assert (panel.get_xlabel(), panel.get_ylabel()) == (r"$x$$\,/\,d_i$", r"$v_x$$\,/\,c$")
    assert (*panel.get_xlim(), *panel.get_ylim()) == pytest.approx((0, 8, -0.3, 0.3))
    assert panel.collections[0].get_array().reshape(3, 4)[2, 3] == 32
    assert panel.get_title("left").startswith("omega at")


def test_a_distribution_of_speeds_is_logarithmic(tmp_path):
    request = {"type": "histogram", "axes": [{"of": "speed", "bins": 12, "range": [0, 12]}]}
    (panel,) = drawn(tmp_path, request, [0.0, 1.0], {f"e[{i}]": 0.5**i for i in range(12)})
    assert panel.get_yscale() == "log"
    assert panel.lines[1].get_xydata()[2].tolist() == [2.5, 0.25]


def test_many_modes_give_logarithmic_maps_and_a_dispersion(tmp_path):
    time = np.arange(40) * 2 * pi / 40
    waves = {m: np.exp(-2j * m * time) * (1 if m == 3 else 1e-3) for m in range(10)}
    columns = {
        f"E.x[{m}].{name}": part(w)
        for m, w in waves.items()
        for name, part in (("re", np.real), ("im", np.imag))
    }
    history, dispersion = drawn(tmp_path, {"type": "modes", "modes": {"x": list(waves)}}, time, columns)
    assert all(isinstance(panel.collections[0].norm, LogNorm) for panel in (history, dispersion))
    power = dispersion.collections[0].get_array().reshape(40, 10)
    assert np.unravel_index(power.argmax(), power.shape) == (20 + 6, 3)


def test_a_track_breaks_at_a_periodic_end_and_stops_with_its_particle(tmp_path):
    run = tracks_run(tmp_path)
    path, _, speed = track_figure(run.dataset("paths"), axes_of_case(run.input)).axes
    np.testing.assert_array_equal(path.lines[0].get_xdata()[2:7], [3, 3.5, np.nan, 0, 0.5])
    assert speed.lines[0].get_ydata() == pytest.approx(0.5)
    assert np.isfinite(speed.lines[1].get_ydata()).sum() == 6
    assert [text.get_text() for text in speed.get_legend().get_texts()] == ["3", "17"]


def sheet_run(folder, bx=lambda x, y, z, t: -sin(y), **further):
    """psi = cos(y) + 0.01 t cos(x), in a plasma whose density rises with time."""
    meshes = {
        **vector("E"),
        **vector("B", bx, lambda x, y, z, t: 0.01 * t * sin(x)),
        **fluid("e", lambda x, y, z, t: -N * (1 + t), (0, 0, 2)),
        **fluid("i", N, (0, 0, 3)),
    }
    case = {"species": species(e=-4, i=1), "times": (0, 1, 2)}
    return made_run(folder, [16, 16, 1], [2 * pi, 2 * pi, 1], meshes | further, {"y": "open"}, **case)


def test_a_snapshot_shows_the_density_and_the_total_current_under_field_lines(tmp_path):
    section = last_section(sheet_run(tmp_path, **vector("heat_flux_e"), J_dot_E=1))
    panels = {axes.get_title("left"): axes for axes in section_figure(section).axes}
    assert np.unique(panels["Electron density"].collections[0].get_array()) == pytest.approx(3)
    current, *lines = panels["$J_z$"].collections
    assert np.unique(current.get_array()) == pytest.approx(5)
    assert panels["$J_z$"].get_ylim()[1] > 2 * pi
    contours = [path.vertices.T for one in lines for path in one.get_paths()]
    assert len(contours) >= 10
    assert max(np.ptp(cos(y) + 0.02 * cos(x)) for x, y in contours) < 0.03
    assert set(section.further_meshes()) == {"J_dot_E", *vector("heat_flux_e")}
    (spectrum,) = panel_figure(section.spectra()).axes
    assert (spectrum.get_xscale(), spectrum.get_yscale()) == ("log", "log")


def test_only_a_run_that_starts_with_a_sheet_gets_a_reconnection_rate(tmp_path):
    _, rate = sheet_panels(sheet_run(tmp_path / "sheet"))
    assert rate.curves[""].values == pytest.approx(0.02, rel=0.01)
    assert sheet_panels(sheet_run(tmp_path / "uniform", 1)) == []
    eddies = vector("B", lambda x, y, z, t: sin(y) * (0.1 + cos(x)), lambda x, y, z, t: -sin(x) * cos(y))
    assert sheet_panels(sheet_run(tmp_path / "eddies", **eddies)) == []


def test_a_movie_has_a_frame_for_each_snapshot_on_one_scale(tmp_path):
    (movie,) = run_movies(sheet_run(tmp_path))
    densities = [frame[0] for frame in movie.frames()]
    assert [float(panel.data.max()) for panel in densities] == pytest.approx([1, 2, 3])
    assert all(panel.span == pytest.approx((1, 3)) for panel in densities)
    with Image.open(movie.save(tmp_path / "movie.gif")) as image:
        assert image.n_frames == 3
        first = image.convert("L").getpixel((180, 150))
        image.seek(2)
        assert image.convert("L").getpixel((180, 150)) > first + 50


def test_rows_side_by_side_share_their_scales_in_a_movie_too(tmp_path):
    runs = {"rising": sheet_run(tmp_path / "a"), "dense": sheet_run(tmp_path / "b", rho_e=-5 * N)}
    sections = {label: Section.of(run.fields) for label, run in runs.items()}

    def maps_at(sample):
        return side_by_side({label: key_panels(one.at(sample)) for label, one in sections.items()})[0]

    first, _ = Movie("", "", runs["dense"].fields["time"][:2], maps_at, across=3).frames()
    assert [panel.title for panel in first[::3]] == ["rising\nElectron density", "dense\nElectron density"]
    assert first[0].span == first[3].span == pytest.approx((1, 5))


def test_a_page_draws_tracks_and_says_why_it_has_no_movie(tmp_path):
    assert main(["report", "--movie", str(tracks_run(tmp_path).folder)]) == 0
    assert "A movie needs two or more snapshots" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "figures/diagnostic_paths.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("values", "baseline", "expected"),
    [
        ({"constants.guide": [0, 1]}, {}, True),
        ({"scheme.gauss": ["off", "displace"], "strategy.sort": ["full", "full"]}, {}, True),
        ({"constants.guide": [0, 1], "ranks": [1, 2]}, {}, False),
        ({"constants.n": [8, 16]}, {"constants.n": 8}, False),
        ({"name": ["a", "b"]}, {}, False),
    ],
)
def test_a_matrix_is_a_scan_if_it_varies_physics_alone(tmp_path, values, baseline, expected):
    rows = [{path: own[row] for path, own in values.items()} | {"measure": "run"} for row in (0, 1)]
    assert is_scan(Matrix(tmp_path, "", "", {}, {"axis": list(values)}, baseline, rows)) == expected
