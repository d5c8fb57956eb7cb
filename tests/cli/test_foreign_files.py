"""Starting from openPMD files that WarpX and openPMD-api wrote. They are in foreign/."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from saved import assert_same_state, state_of, warnings_of

FILES = Path(__file__).parent / "foreign"
ELECTRONS = {"name": "e", "charge_to_mass": -25}


def case_of(file, cells, length, species):
    return {
        "grid": {"cells": cells, "length": length},
        "time": {"dt": 0.02, "steps": 0},
        "initial_state": str(file),
        "species": species,
        "output": {"fields_every": 1, "particles_every": 1},
    }


@pytest.fixture
def warpx():
    return case_of(
        FILES / "warpx_3d.h5", [8, 4, 4], [0.8, 0.4, 0.4], [ELECTRONS, {"name": "i", "charge_to_mass": 1}]
    )


@pytest.fixture
def api(tmp_path):
    """Its file is a copy, which a test may edit."""
    return case_of(shutil.copy(FILES / "api_good.h5", tmp_path), [4, 3, 2], [2, 0.75, 0.25], [ELECTRONS])


@pytest.mark.parametrize("ranks", [1, 2])
def test_fields_on_cell_centres_are_interpolated_with_a_note(run_case, warpx, ranks):
    run = run_case(warpx, ranks=ranks)
    assert sum("E otherwise than semipic" in line for line in warnings_of(run)) == 1
    with h5py.File(warpx["initial_state"]) as source, h5py.File(run.snapshot(0)) as file:
        expected = source["data/2/fields/E/y"][...].T
        for axis in range(3):
            expected = (expected + np.roll(expected, 1, axis)) / 2
        found = file["data/0/meshes/E/y"]
        np.testing.assert_allclose(found[...] * found.attrs["unitSI"], expected, rtol=0, atol=1e-12)


def test_a_weighting_per_metre_gives_the_density(run_case, warpx):
    settings = {"initial_state": str(FILES / "warpx_2d_E_on_nodes.h5"), "grid.cells.1": 1}
    for depth in [0.1, 7]:
        state = state_of(run_case(warpx, {**settings, "grid.length.1": depth}).snapshot(0))
        assert 4 * np.pi * state["meshes/rho_i"].mean() == pytest.approx(1)


def test_fields_or_particles_can_be_taken_alone(run_case, api):
    both = state_of(run_case(api).snapshot(0))
    state = state_of(run_case(api, {"initial_state.fields": False, "fields.B": [0, 0, 3]}).snapshot(0))
    assert (state["meshes/B/z"] == 3).all()
    np.testing.assert_array_equal(state["particles/e/position/x"], both["particles/e/position/x"])
    state = state_of(
        run_case(api, {"initial_state.particles": False, "species.e.particles_per_cell": 2}).snapshot(0)
    )
    assert len(state["particles/e/id"]) == 48
    np.testing.assert_array_equal(state["meshes/B/z"], both["meshes/B/z"])


def test_one_step_of_several_is_chosen_by_number(run_case, api):
    first = state_of(run_case(api).snapshot(0))["meshes/B/z"]
    with h5py.File(api["initial_state"], "r+") as file:
        file.copy("data/7", "data/10")
        file["data/10/meshes/B/z"][...] *= 2
    assert "initial_state.step" in run_case(api, status=2).stderr
    assert "no step 8" in run_case(api, {"initial_state.step": 8}, status=2).stderr
    np.testing.assert_allclose(
        state_of(run_case(api, {"initial_state.step": 10}).snapshot(0))["meshes/B/z"], 2 * first
    )


@pytest.mark.parametrize("name", ["api_v2.h5", "api_variable_based.h5"])
def test_other_encodings_give_the_same_state(run_case, api, name):
    run = run_case(api, {"initial_state": str(FILES / name)})
    assert_same_state(run_case(api).snapshot(0), run.snapshot(0), 1e-14)


def lighten(species):
    species["mass"].attrs["value"] /= 73


def hasten(species):
    species["momentum/x"][3] *= 1000


def drop_z(species):
    del species["momentum/z"]


@pytest.mark.parametrize(
    ("edit", "words"),
    [(lighten, "charge_to_mass of -1825"), (hasten, "not relativistic"), (drop_z, "no momentum/z")],
)
def test_what_the_run_cannot_honour_is_said_by_run_and_check(semipic, run_case, write_case, api, edit, words):
    assert words not in run_case(api).stderr
    with h5py.File(api["initial_state"], "r+") as file:
        edit(file["data/7/particles/e"])
    assert words in run_case(api).stderr
    assert words in semipic("check", write_case(api)).stderr


@pytest.mark.parametrize("name", ["meshes/E/y", "particles/e/position/z", "particles/e/weighting"])
def test_check_refuses_a_nan_as_run_does(semipic, run_case, write_case, api, name):
    with h5py.File(api["initial_state"], "r+") as file:
        file["data/7"][name][-1] = np.nan
    refusal = semipic("check", write_case(api), status=2).stderr.splitlines()[-1]
    assert refusal == run_case(api, status=2).stderr.splitlines()[-1]
