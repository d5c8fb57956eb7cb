"""Each experiment passes with every number bounded, and fails with wrong physics that conserves energy."""

import json

import numpy as np
import pytest

from semipic.reproduce import scatter
from semipic.reproduce.checks import scattered

# The fault, and the start of a row that must notice it.
FAULTS = {
    "finite_grid": ("species.*.density=1e-30", "frequency of the noise"),
    "two_stream": ("species.ions.charge_to_mass=1000", "growth rate"),
    "expansion": ("species.electrons.charge_to_mass=-30", "largest error of the width"),
    "whistler": ("species.electrons.charge_to_mass=-1050", "mean of the peaks"),
    "weibel": ("species.electrons.charge_to_mass=-120", "growth rate"),
    "turbulence": ("species.electrons.charge_to_mass=-3672", "final T_parallel / T_0"),
    "reconnection": ("species.background_ions.charge_to_mass=0.2", "peak rate"),
    "double_harris": ("species.ions.charge_to_mass=0.25", "lower sheet"),
    "pair_reconnection": ("constants.sigma=2", "index p"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_right_physics_meets_a_bound_in_every_row(semipic, tmp_path, name):
    assert "no bound" not in semipic("reproduce", name, "--out", tmp_path, timeout=600).stdout


@pytest.mark.parametrize("name", FAULTS)
def test_wrong_physics_fails(semipic, tmp_path, name):
    fault, row = FAULTS[name]
    done = semipic("reproduce", name, "--out", tmp_path, f"--set={fault}", status=1, timeout=600)

    def verdict(start):
        return next(line for line in done.stdout.splitlines() if line.startswith(start)).split()[-1]

    assert verdict(row) == "FAIL", done.stdout
    assert verdict("largest relative energy change") == "pass"


def test_the_range_from_a_few_seeds_seldom_misses_one_more():
    draws = np.random.default_rng(1).normal(0, 1, (10_000, 9))
    ranges = np.array([scatter.predicted_range(list(values[:8])) for values in draws])
    assert 3 <= np.sum((draws[:, 8] < ranges[:, 0]) | (draws[:, 8] > ranges[:, 1])) <= 22


@pytest.mark.parametrize(("ours", "passed"), [(-4.4, True), (-3.3, False), (float("nan"), False)])
def test_the_papers_value_bounds_the_scales_that_stand_for_its_run(ours, passed):
    check = scattered("a slope", -4.1, ours, 0.15)
    assert [scatter.bounded([check], "turbulence", scale)[0].passed for scale in ("quick", "paper")] == [
        None,
        passed,
    ]


@pytest.mark.parametrize("name", scatter.FULL_AT_GPU)
def test_scales_that_share_their_seeds_are_the_same_run(root, name):
    scales = json.loads((root / "experiments/cases/scales" / f"{name}.json").read_text())
    assert scales["paper"] == scales["gpu"]


@pytest.mark.parametrize(
    ("name", "scale", "quantity", "paper", "right", "wrong"),
    [
        ("weibel", "paper", "largest amplitude / seed", 306, 324, 290),
        ("whistler", "paper", "mean of the peaks, % above cold theory", 1.9, 1.95, 2.15),
        ("expansion", "gpu", "largest electric energy, %", 0.78, 0.806, 0.7),
        ("turbulence", "gpu", "slope of S(k_perp) below the break", -4.1, -4.18, -3.7),
        ("reconnection", "gpu", "peak rate / (B0 v_A)", 0.366, 0.386, 0.33),
    ],
)
def test_seeds_catch_what_the_papers_margin_lets_through(name, scale, quantity, paper, right, wrong):
    checks = [scattered(quantity, paper, ours, 0.15) for ours in (right, wrong)]
    assert [check.passed for check in scatter.bounded(checks, name, scale)] == [True, False]
