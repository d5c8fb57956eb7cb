"""The scheme for flows: it keeps them, on any rank count and through checkpoints.

SEMIPIC_TEST_BACKEND=cuda or hip tests that backend.
"""

import os

import numpy as np
import pytest
from plasmas import NOISY_FLOW, RESOLVED_FLOW, WIND
from saved import assert_same_state

from semipic.run import load_run

BACKEND = os.environ.get("SEMIPIC_TEST_BACKEND", "cpu")
SCHEME = {"magnetic_field": "centred", "gauss": "displace"}
FILTER = {"stencil": 27, "passes": 2}


def kept(run_case, case, settings):
    """The ions' last drift and temperature, over their first."""
    settings = {
        "diagnostics": [{"type": "temperature", "every": 100}],
        "strategy.backend": BACKEND,
        **settings,
    }
    run = run_case(case, settings)
    assert run.summary["energy_error"] < 1e-13
    table = load_run(run.folder).diagnostic("temperature")
    drift, temperature = table["i.drift.x"], sum(table[f"i.temperature.{axis}"] for axis in "xyz")
    return drift[-1] / drift[0], temperature[-1] / temperature[0]


@pytest.mark.parametrize("case", [WIND, RESOLVED_FLOW, NOISY_FLOW], ids=["wind", "resolved", "noisy"])
def test_a_uniform_flow_keeps_flowing(run_case, case):
    drift, temperature = kept(run_case, case, {"scheme": SCHEME, "smoothing": FILTER})
    assert drift == pytest.approx(1, abs=0.01)
    assert case is NOISY_FLOW or temperature == pytest.approx(1, abs=0.05)


def test_the_papers_scheme_is_the_default_and_stops_the_wind(run_case):
    assert kept(run_case, WIND, {"smoothing": FILTER})[0] < 0.5


@pytest.fixture
def case(small_case):
    """Between walls, and with a net charge, so that there is a background."""
    small_case["grid"] = {"cells": [7, 5, 9], "length": [0.7, 0.6, 1.3], "boundaries": {"z": ["pmc", "pec"]}}
    small_case["species"][1]["density"] = 0.8
    small_case["time"]["steps"] = 8
    small_case["strategy"]["backend"] = BACKEND
    output = {"fields_every": 8, "particles_every": 8, "checkpoint_every": 100, "moments": False}
    return {
        **small_case,
        "scheme": {**SCHEME, "magnetic_field": "filtered"},
        "smoothing": FILTER,
        "output": output,
    }


@pytest.mark.parametrize(
    ("shape", "sort", "ranks"), [("cic", "packed", 4), ("tsc", "partial", 3), ("tsc", "incremental", 2)]
)
def test_many_ranks_give_the_answer_of_the_reference(run_case, case, shape, sort, ranks):
    expected = run_case(case, {"shape": shape, "strategy.backend": "reference"})
    found = run_case(case, {"shape": shape, "strategy.sort": sort}, ranks=ranks)
    assert_same_state(expected.snapshot(8), found.snapshot(8), 1e-10)


@pytest.mark.parametrize("strategy", [{"backend": BACKEND, "repeatable": True}, {"backend": "reference"}])
def test_a_resumed_run_gives_the_same_bits(run_case, case, strategy):
    case["strategy"] = strategy
    unbroken = run_case(case, env={"OMP_NUM_THREADS": "2"})
    broken = run_case(case, {"time.steps": 1})
    for steps in (4, 8):
        run_case(case, {"time.steps": steps}, "--resume", out=broken.folder)
    assert_same_state(unbroken.snapshot(8), broken.snapshot(8))


def test_a_run_goes_on_with_other_ranks_and_backends(run_case, case):
    unbroken = run_case(case)
    broken = run_case(case, {"time.steps": 2, "output.writers": 2}, ranks=2)
    run_case(case, {"time.steps": 4, "strategy.backend": "reference"}, "--resume", out=broken.folder)
    run_case(case, {}, "--resume", out=broken.folder, ranks=3)
    assert_same_state(unbroken.snapshot(8), broken.snapshot(8), 1e-10)


def test_a_resumed_run_keeps_its_scheme(run_case, case):
    first = run_case(case, {"time.steps": 2})
    refused = run_case(case, {"scheme.gauss": "off"}, "--resume", out=first.folder, status=2)
    assert "scheme.gauss" in refused.stderr


def test_displacing_needs_electrons(run_case, case):
    refused = run_case(case, {"species.electrons.charge_to_mass": 16}, status=2)
    assert "scheme.gauss" in refused.stderr


def test_displacing_lowers_the_gauss_residual(run_case, case):
    case["grid"] = {"cells": [12, 12, 1], "length": [1.5, 1.5, 1]}
    case["species"][1] = {"name": "ions", "charge_to_mass": 1, "positions_from": "electrons"}
    case["species"][0] |= {"particles_per_cell": 32, "thermal_speed": 0.05}
    case["time"] = {"dt": 0.25, "steps": 300}
    residual = {
        gauss: np.mean(run_case(case, {"scheme.gauss": gauss, "output": {}}).history["gauss_residual"][200:])
        for gauss in ("off", "displace")
    }
    assert residual["displace"] < 0.7 * residual["off"]


def test_the_map_shows_that_only_the_filtered_field_holds_an_oblique_wind(semipic, tmp_path):
    short = ["time.steps=400", f"strategy.backend={BACKEND}"]
    semipic("reproduce", "flow", "--out", tmp_path, *(f"--set={setting}" for setting in short), timeout=300)
    page = (tmp_path / "results.md").read_text()
    (row,) = (line for line in page.splitlines() if line.startswith("| 2D |"))
    assert ["**" in cell for cell in row.split("|")[2:-1]] == [False, False, True, True]
    assert (tmp_path / "flow_map.png").exists()
