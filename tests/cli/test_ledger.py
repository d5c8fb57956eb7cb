"""Walls that absorb a species, and the ledger that accounts for what they take."""

import h5py
import numpy as np
import pytest

from semipic import load_run

ACCOUNTS = ["injected", "escaped", "poynting", "antenna", "layer", "theta"]


@pytest.fixture
def case(small_case):
    small_case["grid"]["boundaries"] = {"x": ["pec", "pmc"]}
    small_case["time"]["steps"] = 30
    small_case["species"][0] |= {"at_walls": "absorb", "particles_per_cell": 12}
    return small_case


def test_a_closed_run_has_no_ledger(run_case, case):
    for settings in ({"species.0.at_walls": "reflect"}, {"grid.boundaries.x": "periodic"}):
        run = run_case(case, settings)
        assert list(run.history)[-1] == "residual"
        assert "ledger" not in run.summary


@pytest.mark.parametrize("theta", [0.5, 0.6])
def test_the_ledger_closes_and_is_that_of_the_reference(run_case, case, theta):
    case["time"]["theta"] = theta
    expected = run_case(case, {"strategy.backend": "reference"})
    for run in (expected, run_case(case), run_case(case, ranks=3)):
        history = run.history
        assert list(history)[-6:] == [f"ledger_{name}" for name in ACCOUNTS]
        energy = history["energy_total"]
        booked = sum(history[f"ledger_{name}"] for name in ACCOUNTS)
        assert booked[-1] < -0.1 * energy[0]
        assert np.abs(energy - energy[0] - booked).max() < 1e-13 * energy[0]
        assert np.abs(load_run(run.folder).energy_change).max() < 1e-13
        assert run.summary["energy_error"] < 1e-13
        assert (history["ledger_theta"][-1] < 0) == (theta > 0.5)
        assert np.array_equal(history["particles"], expected.history["particles"])
        assert history["ledger_escaped"] == pytest.approx(
            expected.history["ledger_escaped"], rel=1e-10, abs=0
        )
        assert run.summary["particles"] == history["particles"][0] + run.summary["ledger"]["particles"]


@pytest.mark.parametrize(("backend", "ranks"), [("cpu", 1), ("cpu", 2), ("reference", 1)])
def test_the_ledger_goes_through_a_checkpoint_bit_for_bit(run_case, case, backend, ranks):
    case |= {"strategy": {"backend": backend}, "output": {"checkpoint_every": 10}}
    whole = run_case(case, ranks=ranks)
    parts = run_case(case, {"time.steps": 10}, ranks=ranks)
    run_case(case, {}, "--resume", out=parts.folder, ranks=ranks)
    assert (parts.folder / "history.csv").read_text() == (whole.folder / "history.csv").read_text()


def test_a_box_may_lose_every_particle(run_case, case):
    case["species"] = [{**case["species"][0], "thermal_speed": 0, "drift": [0.5, 0, 0], "density": 1e-6}]
    case["output"] = {"checkpoint_every": 30, "particles_every": 30, "fields_every": 30}
    for sort in ("none", "full", "incremental"):
        run = run_case(case, {"strategy.sort": sort})
        assert run.summary["particles"] == 0
        assert run.summary["energy_error"] < 1e-13
        with h5py.File(run.snapshot(30)) as file:
            assert list(file["data/30/meshes"].attrs["particleBoundary"][:3]) == [b"absorbing"] * 2 + [
                b"periodic"
            ]


def test_an_absorbed_species_past_the_limit_is_refused_by_name(semipic, write_case, case):
    case["species"] = [{**case["species"][1], "name": f"s{index}"} for index in range(64)] + case["species"][
        :1
    ]
    assert "list electrons earlier" in semipic("check", write_case(case), status=3).stderr
