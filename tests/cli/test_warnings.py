"""Input that would give a misleading answer is refused or remarked on, once."""

import numpy as np
import pytest
from saved import warnings_of


@pytest.mark.parametrize("formula", ["0.2<x<0.6 ? 1 : 0", "(0.6 >= x > 0.2)*2", "x == y == z"])
def test_a_chained_comparison_is_refused_with_its_cure(run_case, small_case, formula):
    refusal = run_case(small_case, {"species.0.density": formula}, status=2).stderr
    assert "species.0.density" in refusal
    assert "1<x && x<2" in refusal


@pytest.mark.parametrize(
    "formula", ["0.2<x && x<0.6", "(0.2<x)*(x<0.6)", "x<0.2 ? 0 : x<0.6", "(x<0.2) != (x<0.6)"]
)
def test_other_comparisons_make_a_slab(run_case, small_case, formula):
    assert run_case(small_case, {"species.*.density": formula}).summary["particles"] == 420 * 2 / 5


def test_a_constant_that_nothing_follows_cannot_be_set(run_case, small_case):
    small_case["constants"] = {"mu": 16, "spare": 1, "ripple": 0.1}
    small_case["species"][0] |= {"charge_to_mass": "-mu", "density": "1 + ripple*sin(2*pi*x)"}
    assert "constants.spare" in run_case(small_case, {"constants.spare": 2}, status=2).stderr
    record = run_case(small_case).folder / "run.json"
    for settings in [{"constants.mu": 100}, {"constants": {"mu": 100, "spare": 1, "ripple": 0.1}}]:
        assert "constants.mu" in run_case(record, settings, status=2).stderr
    assert (
        run_case(record, {"constants.mu": 16, "constants.ripple": 0.2}).record["input"]["constants"]["ripple"]
        == 0.2
    )


def test_keys_without_effect_get_a_warning(run_case, small_case):
    (warning,) = warnings_of(run_case(small_case, {"smoothing.stencil": 27}))
    assert "smoothing.stencil is ignored" in warning
    first = run_case(small_case, {"output.fields_every": 4, "output.particles_every": 4})
    assert not warnings_of(first)
    fields, particles = warnings_of(run_case(small_case, {"initial_state": str(first.snapshot(4))}))
    assert "fields.B is ignored" in fields
    assert "species.electrons.thermal_speed" in particles


def test_particles_that_pass_the_speed_of_light_get_one_warning(run_case, small_case):
    (warning,) = warnings_of(run_case(small_case, {"fields.E": [1, 0, 0], "time.steps": 20}))
    assert "electrons is above the speed of light" in warning


@pytest.mark.parametrize(
    ("precision", "speed", "warns"),
    [("single-position", 1e-6, True), ("single-position", 1e-3, False), ("double", 1e-6, False)],
)
def test_a_move_too_small_for_single_positions_gets_a_warning(semipic, write_case, precision, speed, warns):
    case = {
        "grid": {"cells": [4, 1, 1], "length": [4, 1, 1]},
        "time": {"dt": 0.02, "steps": 1},
        "species": [{"name": "i", "charge_to_mass": 1, "particles": [[0.6, 0.5, 0.5, speed, 0, 0, 1e-30]]}],
        "strategy": {"precision": precision},
    }
    assert ("v dt/dx = 2e-08" in semipic("check", write_case(case)).stderr) == warns


@pytest.mark.parametrize("gyration", [0, 0.3, 2])
def test_single_velocities_have_no_energy_bias(run_case, gyration):
    dt = 10 / 1836**0.5
    case = {
        "grid": {"cells": [8, 1, 1], "length": [8 * dt, dt, dt]},
        "time": {"dt": dt, "steps": 10_000},
        "fields": {"B": [0.6 * gyration / dt / 1836, 0, 0.8 * gyration / dt / 1836]},
        "species": [
            {"name": "e", "charge_to_mass": -1836, "particles_per_cell": 8, "thermal_speed": 0.05},
            {"name": "i", "charge_to_mass": 1, "positions_from": "e", "thermal_speed": 0.05 / 1836**0.5},
        ],
        "strategy": {"backend": "cpu", "precision": "single-position-velocity"},
        "output": {"history_every": 100},
    }
    energy = run_case(case).history["energy_total"]
    assert np.abs(energy / energy[0] - 1).max() < 1e-5  # a bias of 5e-9 a step would give 5e-5


@pytest.mark.parametrize("name", ["SLURM_STEP_NUM_TASKS", "PMI_SIZE"])
def test_processes_that_mpi_does_not_join_are_refused(run_case, small_case, name):
    refused = run_case(small_case, env={name: "4"}, status=3)
    assert "started 4 processes" in refused.stderr
    assert not refused.folder.exists()
