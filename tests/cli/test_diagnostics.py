"""The in-run diagnostics, on states whose values can be worked out by hand."""

import json

import numpy as np
import pytest

from semipic import load_run
from semipic.series import load_series

LENGTH = np.array([4.0, 3.0, 2.0])
VOLUME = LENGTH.prod()
# x, y, z, vx, vy, vz, charge; the second lies in the half cell that TSC files below 0.
HEAVY = [[1.25, 0.6, 0.6, 0.1, 0, 0.2, 1], [3.9, 2.1, 1.2, -0.3, 0.4, 0.2, 3]]

LAYOUTS = {
    "plain": ({}, 1),
    "tsc": ({"shape": "tsc"}, 1),
    "unsorted": ({"strategy.sort": "none"}, 1),
    "single": ({"strategy.precision": "single-particles-moments-fields"}, 1),
    "ranks": ({"shape": "tsc", "parallel.ranks": [2, 2, 1]}, 4),
}


def case_of(diagnostics, **changes):
    """The step is so short that x(1/2) is x(0) to within the tolerance."""
    return {
        "grid": {"cells": [8, 6, 4], "length": list(LENGTH)},
        "time": {"dt": 1e-12, "steps": 1},
        "species": [
            {"name": "light", "charge_to_mass": -4, "particles_per_cell": 8, "loading": "lattice",
             "density": 2, "drift": [0.1, 0, -0.2]},
            {"name": "heavy", "charge_to_mass": 0.5, "particles": HEAVY},
            {"name": "nobody", "charge_to_mass": 1, "particles": []},
        ],
        "diagnostics": diagnostics,
        **changes,
    }  # fmt: skip


@pytest.fixture(params=LAYOUTS)
def measure(request, run_case):
    """Runs a case on one layout, on a GPU if there is one. Gives `check(diagnostic, quantity, expected)`."""
    settings, ranks = LAYOUTS[request.param]
    tolerance = 1e-6 if request.param == "single" else 1e-10

    def run(case):
        result = load_run(run_case(case, settings, ranks=ranks).folder)

        def check(name, quantity, expected):
            series = load_series(result, name)
            values = series[quantity] if quantity in series.values else series.vector(quantity)
            assert values[0].shape == np.shape(expected)
            np.testing.assert_allclose(values[0], expected, rtol=tolerance, atol=tolerance, err_msg=quantity)

        return check

    return run


def test_particle_diagnostics(measure):
    moments = ["density", "current.x", "pressure.xx"]
    axes = [{"of": "x", "bins": 2}, {"of": "vx", "bins": 3, "range": [-0.35, 0.25]}]
    radial = [{"of": "r", "bins": 2, "range": [0, 2]}, {"of": "vr", "bins": 2, "range": [0.15, 0.3]}]
    check = measure(case_of([
        {"type": "momentum"}, {"type": "temperature"}, {"type": "width"},
        {"type": "histogram", "species": ["heavy", "light", "nobody"], "axes": axes},
        {"type": "histogram", "name": "radial", "species": ["heavy"], "axes": radial,
         "origin": [1.25, 0.6, 0]},
        {"type": "average", "quantities": [f"light.{m}" for m in moments], "over": ["y", "z"]},
        {"type": "average", "name": "all", "quantities": ["heavy.density"], "over": ["x", "y", "z"]},
    ]))  # fmt: skip
    rho = -2 / (4 * np.pi)
    light = -rho * VOLUME / 4 * np.array([0.1, 0, -0.2])
    check("momentum", "light.momentum", light)
    check("momentum", "heavy.momentum", [-1.6, 2.4, 1.6])
    check("momentum", "total", light + np.array([-1.6, 2.4, 1.6]))
    # Two values a apart, with weights 1 and 3, have the variance 3 a^2 / 16.
    check("temperature", "heavy.drift", [-0.2, 0.3, 0.2])
    check("temperature", "heavy.temperature", [0.06, 0.06, 0])
    check("temperature", "light.temperature", [0, 0, 0])
    check("temperature", "nobody.temperature", [0, 0, 0])
    check("width", "heavy.centre", [3.2375, 1.725, 1.05])
    check("width", "heavy.width", np.sqrt(3) / 4 * np.array([2.65, 1.5, 0.6]))
    check("histogram", "heavy", [[0, 0, 0.25], [0.75, 0, 0]])
    check("histogram", "light", [[0, 0, 0.5], [0, 0, 0.5]])
    check("histogram", "nobody", np.zeros((2, 3)))
    check("radial", "heavy", [[0.25, 0], [0, 0]])
    for name, value in zip(moments, (rho, 0.1 * rho, 0), strict=True):
        check("average", f"light.{name}", np.full(8, value))
    check("all", "heavy.density", 4 / VOLUME)


def test_pressure_of_two_beams_on_one_node(measure):
    beams = [[2, 1.5, 1, 0.3, 0.1, 0, -1], [2, 1.5, 1, -0.1, -0.1, 0, -1]]
    pairs = {"xx": 0.04, "xy": 0.02, "xz": 0, "yy": 0.01, "yz": 0, "zz": 0}
    request = {"type": "average", "quantities": [f"e.pressure.{pair}" for pair in pairs], "over": list("xyz")}
    check = measure(case_of([request], species=[{"name": "e", "charge_to_mass": -4, "particles": beams}]))
    for pair, variance in pairs.items():
        check("average", f"e.pressure.{pair}", 2 / 4 * variance / VOLUME)


def test_field_diagnostics(measure):
    fields = {"E": ["3*cos(pi*x + 0.5)*cos(2*pi*y/3)", 2, "x + 10*y + 100*z"], "B": [0, 0, "5 + sin(pi*x/2)"]}
    check = measure(case_of([
        {"type": "field_energy"}, {"type": "momentum"},
        {"type": "modes", "quantities": ["E.x"], "modes": {"x": [2, -2, 1], "y": {"from": 0, "to": 1}}},
        {"type": "modes", "name": "cells", "quantities": ["B.z"], "modes": {"x": [0, 1]}},
        {"type": "average", "quantities": ["E.z"], "at": {"y": 1.3}, "stride": [3, 1, 2]},
        {"type": "average", "name": "seam", "quantities": ["B.z"], "at": {"x": 0}, "over": ["y", "z"]},
    ], species=[], fields=fields))  # fmt: skip
    for quantity, mean_square in {"E.x": 9 / 4, "E.y": 4, "B.x": 0, "B.z": 25.5}.items():
        check("field_energy", quantity, mean_square * VOLUME / (8 * np.pi))
    check("momentum", "field.x", 2 * 5 * VOLUME / (4 * np.pi))
    check("modes", "E.x", [[0, 0.75 * np.exp(0.5j)], [0, 0.75 * np.exp(-0.5j)], [0, 0]])
    check("cells", "B.z", [5, -0.5j])
    check("average", "E.z", [[x + 13 + 100 * z for z in (0, 1)] for x in (0, 1.5, 3)])
    check("seam", "B.z", 5)


def test_wall_nodes_count_half_and_hold_the_full_density(measure):
    case = case_of([
        {"type": "field_energy"},
        {"type": "average", "quantities": ["light.density"], "over": ["y", "z"]},
        {"type": "average", "name": "mean", "quantities": ["E.x"], "over": ["x", "y", "z"]},
    ], fields={"E": ["x", 0, 0]})  # fmt: skip
    case["grid"]["boundaries"] = {"x": "pec", "y": "pmc"}
    check = measure(case)
    # The trapezoid rule gives x^2 the mean L^2 / 3 + dx^2 / 6.
    check("field_energy", "E.x", (16 / 3 + 0.25 / 6) * VOLUME / (8 * np.pi))
    check("mean", "E.x", 2)
    check("average", "light.density", np.full(9, -2 / (4 * np.pi)))


def test_rows_follow_the_schedule_and_a_resumed_run_has_each_once(run_case, small_case):
    small_case["time"]["dt"] = 0.123
    small_case["output"] = {"checkpoint_every": 3, "checkpoints_kept": 9}
    small_case["diagnostics"] = [
        {"type": "temperature", "every": 2, "until": 6, "steps": [7]},
        {"type": "field_energy", "steps": [1, 99], "digits": 2},
    ]
    run = run_case(small_case, {"time.steps": 8})
    texts = {path: path.read_text() for path in (run.folder / "diagnostics").iterdir()}
    loaded = load_run(run.folder)
    assert list(loaded.diagnostic("temperature")["step"]) == [0, 2, 4, 6, 7]
    assert list(loaded.diagnostic("field_energy")["time"]) == [0.123]
    (energy,) = loaded.diagnostic("field_energy")["B.z"]
    assert 0 < energy == float(f"{energy:.2g}")

    run_case(small_case, {"time.steps": 8}, "--resume-step", 3, out=run.folder)
    assert {path: path.read_text() for path in texts} == texts
    again = run_case(run.record["input"])
    assert again.record["input"]["diagnostics"] == run.record["input"]["diagnostics"]


def test_resuming_with_other_columns_is_refused_and_loses_nothing(run_case, small_case):
    small_case["output"] = {"checkpoint_every": 2}
    small_case["diagnostics"] = [{"type": "temperature", "name": "probe"}]
    run = run_case(small_case)
    before = (run.folder / "diagnostics/probe.csv").read_text()
    changes = {"time.steps": 6, "diagnostics.0.type": "momentum"}
    assert "probe.csv" in run_case(small_case, changes, "--resume", out=run.folder, status=2).stderr
    assert (run.folder / "diagnostics/probe.csv").read_text() == before


@pytest.mark.parametrize(
    ("entry", "key"),
    [
        ({"type": "temprature"}, "type"),
        ({"type": "width", "name": "../width"}, "name"),
        ({"type": "width", "over": ["x"]}, "over"),
        ({"type": "momentum"}, ""),
        ({"type": "average", "quantities": ["E.w"]}, "quantities"),
        ({"type": "average", "quantities": ["E.x"], "at": {"x": 9}}, "at.x"),
        ({"type": "average", "quantities": ["E.x"], "at": {"x": 1}, "over": ["x"]}, "at.x"),
        ({"type": "modes", "quantities": ["E.x"], "modes": {"x": [5]}}, "modes.x"),
        ({"type": "histogram", "species": ["ions"], "axes": [{"of": "x", "bins": 2}]}, "species"),
        ({"type": "histogram", "species": ["light"], "axes": [{"of": "vx", "bins": 2}]}, "axes.0"),
        ({"type": "histogram", "species": ["light"], "axes": [{"of": "x", "bins": 1e9}]}, ""),
    ],
    ids=json.dumps,
)
def test_a_bad_request_is_refused_by_its_path(semipic, write_case, entry, key):
    done = semipic("check", write_case(case_of([{"type": "momentum"}, entry])), status=2)
    assert f"diagnostics.1.{key}".rstrip(".") in done.stderr
