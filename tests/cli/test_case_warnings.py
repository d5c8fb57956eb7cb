"""What `check` says of a case that would mislead, and that it says nothing of a sound one."""

import json
import re

import pytest
from plasmas import AT_REST, NOISY_FLOW, RESOLVED_FLOW, WIND
from saved import state_of, warnings_of

GAUSS, LIGHT, NOISE = "use scheme.gauss=displace", "use scheme.magnetic_field=centred", "positions_from"
SCHEME = {"scheme": {"gauss": "displace", "magnetic_field": "centred"}}
CURED = {**SCHEME, "smoothing": {"stencil": 27, "passes": 2}}
PLANE = {"grid.cells": [32, 32, 1], "grid.length": [8, 8, 1]}
RIPPLE = {"species.e.density": "1 + 0.1*cos(2*pi*x/6.4)"}
CORNERS = {
    "grid.cells": [4, 4, 1],
    "grid.boundaries": {"x": "pec", "y": "pmc"},
    "species.*.loading": "lattice",
}


@pytest.fixture
def check(semipic, write_case):
    """The warnings of a case, less those about this machine's size."""

    def warnings(case, settings=None, *flags):
        path = write_case(case) if isinstance(case, dict) else case
        changes = [f"--set={key}={json.dumps(value)}" for key, value in (settings or {}).items()]
        lines = warnings_of(semipic("check", path, *changes, *flags))
        return [
            line for line in lines if not re.match("warning: (the run (needs|writes)|backend=auto)", line)
        ]

    return warnings


def assert_says(warnings, phrases):
    assert len(warnings) == len(phrases), warnings
    for warning, phrase in zip(warnings, phrases, strict=True):
        assert phrase in warning


@pytest.mark.parametrize(
    ("case", "settings", "phrases"),
    [
        (WIND, {}, [GAUSS, LIGHT]),
        (WIND, {"time.steps": 200}, [GAUSS]),
        (WIND, {"time.steps": 50}, []),
        (WIND, {"time.theta": 0.55}, [GAUSS]),
        (WIND, {"species.*.drift": [0, 0, 0.04]}, []),
        (WIND, {"species.e.drift": [0, 0, 0]}, []),
        (WIND, {"species.*.drift": ["x > 3 && x < 4 ? 0.04 : 0", 0, 0]}, [GAUSS]),
        (WIND, {"scheme.magnetic_field": "centred"}, [GAUSS]),
        (WIND, {**CURED, "scheme.magnetic_field": "step"}, [LIGHT]),
        (WIND, CURED, []),
        (WIND, SCHEME, ["there is no filter; use smoothing.stencil=27"]),
        (WIND, {**CURED, "species.*.drift": [0.15, 0, 0]}, ["time.dt of at most 0.33", "cells below"]),
        (WIND, {**CURED, **PLANE}, ["w_pe dt = 10 is above 5; use scheme.magnetic_field=filtered"]),
        (WIND, {**CURED, **PLANE, "scheme.magnetic_field": "filtered", "smoothing.passes": 4}, ["above 8"]),
        (WIND, {**CURED, **PLANE, "scheme.magnetic_field": "filtered", "smoothing.passes": 8}, []),
        (WIND, {**CURED, "species.e.thermal_speed": 0.01}, ["faster than the electrons' thermal speed"]),
        (WIND, {**CURED, **PLANE, "time.dt": 0.4}, []),
        (RESOLVED_FLOW, {}, [GAUSS]),
        (RESOLVED_FLOW, CURED, []),
        (NOISY_FLOW, {}, [NOISE]),
        (NOISY_FLOW, {"species.e.loading": "lattice"}, ["positions of i leave"]),
        (NOISY_FLOW, {"species.*.loading": "lattice"}, []),
        (NOISY_FLOW, {"species.i.positions_from": "e"}, []),
        (NOISY_FLOW, {"time.steps": 20}, []),
        (NOISY_FLOW, CURED, []),
    ],
)
def test_a_flow_is_warned_of_until_it_is_cured(check, case, settings, phrases):
    assert_says(check(case, settings), phrases)


def test_the_rates_are_those_of_the_manual(check):
    """By hand, with C = 0.16 and C_t = 0.141: G peaks at k dx = pi, and L at 7 pi / 16."""
    gauss, light = (float(re.search(r"steps x . = ([\d.]+)", line)[1]) for line in check(WIND))
    assert gauss == pytest.approx(2000 * 0.16 * 31.0 * 0.0454 / 6 * 16.6 / (16.6 + 0.448), rel=0.01)
    assert light == pytest.approx(2000 * 73.2 * 0.16 * 0.981 / (9.95 * 103), rel=0.03)


@pytest.mark.parametrize(
    ("settings", "phrases"),
    [
        ({}, []),
        (RIPPLE, ["fixed charge made up the difference; fields.from_charge"]),
        ({**RIPPLE, **SCHEME}, ["will move the electrons"]),
        ({**RIPPLE, "fields.E.0": "-0.32/pi*sin(2*pi*x/6.4)"}, []),
        ({**RIPPLE, "fields.E.0": "0.32/pi*sin(2*pi*x/6.4)"}, ["fields.from_charge"]),
        ({**RIPPLE, "fields.from_charge": True}, []),
        ({"species.*.density": "1 + (x < 2.03)"}, []),
        ({"species.e.density": 1.5, **SCHEME}, ["net charge"]),
        ({"fields.E.0": "0.01*sin(2*pi*x/6.4)"}, []),
        ({"fields.E.0": "0.01*sin(2*pi*x/6.4)", **SCHEME}, ["fields.E has a divergence"]),
        ({"grid.boundaries.x": "pec", "fields.B": [0.1, 0, 0]}, ["B.x = 0.1) that the pec wall at low x"]),
        (
            {"grid.boundaries.x": ["pec", "pmc"], "fields.A": [0, "0.1*x", 0]},
            ["B.z = 0.1) that the pmc wall"],
        ),
        ({"grid.boundaries.x": "pec", "fields.B": [0, 0.1, 0], "fields.B_external": [0.1, 0, 0]}, []),
        ({"grid.boundaries.x": "pmc", "fields.B": [0.1, "sin(pi*x/6.4)", 0]}, []),
        ({"species.i.particles_per_cell": 8}, ["species i carry 8 times the charge of those of e"]),
        ({"species.i.particles_per_cell": 8, "time.steps": 200}, []),
        ({"species.i.particles_per_cell": 8, "species.i.thermal_speed": 0}, []),
        ({"species.i.particles_per_cell": 32}, []),
        ({"species.e.loading": "quiet", "species.*.particles_per_cell": 4}, ["only 2 values of vx"]),
        ({"species.e.loading": "quiet", "species.*.particles_per_cell": 16}, []),
        ({**CORNERS, "species.*.particles_per_cell": 7}, ["species.e.particles_per_cell = 7", "such as 9"]),
        ({**CORNERS, "species.*.particles_per_cell": 6}, []),
        ({**CORNERS, "species.*.particles_per_cell": 7, "grid.boundaries.y": "periodic"}, []),
    ],
    ids=json.dumps,
)
def test_a_start_that_does_not_mean_what_it_says_is_warned_of(check, settings, phrases):
    assert_says(check(AT_REST, settings), phrases)


@pytest.mark.parametrize("shape", ["cic", "tsc"])
def test_the_error_named_for_a_corner_is_the_one_in_the_snapshot(run_case, shape):
    settings = {**CORNERS, "species.*.particles_per_cell": 7, "time.steps": 0, "output.fields_every": 1}
    run = run_case(AT_REST, {**settings, "shape": shape})
    density = state_of(run.snapshot(0))["meshes/rho_i"]
    named = float(re.search(r"([\d.]+)% off", run.stderr)[1])
    assert named == pytest.approx(100 * abs(density / density[2, 2] - 1).max(), rel=0.05)


def test_shipped_cases_get_only_the_warnings_that_they_earn(check, root):
    """Workload D deposits one species. The flow workload heats its electrons sevenfold in its 40 steps."""
    earned = {"workload_d.json": ["net charge"], "workloads/flow.json": [GAUSS, NOISE]}
    cases = root / "experiments/cases"
    for path in sorted(cases.rglob("*.json")):
        if path.parent.name != "scales":
            assert_says(check(path), earned.get(str(path.relative_to(cases)), []))
            continue
        for name, scale in json.loads(path.read_text()).items():
            ranks = "--ranks=64" if name == "paper" else "--ranks=1"
            assert not check(cases / path.name, scale["set"], ranks), (path.name, name)
