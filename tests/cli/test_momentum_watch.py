"""A run warns when it loses momentum that it should keep, and its record lists every warning."""

import re

import pytest
from plasmas import AT_REST, NOISY_FLOW, RESOLVED_FLOW, WIND
from saved import flip, warnings_of

SHORT = {"time.steps": 400}
SOUND = {**SHORT, "species.*.loading": "lattice"}


def losses(run):
    return [line for line in warnings_of(run) if "total momentum" in line]


def printed(*runs):
    lines = [line.removeprefix("warning: ") for run in runs for line in warnings_of(run)]
    return list(dict.fromkeys(lines))


@pytest.mark.parametrize(
    ("case", "settings", "ranks"),
    [
        (WIND, SHORT, 1),
        (WIND, SHORT, 2),
        (WIND, {"time.steps": 190, "strategy.backend": "reference"}, 1),
        (WIND, {**SHORT, "fields.B": [0, 0, 0], "fields.B_external": [0, 0, 0.005]}, 1),
        (NOISY_FLOW, {"time.steps": 800}, 1),
        (WIND, {**SHORT, "grid.cells": [32, 4, 1], "grid.boundaries.y": "pec"}, 1),
        (RESOLVED_FLOW, {}, 1),
    ],
)
def test_a_flow_that_stops_gets_one_warning(run_case, case, settings, ranks):
    run = run_case(case, settings, ranks=ranks)
    (warning,) = losses(run)
    assert "along x" in warning
    assert "scheme.gauss=displace" in warning
    assert run.summary["warnings"] == printed(run)


BEAMS = {
    "grid": {"cells": [32, 1, 1], "length": ["2*pi/3", 1, 1]},
    "time": {"dt": 0.1, "steps": 1000},
    "species": [
        {
            "name": "right",
            "charge_to_mass": -1,
            "particles_per_cell": 32,
            "density": 0.5,
            "drift": [0.2, 0, 0],
        },
        {
            "name": "left",
            "charge_to_mass": -1,
            "particles_per_cell": 32,
            "density": 0.5,
            "drift": [-0.2, 0, 0],
        },
        {"name": "ions", "charge_to_mass": 0.01, "particles_per_cell": 32, "loading": "lattice"},
    ],
}
# The field takes as much momentum as the plasma has, since the Alfven speed is c.
STRONG = {**SOUND, "time.dt": 0.02, "species.*.drift": [0, 0.02, 0]}


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        (AT_REST, {}),
        (AT_REST, {"species.*.particles_per_cell": 1, "grid.cells": [8, 1, 1]}),
        (BEAMS, {}),
        (NOISY_FLOW, SOUND),
        (AT_REST, {**STRONG, "fields.B": [0, 0, 1]}),
        (AT_REST, {**STRONG, "fields.B_external": [0, 0, 1]}),
        (NOISY_FLOW, {**SOUND, "fields": {}, "grid.boundaries.x": "pec"}),
    ],
    ids=["thermal", "few particles", "beams", "sound flow", "B", "B_external", "into a wall"],
)
def test_a_run_that_keeps_its_momentum_is_watched_in_silence(run_case, case, settings):
    run = run_case(case, settings)
    assert len(run.summary["initial_momentum"]) == 3
    assert not losses(run)


@pytest.mark.parametrize(
    "settings",
    [
        {"grid.boundaries.x": "pec", "species.*.at_walls": "absorb", "time.dt": 0.5},
        {"grid.boundaries.x": "pec", "fields.B_external": [1, 0, 1]},
        {"grid.boundaries.x": "pec", "fields.B": [1, 0, 0]},
        {"species.i.density": 0},
    ],
    ids=["absorbed", "B_external between walls", "B through a wall", "fixed background"],
)
def test_momentum_that_something_else_takes_is_not_missed(run_case, settings):
    run = run_case(AT_REST, {**STRONG, **settings})
    assert "initial_momentum" not in run.summary
    assert not losses(run)


def test_a_resumed_run_compares_with_step_0_and_keeps_the_earlier_warnings(run_case):
    first = run_case(WIND, {"time.steps": 60, "output.checkpoint_every": 20})
    start = first.summary["initial_momentum"][0]
    assert not losses(first)
    flip(first.checkpoint(60), 2000)
    second = run_case(WIND, SHORT, "--resume", out=first.folder)
    (warning,) = losses(second)
    assert float(re.search(r"gone from (\S+)", warning)[1]) == pytest.approx(start, rel=0.01)
    assert second.summary["initial_momentum"][0] == start
    assert "falling back" in second.stderr
    assert second.summary["warnings"] == printed(first, second)


def test_the_record_lists_what_was_printed_and_no_more(run_case, small_case):
    assert run_case(small_case).summary["warnings"] == []
    noisy = {"fields.E": [1, 0, 0], "smoothing.stencil": 27, "solver.tolerance": 1e-18, "time.steps": 20}
    run = run_case(small_case, noisy)
    assert len(run.summary["warnings"]) == 3
    assert run.summary["warnings"] == printed(run)
    failed = run_case(small_case, {"smoothing.stencil": 27, "solver.max_iterations": 1}, status=1)
    assert failed.summary["warnings"] == printed(failed) != []
