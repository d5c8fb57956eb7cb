"""Four small plasmas against linear theory. The bounds come from an independent implementation."""

from pathlib import Path

import numpy as np
import pytest

from semipic import fits, load_run
from semipic.reproduce.physics.whistler import peak_offsets, probed_waves
from semipic.series import load_series
from semipic.theory import ParallelWaves


@pytest.fixture
def simulate(run_case):
    def run(name):
        result = load_run(run_case(Path(__file__).parent / "small_physics" / f"{name}.json").folder)
        assert result.summary["energy_error"] < 1e-13
        return result

    return run


def test_two_stream_grows_at_the_cold_rate_and_saturates(simulate):
    run = simulate("two_stream")
    probe = load_series(run, "modes")
    assert fits.growth_rate(probe.time, probe["E.x"][:, 0], 10, 25) == pytest.approx(0.3534, rel=0.005)
    share = run.history["energy_electric"] / run.history["energy_total"]
    assert share.max() == pytest.approx(0.366, abs=0.01)


def test_a_seeded_cold_drift_shows_no_finite_grid_instability(simulate):
    run = simulate("finite_grid")
    electric = run.history["energy_electric"] / run.history["energy_kinetic_electrons"]
    assert 0 < electric.max() < 1e-13
    assert np.sqrt(load_series(run, "temperature").vector("electrons.temperature").max()) < 1e-6


def test_weibel_grows_at_the_kinetic_rate(simulate):
    probe = load_series(simulate("weibel"), "modes")
    assert fits.growth_rate(probe.time, probe["B.z"][:, 0], 60, 160) == pytest.approx(0.03071, rel=0.03)


def test_whistlers_lie_just_above_the_cold_dispersion_relation(simulate):
    offsets = peak_offsets(probed_waves(simulate("whistler"), wpe=1), ParallelWaves(0.4743, 1000))
    assert len(offsets) == 10
    assert 0.005 <= np.median(offsets) <= 0.033
