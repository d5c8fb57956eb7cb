"""`--set` on a case with every default spelt out, and on the input that a run recorded."""

import json

import numpy as np
import pytest


@pytest.fixture
def recorded(run_case, small_case):
    """A run that left everything to `auto` but the backend."""
    return run_case(small_case, {"time.steps": 1})


def test_stencil_27_takes_the_default_alpha_and_no_other(run_case, small_case):
    small_case["smoothing"] = {"stencil": 27, "passes": 1}
    spelt_out = run_case(small_case, {"smoothing.alpha": 0.5})
    assert spelt_out.record["input"] == run_case(small_case).record["input"]
    assert "smoothing.alpha" in run_case(small_case, {"smoothing.alpha": 0.4}, status=2).stderr


def test_one_component_of_a_default_vector_can_be_set(run_case, small_case):
    settings = {"fields.B_external.2": 0.5, "species.*.drift.0": 0.1, "species.ions.thermal_speed.1": 0.01}
    resolved = run_case(small_case, settings).record["input"]
    assert resolved["fields"]["B_external"] == [0, 0, 0.5]
    assert [species["drift"] for species in resolved["species"]] == [[0.1, 0, 0]] * 2
    assert resolved["species"][1]["thermal_speed"] == [0.05, 0.01, 0.05]


def test_a_misspelt_constant_is_refused_and_a_new_one_in_use_is_not(run_case, small_case):
    small_case["constants"] = {"step": 0.1}
    small_case["time"]["dt"] = "step"
    assert 'did you mean "step"' in run_case(small_case, {"constants.ste": 0.2}, status=2).stderr
    run = run_case(small_case, {"constants.parts": 2, "time.dt": "step/parts"})
    assert run.record["input"]["time"]["dt"] == 0.05


@pytest.mark.parametrize(
    "settings",
    [
        {"strategy.backend": "reference"},
        {"strategy.sort": "none"},
        {"strategy.precision": "single-particles-moments-fields"},
    ],
)
def test_auto_chooses_again_when_a_recorded_strategy_is_changed(run_case, small_case, recorded, settings):
    again = run_case(recorded.record["input"], settings)
    assert again.record["input"] == run_case(small_case, {"time.steps": 1, **settings}).record["input"]


def test_what_was_named_or_edited_in_a_recorded_input_is_kept(run_case, recorded):
    case = recorded.record["input"]
    named = {"strategy.deposit": case["strategy"]["deposit"], "strategy.sort": "none"}
    assert "sort=none" in run_case(case, named, status=3).stderr
    case["strategy"]["sort"] = "none"
    assert "sort=none" in run_case(case, {"solver.restart": 20}, status=3).stderr


def test_a_record_stands_for_its_input(run_case, recorded):
    again = run_case(recorded.folder / "run.json")
    assert again.record["input"] == recorded.record["input"]
    np.testing.assert_array_equal(again.history["energy_total"], recorded.history["energy_total"])


def test_a_matrix_on_a_record_starts_the_ranks_of_each_split(semipic, write_case, recorded, tmp_path):
    axes = {"parallel.ranks": [[1, 1, 1], [1, 2, 1]], "strategy.sort": ["none"]}
    matrix = write_case({"case": str(recorded.folder / "run.json"), "axes": axes, "reference": False})
    semipic("matrix", matrix, "--out", tmp_path / "matrix")
    rows = json.loads((tmp_path / "matrix/results.json").read_text())["rows"]
    assert [(row["status"], row["ranks"]) for row in rows] == [("ok", 1), ("ok", 2)]


def test_the_reference_neither_records_nor_accepts_a_preconditioner(run_case, small_case):
    small_case["grid"]["cells"] = [9, 2, 1]
    assert run_case(small_case).record["input"]["solver"]["preconditioner"] == "chebyshev"
    small_case["strategy"]["backend"] = "reference"
    assert run_case(small_case).record["input"]["solver"]["preconditioner"] == "none"
    assert "preconditioner" in run_case(small_case, {"solver.preconditioner": "chebyshev"}, status=3).stderr
