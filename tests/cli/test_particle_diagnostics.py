"""Tracks, work, and histograms about the magnetic field."""

import json
import os

import numpy as np
import pytest

from semipic import load_run
from semipic.series import load_series

BACKEND = os.environ.get("SEMIPIC_TEST_BACKEND", "cpu")
SPECIES = ("electrons", "ions")
STRATEGIES = [
    ({"strategy.sort": "packed"}, 1),
    ({"strategy.deposit": "fused", "shape": "tsc"}, 2),
    ({"strategy.sort": "partial", "scheme.relativistic": True}, 3),
    ({"strategy.backend": "reference", "scheme.relativistic": True}, 1),
]


@pytest.fixture
def setup(small_case):
    small_case["grid"]["boundaries"] = {"y": "pec"}
    small_case["time"]["steps"] = 12
    return small_case | {
        "smoothing": {"stencil": 27, "passes": 1},
        "strategy": {"backend": BACKEND},
        "output": {"particles_every": 6, "fields_every": 6, "checkpoint_every": 5},
    }


@pytest.mark.parametrize(("settings", "ranks"), STRATEGIES)
def test_tracks_are_the_particles_of_the_snapshots(run_case, setup, settings, ranks):
    setup["diagnostics"] = [
        {"name": "named", "type": "tracks", "species": list(SPECIES), "ids": [250, 17, 3]},
        {"name": "counted", "type": "tracks", "species": list(SPECIES), "count": 7},
    ]
    run = load_run(run_case(setup, settings, ranks=ranks).folder)
    assert list(run.diagnostic("named"))[2:8] == [
        f"electrons[3].{part}" for part in ("x", "y", "z", "vx", "vy", "vz")
    ]
    assert run.dataset("named")["ions_id"].values.tolist() == [250]
    assert run.dataset("counted").sizes == {"time": 13, "electrons_id": 7, "ions_id": 7}
    for name in ("named", "counted"):
        for species in SPECIES:
            tracks, everyone = run.dataset(name), run.snapshots[-1].particles(species)
            places = np.searchsorted(everyone.id, tracks[f"{species}_id"])
            for i, axis in enumerate("xyz"):
                assert tracks[f"{species}.{axis}"][-1].values == pytest.approx(everyone.position[places, i])
                assert tracks[f"{species}.v{axis}"][-1].values == pytest.approx(everyone.velocity[places, i])


def test_a_count_takes_the_same_spread_out_particles_on_any_rank_count(run_case, setup):
    setup["diagnostics"] = [
        {"type": "tracks", "species": ["ions"], "count": 40},
        {"name": "all", "type": "tracks", "species": ["ions"], "count": 999},
    ]
    one, many = (load_run(run_case(setup, ranks=ranks).folder) for ranks in (1, 4))
    assert list(one.diagnostic("tracks")) == list(many.diagnostic("tracks"))
    assert np.histogram(one.dataset("tracks")["ions.z"][0], 3, (0, 0.6))[0].min() > 6
    assert many.dataset("all").sizes["ions_id"] == 180


@pytest.mark.parametrize("ranks", [1, 3])
def test_tracks_and_work_go_on_through_a_resume_in_an_open_box(run_case, setup, ranks):
    setup["grid"]["boundaries"]["x"] = "open"
    setup["time"] = {"dt": 0.5, "steps": 12}
    setup["diagnostics"] = [{"type": "tracks", "species": ["electrons"], "count": 30}, {"type": "work"}]
    whole, parts = run_case(setup), run_case(setup, {"time.steps": 7})
    run_case(setup, {}, "--resume", out=parts.folder, ranks=ranks)
    for name in ("tracks", "work"):
        got, wanted = (load_run(run.folder).diagnostic(name) for run in (parts, whole))
        assert list(got) == list(wanted)
        np.testing.assert_allclose(list(got.values()), list(wanted.values()), atol=1e-11)
    gone = np.isnan(load_run(whole.folder).dataset("tracks")["electrons.x"]).sum("electrons_id")
    assert gone[0] == 0 < gone[7] < gone[-1]
    history, work = whole.history, load_run(whole.folder).diagnostic("work")
    kinetic = history["energy_kinetic_electrons"] + history["energy_kinetic_ions"]
    gained = kinetic - kinetic[0] - history["ledger_injected"] - history["ledger_escaped"]
    assert sum(list(work.values())[2:]) == pytest.approx(gained, abs=1e-14 * kinetic[0])


@pytest.mark.parametrize(
    ("settings", "ranks"), [*STRATEGIES, ({"time.theta": 0.7, "scheme.gauss": "displace"}, 1)]
)
def test_work_is_the_gain_of_kinetic_energy(run_case, setup, settings, ranks):
    setup["diagnostics"] = [{"type": "work", "every": 4}]
    run = load_run(run_case(setup, settings, ranks=ranks).folder)
    physics = {key: value for key, value in settings.items() if not key.startswith("strategy")}
    expected = load_run(run_case(setup, physics | {"strategy.backend": "reference"}).folder)
    for species in SPECIES:
        kinetic = run.history[f"energy_kinetic_{species}"][::4]
        work = load_series(run, "work").vector(f"{species}.work")
        assert work.sum(axis=1) == pytest.approx(kinetic - kinetic[0], abs=1e-14 * kinetic[0])
        assert work == pytest.approx(load_series(expected, "work").vector(f"{species}.work"), rel=1e-8, abs=0)


def test_work_belongs_to_the_component_of_e_and_not_of_the_velocity(run_case, setup):
    setup["species"] = [{"name": "p", "charge_to_mass": 1, "particles": [[0.5, 0.5, 0.3, 0, 0, 0, 1e-12]]}]
    settings = {
        "grid.boundaries": {},
        "fields": {"E": [0, 0.01, 0], "B": [0, 0, 2]},
        "diagnostics": [{"type": "work"}],
    }
    run = load_run(run_case(setup, settings).folder)
    v = run.snapshots[-1].particles("p").velocity[0]
    assert abs(v[0]) > abs(v[1])
    assert load_series(run, "work").vector("p.work")[-1] * 1e12 == pytest.approx([0, v @ v / 2, 0], abs=1e-12)


def test_a_resume_cannot_add_work(run_case, setup):
    first = run_case(setup, {"time.steps": 5})
    added = run_case(setup, {"diagnostics": [{"type": "work"}]}, "--resume", out=first.folder, status=2)
    assert "`work` counts from step 0" in added.stderr


@pytest.mark.parametrize(("settings", "ranks"), STRATEGIES)
def test_a_histogram_about_the_local_field_in_a_region(run_case, setup, settings, ranks):
    """Between the centres next to the walls, the mesh holds a linear field exactly."""
    setup["fields"] = {"B": ["y", 0, 0.2], "B_external": [0.1, 0, "-y"]}
    setup["species"][0]["particles_per_cell"] = 100
    axes = [
        {"of": "v_parallel", "bins": 6, "range": [-0.3, 0.3]},
        {"of": "v_perpendicular", "bins": 5, "range": [0, 0.5]},
        {"of": "energy", "bins": 4, "range": [0.01, 0.2], "log": True},
    ]
    region = {"y": [0.12, 0.7], "z": [0.1, 9]}
    setup["diagnostics"] = [{"type": "histogram", "species": ["electrons"], "axes": axes, "region": region}]
    run = load_run(run_case(setup, settings | {"time.steps": 0}, ranks=ranks).folder)
    found, series = run.snapshots[0].particles("electrons"), load_series(run, "histogram")
    (_, y, z), v = found.position.T, found.velocity
    b = np.stack([y + 0.1, 0 * y, 0.2 - y], axis=1)
    b /= np.linalg.norm(b, axis=1, keepdims=True)
    values = np.stack([np.sum(v * b, axis=1), np.linalg.norm(np.cross(v, b), axis=1), found.energy], axis=1)
    edges = [np.linspace(-0.3, 0.3, 7), np.linspace(0, 0.5, 6), np.geomspace(0.01, 0.2, 5)]
    expected = np.histogramdd(values[(y > 0.12) & (y < 0.7) & (z > 0.1)], edges)[0] / len(v)
    assert expected.sum() > 0.3
    assert series["electrons"][0] == pytest.approx(expected, abs=1e-12)
    assert series.edges(2) == pytest.approx(edges[2])


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"type": "tracks", "species": ["ions"]}, "give either `ids` or `count`"),
        ({"type": "tracks", "species": ["ions"], "count": 1, "ids": [300]}, "give either `ids` or `count`"),
        ({"type": "tracks", "species": ["ions"], "ids": [300, 300]}, "ids: 300 is listed twice"),
        (
            {"type": "tracks", "species": ["ions"], "ids": [3]},
            "ids: no particle of the listed species has the id 3",
        ),
        (
            {
                "type": "histogram",
                "species": ["ions"],
                "axes": [{"of": "energy", "bins": 2, "range": [0, 1], "log": True}],
            },
            "range: must start above 0",
        ),
        (
            {
                "type": "histogram",
                "species": ["ions"],
                "axes": [{"of": "x", "bins": 2}],
                "region": {"y": [1, 2]},
            },
            "region: lies outside the box",
        ),
    ],
)
def test_a_mistake_is_refused_and_costs_no_results(run_case, setup, item, message):
    first = run_case(setup)
    before = json.dumps(first.record)
    assert (
        message in run_case(setup, {"diagnostics": [item]}, "--overwrite", out=first.folder, status=2).stderr
    )
    assert json.dumps(first.record) == before


def test_the_report_draws_them(semipic, run_case, setup):
    axes = [{"of": "x", "bins": 9}, {"of": "energy", "bins": 9, "range": [1e-3, 1], "log": True}]
    setup["diagnostics"] = [
        {"type": "tracks", "species": list(SPECIES), "count": 3},
        {"type": "work"},
        {"name": "map", "type": "histogram", "species": ["electrons"], "axes": axes},
    ]
    run = run_case(setup, {"output": {}})
    assert not semipic("report", run.folder).stderr
    page = (run.folder / "report.html").read_text()
    assert all(name in page for name in ("tracks", "work", "map"))
    assert "could not" not in page
