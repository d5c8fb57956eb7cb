"""The openPMD files, as the validator and the viewer see them, and runs that start from them."""

import subprocess
import sys

import h5py
import numpy as np
import pytest
from saved import assert_same_state, state_of

EVERYTHING = {"output.fields_every": 2, "output.particles_every": 2}
WALLS = {"grid.boundaries": {"x": ["pec", "pmc"], "z": "pmc"}}


def assert_valid(path):
    pytest.importorskip("openpmd_validator")
    validator = [sys.executable, "-c", "from openpmd_validator.check_h5 import main; main()"]
    checked = subprocess.run([*validator, "-i", path, "--EDPIC"], capture_output=True, text=True, check=False)
    assert "0 Errors and 0 Warnings" in checked.stdout, checked.stdout + checked.stderr


def viewer_of(run):
    return pytest.importorskip("openpmd_viewer").OpenPMDTimeSeries(
        str(run.folder / "openpmd"), backend="h5py"
    )


def units_of(path):
    """The SI length, time and reference density."""
    with h5py.File(path) as file:
        (step,) = file["data"].values()
        time = step.attrs["timeUnitSI"]
        return 299792458 * time, time, file.attrs["referenceDensity"]


@pytest.mark.parametrize(
    "settings",
    [
        {**EVERYTHING, **WALLS, "smoothing.passes": 1, "shape": "tsc", "scheme.gauss": "displace"},
        {"output.fields_every": 2},
        {"output.particles_every": 2},
        {**EVERYTHING, "species": []},
        {**EVERYTHING, "species.1.density": 0},
    ],
    ids=["walls", "fields", "particles", "no species", "an empty species"],
)
def test_snapshots_are_valid_and_open_in_the_viewer(run_case, small_case, settings):
    run = run_case(small_case, settings)
    assert_valid(run.snapshot(2))
    viewer = viewer_of(run)
    assert list(viewer.iterations) == [0, 2, 4]
    counts = [len(viewer.get_particle(["x"], name, iteration=4)[0]) for name in viewer.avail_species or []]
    assert sum(counts) == (run.summary["particles"] if "output.particles_every" in settings else 0)


@pytest.mark.parametrize("shape", ["cic", "tsc"])
def test_the_viewer_returns_the_coordinates_of_the_input(run_case, shape):
    ramp = "x + 10*y + 100*z"
    marked = [1.95, 0.3, 2.9, 0.1, -0.2, 0.05, -1e-3]
    run = run_case(
        {
            "grid": {"cells": [4, 3, 2], "length": [2.0, 2.1, 3.0]},
            "time": {"dt": 0.1, "steps": 0},
            "shape": shape,
            "fields": {"E": [0, ramp, 0], "B": [0, 0, ramp]},
            "species": [{"name": "marked", "charge_to_mass": -4, "particles": [marked]}],
        },
        EVERYTHING,
    )
    viewer = viewer_of(run)
    length, time, _ = units_of(run.snapshot(0))
    tesla = 1.67262192369e-27 / (1.602176634e-19 * time)
    for field, component, unit in [("E", "y", tesla * length / time), ("B", "z", tesla)]:
        values, info = viewer.get_field(field, component, iteration=0)
        x, y, z = np.meshgrid(info.x / length, info.y / length, info.z / length, indexing="ij")
        np.testing.assert_allclose(values / unit, x + 10 * y + 100 * z, atol=1e-9)

    found = np.ravel(viewer.get_particle(["x", "y", "z", "ux", "uy", "uz"], "marked", iteration=0))
    np.testing.assert_allclose(found[:3] / length, np.add(marked[:3], 0.05 * np.array(marked[3:6])))
    np.testing.assert_allclose(found[3:], marked[3:6])
    with h5py.File(run.snapshot(0)) as file:
        species = file["data/0/particles/marked"]
        assert species.attrs["chargeToMass"] == -4
        assert species.attrs["macroChargePerWeighting"] * species["weighting"][0] == pytest.approx(-1e-3)


@pytest.mark.parametrize("per_cell", [8, 64])
def test_the_viewer_returns_the_density_drift_and_temperature(run_case, small_case, per_cell):
    small_case["species"][0].update(particles_per_cell=per_cell, density=0.5, drift=[0.1, 0, 0])
    run = run_case(small_case, {**EVERYTHING, "time.steps": 0, "output.reference_density": 1e18})
    viewer = viewer_of(run)
    length, _, density = units_of(run.snapshot(0))
    weight, ux, mass = viewer.get_particle(["w", "ux", "mass"], "electrons", iteration=0)
    four_sigma = 4 * 0.2 / np.sqrt(len(ux))
    assert weight.sum() / (0.54 * length**3) == pytest.approx(0.5 * density) == pytest.approx(0.5e18)
    assert ux.mean() == pytest.approx(0.1, abs=four_sigma)
    assert ux.std() == pytest.approx(0.2, abs=four_sigma)

    def mean_of(*name):
        return viewer.get_field(*name, iteration=0)[0].mean()

    charge, speed = -0.5 * density * 1.602176634e-19, 299792458
    assert mean_of("rho_electrons") == pytest.approx(charge)
    assert mean_of("J_electrons", "x") == pytest.approx(charge * speed * ux.mean())
    # Each node's own flow takes a little of the spread.
    assert mean_of("Pxx_electrons") == pytest.approx(0.5 * density * mass[0] * ux.var() * speed**2, rel=0.1)


def test_strides_and_subsets_pick_from_the_whole_snapshot_on_any_rank_count(run_case, small_case):
    whole = run_case(small_case, {**EVERYTHING, **WALLS})
    settings = {**EVERYTHING, **WALLS, "output.field_stride": [2, 3, 1], "output.particle_stride": 4}
    thinned = run_case(small_case, settings)
    full, part = state_of(whole.snapshot(4)), state_of(thinned.snapshot(4))
    assert (full["meshes/E/x"].shape, full["meshes/B/x"].shape) == ((6, 4, 4), (5, 4, 3))
    for name in ["meshes/E/y", "meshes/B/z", "meshes/rho_ions"]:
        np.testing.assert_array_equal(part[name], full[name][::2, ::3])
    ids = part["particles/electrons/id"]
    assert 30 < len(ids) < 90
    np.testing.assert_array_equal(ids, state_of(thinned.snapshot(0))["particles/electrons/id"])
    kept = np.isin(full["particles/electrons/id"], ids)
    name = "particles/electrons/momentum/x"
    np.testing.assert_array_equal(part[name], full[name][kept])

    shared = run_case(small_case, {**settings, "parallel.ranks": [2, 2, 1]}, ranks=4)
    assert_same_state(thinned.snapshot(4), shared.snapshot(4), 1e-11)


def test_writing_behind_the_step_changes_nothing(run_case, small_case):
    behind = run_case(small_case, EVERYTHING)
    waiting = run_case(small_case, {**EVERYTHING, "parallel.overlap": False})
    assert_same_state(behind.snapshot(2), waiting.snapshot(2))


def starting_from(case, path):
    species = [{key: entry[key] for key in ["name", "charge_to_mass"]} for entry in case["species"]]
    return {**case, "fields": {}, "species": species, "initial_state": str(path)}


@pytest.mark.parametrize(("shape", "ranks"), [("cic", 1), ("tsc", 2)])
def test_a_run_goes_on_from_its_own_snapshot(run_case, small_case, shape, ranks):
    settings = {**EVERYTHING, **WALLS, "shape": shape}
    first = run_case(small_case, {**settings, "output.reference_density": 1e20})
    second = run_case(
        starting_from(small_case, first.snapshot(2)), {**settings, "time.steps": 2}, ranks=ranks
    )
    expected, found = state_of(first.snapshot(4)), state_of(second.snapshot(2))
    for name in ["meshes/E/x", "meshes/B/y", "particles/ions/position/z", "particles/electrons/momentum/x"]:
        np.testing.assert_allclose(found[name], expected[name], rtol=0, atol=1e-13)


def test_ids_beyond_32_bits_survive_loading_and_a_restart(run_case, small_case):
    source = run_case(small_case, EVERYTHING).snapshot(0)
    ids = np.arange(180, dtype=np.uint64) + np.uint64(2**32 - 5)
    with h5py.File(source, "r+") as file:
        file["data/0/particles/ions/id"][...] = ids
    case = starting_from(small_case, source)
    run = run_case(case, {"time.steps": 2, "output.checkpoint_every": 2})
    run_case(case, EVERYTHING, "--resume", out=run.folder)
    np.testing.assert_array_equal(state_of(run.snapshot(4))["particles/ions/id"], ids)


def test_a_resumed_run_no_longer_needs_its_initial_state(run_case, small_case):
    source = run_case(small_case, EVERYTHING).snapshot(2)
    case = starting_from(small_case, source)
    run = run_case(case, {"output.checkpoint_every": 4})
    source.unlink()
    assert run_case(case, {"time.steps": 6}, "--resume", out=run.folder).summary["particles"] == 420


def write_foreign_file(path, length, time):
    """Two dimensions as [y][x], in SI with a shifted origin, momenta of whole macro-particles and no ids."""
    proton, charge, speed = 1.67262192369e-27, 1.602176634e-19, length / time

    def component(parent, name, values, **attributes):
        parent.create_dataset(name, data=values).attrs.update(unitSI=1.0, **attributes)

    with h5py.File(path, "w") as file:
        file.attrs.update(openPMD="1.1.0", meshesPath="fields/", particlesPath="particles/")
        step = file.create_group("data/700")
        step.attrs["timeUnitSI"] = 1.0
        for name, place in [("E", 0.0), ("B", 0.5)]:
            mesh = step.create_group(f"fields/{name}")
            mesh.attrs.update(geometry="cartesian", dataOrder="C", axisLabels=["y", "x"], gridUnitSI=length)
            mesh.attrs.update(gridSpacing=[1.0, 0.5], gridGlobalOffset=[0.0, -1.0])
            for axis in "xyz":
                values = np.arange(12.0).reshape(3, 4) * (name + axis == "Bz") * proton / (charge * time)
                component(mesh, axis, values, position=[place, place])
        ions = step.create_group("particles/ions")
        component(ions, "weighting", [1e20, 2e20])
        for name, values in {"x": [-0.5, 0.25], "y": [1.0, 2.0]}.items():
            component(ions, f"position/{name}", np.multiply(values, length))
        component(ions, "momentum/x", np.array([1e20 * 0.1, 2e20 * -0.2]) * proton * speed)
        ions["position"].attrs["timeOffset"] = 0.0
        ions["momentum"].attrs.update(timeOffset=0.0, macroWeighted=1, weightingPower=1.0)


def test_another_programs_file_is_converted(run_case, small_case, tmp_path):
    length, time, _ = units_of(run_case(small_case, EVERYTHING).snapshot(0))
    write_foreign_file(tmp_path / "foreign.h5", length, time)
    case = {
        "grid": {"cells": [4, 3, 1], "length": [2, 3, 1]},
        "time": {"dt": 0.1, "steps": 0},
        "species": [{"name": "ions", "charge_to_mass": 1}],
        "initial_state": "foreign.h5",
    }
    state = state_of(run_case(case, EVERYTHING).snapshot(0))
    np.testing.assert_allclose(state["meshes/B/z"][:, :, 0], np.arange(12.0).reshape(3, 4).T)
    np.testing.assert_allclose(state["particles/ions/momentum/x"], [0.1, -0.2])
    np.testing.assert_allclose(state["particles/ions/position/x"], [0.505, 1.24])
    np.testing.assert_allclose(state["particles/ions/weighting"], [1e20, 2e20])


def test_a_file_that_does_not_fit_is_refused_by_run_and_check(semipic, run_case, write_case, small_case):
    source = run_case(small_case, EVERYTHING)
    subset = run_case(small_case, {**EVERYTHING, "output.particle_stride": 2})
    case = starting_from(small_case, source.snapshot(2))
    for settings, cause in [
        ({"grid.length.0": 2}, "spaces E"),
        (WALLS, "points of E"),
        ({"species.1.name": "protons"}, "no species protons"),
        ({"species.1.charge_to_mass": -1}, "other sign"),
        ({"initial_state": str(subset.snapshot(2))}, "particle_stride"),
        ({"initial_state": str(source.folder / "run.json")}, "cannot read"),
    ]:
        assert cause in run_case(case, settings, status=2).stderr
    assert "spaces E" in semipic("check", write_case(case), "--set", "grid.length.0=2", status=2).stderr


def test_a_snapshot_of_format_1_still_starts_a_run(root, run_case):
    data = root / "tests/cli/format_1"
    start = data / "data_00000002.h5"
    run = run_case(data / "case.json", {**EVERYTHING, "initial_state": str(start), "time.steps": 0})
    assert_same_state(start, run.snapshot(0), 1e-13)
