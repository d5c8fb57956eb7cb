"""Kappa distributions and `velocity` formulas, as they are loaded and as open faces let them in."""

import json
import os

import numpy as np
import pytest
from scipy import stats

from semipic import load_run

BACKEND = os.environ.get("SEMIPIC_TEST_BACKEND", "cpu")
RING = ["0.1*cos(2*pi*u1)", "0.1*sin(2*pi*u1)", "0.02*n1"]


def case(steps=0, **species):
    return {
        "grid": {"cells": [4, 3, 1], "length": [4, 3, 1]},
        "time": {"dt": 3, "steps": steps},
        "species": [
            {"name": "e", "charge_to_mass": -1, "particles_per_cell": 5000, "density": 1e-12, **species}
        ],
        "strategy": {"backend": BACKEND},
        "output": {"particles_every": max(steps, 1)},
    }


def particles(run):
    return load_run(run.folder).snapshots[-1].particles("e")


def kappa_marginal(kappa, spread):
    return stats.t(2 * kappa - 1, scale=spread * np.sqrt((kappa - 1.5) / (kappa - 0.5)))


@pytest.mark.parametrize("kappa", [1.6, 3, 50])
def test_kappa_has_its_tails_and_the_variance_of_the_thermal_speed(run_case, kappa):
    spread = np.array([0.01, 0.02, 0.03])
    v = particles(run_case(case(kappa=kappa, thermal_speed=list(spread), drift=[0.1, 0, 0]))).velocity - [
        0.1,
        0,
        0,
    ]
    for axis in range(3):
        assert kappa_marginal(kappa, spread[axis]).std() == pytest.approx(spread[axis])
        assert stats.kstest(v[:, axis], kappa_marginal(kappa, spread[axis]).cdf).pvalue > 1e-3
    # The three components share one temperature, which three separate draws would not.
    squares = np.sum((v / spread) ** 2, axis=1) / 3 * (kappa - 0.5) / (kappa - 1.5)
    assert stats.kstest(squares, stats.f(3, 2 * kappa - 1).cdf).pvalue > 1e-3


def test_formulas_add_to_the_drift_and_share_their_draws(run_case):
    run = run_case(case(velocity=[*RING[:2], "0.01*x"], drift=[0.2, 0, 0]), {"time.dt": 1e-9})
    found = particles(run)
    v = found.velocity - [0.2, 0, 0]
    assert np.hypot(v[:, 0], v[:, 1]) == pytest.approx(0.1)
    assert stats.kstest(np.arctan2(v[:, 1], v[:, 0]), stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 1e-3
    assert v[:, 2] == pytest.approx(0.01 * found.position[:, 0], abs=1e-9)
    assert "speed of light" not in run.stderr


def test_the_eight_draws_are_independent_of_each_other_and_of_the_rest(run_case):
    sets = (["u1", "u2", "u3"], ["u4", "n1", "n2"], ["n3", "n4", 0], [0, 0, 0])
    runs = [
        particles(run_case(case(velocity=v, thermal_speed=int(not v[0])), {"time.dt": 1e-9})) for v in sets
    ]
    draws = np.hstack([one.velocity for one in runs] + [runs[0].position])
    for column in range(8):
        assert stats.kstest(draws[:, column], "uniform" if column < 4 else "norm").pvalue > 1e-3
    draws = np.delete(draws, 8, axis=1)
    for values in (draws, np.abs(draws - draws.mean(axis=0))):
        assert np.abs(np.corrcoef(values.T) - np.eye(14)).max() < 0.02


@pytest.mark.parametrize("loading", ["random", "quiet"])
def test_the_particles_are_the_same_on_any_rank_count_and_other_with_another_seed(run_case, loading):
    setup = case(
        kappa=3, thermal_speed=0.01, velocity=RING, particles_per_cell=16, loading=loading, density="x > 1.3"
    )
    one, many = particles(run_case(setup)), particles(run_case(setup, ranks=3))
    assert np.array_equal(one.velocity, many.velocity)
    assert np.array_equal(one.position, many.position)
    assert not np.isin(particles(run_case(setup, {"seed": 2})).velocity, one.velocity).any()


@pytest.mark.parametrize(
    ("species", "relativistic"),
    [
        ({"kappa": 2.5, "thermal_speed": 0.1, "drift": [0.05, 0, 0]}, False),
        ({"velocity": RING, "thermal_speed": 0.02, "drift": [-0.03, 0.02, 0]}, False),
        ({"kappa": 4, "thermal_speed": [0.5, 1, 0.2], "drift": [0.3, 0, 0]}, True),
    ],
)
def test_open_faces_keep_up_the_distribution(run_case, species, relativistic):
    settings = {"grid.boundaries": {"x": "open", "y": "open"}, "scheme.relativistic": relativistic}
    start = particles(run_case(case(**species), settings | {"seed": 9}))
    end = particles(run_case(case(20 if relativistic else 80, **species), settings))
    assert np.mean(end.id < 60000) < 0.02
    assert end.charge.sum() == pytest.approx(start.charge.sum(), rel=0.015)
    for axis in range(3):
        assert stats.ks_2samp(start.momentum[:, axis], end.momentum[:, axis]).pvalue > 1e-3


def test_the_trials_of_a_face_are_those_of_the_reference_on_any_rank_count_and_after_a_resume(run_case):
    setup = case(8, kappa=2, thermal_speed=0.1, velocity=[*RING[:2], "0.1*y*u2"], particles_per_cell=20)
    settings = {"grid.boundaries.x": "open", "output.checkpoint_every": 3}
    wanted = particles(run_case(setup, settings | {"strategy.backend": "reference"}))
    parts = run_case(setup, settings | {"time.steps": 3}, ranks=3)
    got = particles(run_case(setup, settings, "--resume", out=parts.folder, ranks=2))
    assert np.array_equal(got.id, wanted.id)
    assert got.velocity == pytest.approx(wanted.velocity, abs=1e-12)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"species.e.kappa": 1.5}, "species.0.kappa: must be above 1.5"),
        ({"species.e.kappa": 3}, "species.0.kappa: needs a thermal_speed"),
        ({"species.e.velocity": ["u5", 0, 0]}, 'unknown name "u5"'),
        ({"species.e.velocity": ["sqrt(n1)", 0, 0]}, 'species.0.velocity.0: "sqrt(n1)" is'),
        ({"species.e.velocity": ["n1", 0, 0], "constants.n1": 2}, "n1 is a random draw here"),
        ({"species.e.drift": ["u1", 0, 0]}, 'unknown name "u1"'),
    ],
)
def test_check_refuses(semipic, write_case, settings, message):
    flags = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    assert message in semipic("check", write_case(case()), *flags, status=2).stderr


def test_null_is_the_default(run_case):
    plain = particles(run_case(case(thermal_speed=0.1)))
    assert np.array_equal(
        particles(run_case(case(thermal_speed=0.1, kappa=None, velocity=None))).velocity, plain.velocity
    )
