"""`fields.from_charge` starts E in agreement with the densities."""

import numpy as np
import pytest
from saved import state_of, warnings_of

BALL = "1 + ((x - 1.3)^2 + (y - 1)^2 + (z - 0.9)^2 < 0.5)"


def case_of(density, cells=(32, 1, 1), length=(8, 1, 1), boundaries=None):
    """Ions of this density, in electrons of density 1."""
    return {
        "grid": {"cells": cells, "length": length, "boundaries": boundaries or {}},
        "time": {"dt": 0.1, "steps": 0},
        "fields": {"from_charge": True},
        "species": [
            {"name": "e", "charge_to_mass": -1, "particles_per_cell": 1},
            {"name": "i", "charge_to_mass": 0.001, "particles_per_cell": 1, "density": density},
        ],
        "output": {"fields_every": 1, "moments": False},
    }


def field_of(run):
    state = state_of(run.snapshot(0))
    return np.array([state[f"meshes/E/{axis}"] for axis in "xyz"])


@pytest.mark.parametrize("shape", ["cic", "tsc"])
@pytest.mark.parametrize(
    "ends",
    [
        ["periodic", "periodic", "periodic"],
        ["pec", "pmc", ["pec", "pmc"]],
        [["pmc", "pec"], "periodic", "pec"],
        ["pmc", "pmc", "periodic"],
    ],
    ids=str,
)
def test_a_wave_of_charge_gets_its_field_between_any_walls(run_case, ends, shape):
    """The wave is odd about a PEC wall and even about a PMC wall. Random particles leave no noise in E."""
    cells, length = np.array([24, 17, 13]), np.array([3.0, 2.5, 1.7])
    pairs = [[end, end] if isinstance(end, str) else end for end in ends]
    k = np.pi / length * [2 if low == "periodic" else 1 if low == high else 1.5 for low, high in pairs]
    phase = np.array([{"periodic": 0.4, "pec": -np.pi / 2, "pmc": 0}[low] for low, _ in pairs])
    wave = "*".join(f"cos({a}*{x} + ({b}))" for a, x, b in zip(k, "xyz", phase, strict=True))
    case = case_of(f"1 + 0.1*{wave}", cells.tolist(), list(length), dict(zip("xyz", ends, strict=True)))
    found = field_of(run_case(case, {"shape": shape, "smoothing.passes": 2, "smoothing.stencil": 27}))

    half = k * length / cells / 2
    mesh_k = 2 * np.tan(half) * np.cos(half).prod() * cells / length
    charge = 0.1 * np.prod(np.sinc(half / np.pi) ** (3 if shape == "cic" else 4) * np.cos(half) ** 4)
    angles = np.ix_(*(2 * half[a] * np.arange(found.shape[a + 1]) + phase[a] for a in range(3)))
    for axis in range(3):
        x, y, z = (np.sin(angle) if a == axis else np.cos(angle) for a, angle in enumerate(angles))
        expected = charge * mesh_k[axis] / np.sum(mesh_k**2) * x * y * z
        np.testing.assert_allclose(found[axis], expected, atol=1e-4 * np.abs(expected).max())


@pytest.mark.parametrize(("walls", "at_zero"), [("pec", -1.3 * (8 - 2.65) / 8), (["pmc", "pec"], 0)])
def test_pec_walls_carry_the_opposite_of_a_slab_whose_edge_cuts_a_cell(run_case, walls, at_zero):
    run = run_case(case_of("1 + (x > 2 && x < 3.3)", boundaries={"x": walls}))
    e = field_of(run)[0].ravel()
    np.testing.assert_allclose(e[:7], at_zero, atol=2e-3)
    np.testing.assert_allclose(e[16:], at_zero + 1.3, atol=2e-3)
    assert not warnings_of(run)


def test_a_listed_charge_in_a_periodic_box_is_neutralised_by_a_background(run_case):
    case = case_of(1)
    case["species"] = [
        {"name": "p", "charge_to_mass": 1, "particles": [[4.1, 0.5, 0.5, 0, 0, 0, 0.25 / np.pi]]}
    ]
    run = run_case(case)
    x = np.arange(32) / 4
    far = np.abs(x - 4.1) > 0.3
    np.testing.assert_allclose(field_of(run)[0].ravel()[far], (0.5 - (x - 4.1) % 8 / 8)[far], atol=1e-12)
    (warning,) = warnings_of(run)
    assert "fixed background" in warning


def test_a_field_that_matches_already_is_not_doubled_and_the_rest_is_kept(run_case):
    case = case_of("1 + 0.1*cos(pi*x/4)")
    alone = field_of(run_case(case))
    given = field_of(run_case(case, {"fields.E": ["0.4/pi*sin(pi*x/4) + 0.5", "cos(pi*x/4)", 0]}))
    np.testing.assert_allclose(given[0], alone[0] + 0.5, atol=1e-13)
    np.testing.assert_allclose(given[1].ravel(), np.cos(np.pi * np.arange(32) / 16), atol=1e-13)


@pytest.mark.parametrize("walls", [{}, {"x": ["pmc", "pec"], "y": "pec", "z": "pmc"}], ids=["ring", "walls"])
def test_every_decomposition_and_backend_gives_the_same_field(run_case, walls):
    case = case_of(BALL, (11, 7, 6), (3, 2, 2), walls) | {"shape": "tsc"}
    case["fields"]["E"] = ["0.01*x*y", 0.02, "0.01*sin(pi*z)"]
    case["species"].append({"name": "p", "charge_to_mass": 1, "particles": [[1.6, 1.1, 0, 0, 0, 0, 0.01]]})
    expected = field_of(run_case(case))
    assert np.abs(expected).max() > 0.1
    for settings, ranks in [
        ({"strategy.backend": "reference"}, 1),
        ({"parallel.self_exchange": True}, 1),
        ({"parallel.ranks": [3, 1, 1]}, 3),
        ({"parallel.ranks": [1, 2, 2]}, 4),
    ]:
        np.testing.assert_allclose(field_of(run_case(case, settings, ranks=ranks)), expected, atol=1e-12)


def test_a_sharp_ball_has_coulombs_field(run_case):
    case = case_of("1 + ((x - 4.05)^2 + (y - 3.9)^2 + (z - 4)^2 < 1)", (32, 32, 32), (8, 8, 8))
    case["grid"]["boundaries"] = dict.fromkeys("xyz", "pec")
    found = field_of(run_case(case))
    r = np.indices((33, 33, 33)) / 4 - np.reshape([4.05, 3.9, 4], (3, 1, 1, 1))
    distance = np.linalg.norm(r, axis=0)
    expected = r / 3 / np.maximum(distance, 1) ** 3
    clear = (distance < 2) & (np.abs(distance - 1) > 0.4)
    assert np.abs(found - expected)[:, clear].max() < 0.03 / 3


def test_a_charge_near_the_checkerboard_gets_no_outsized_field(run_case):
    """The spline leaves a charge of 0.0095, whose field is 0.0016. The bare stencil asks for 0.024."""
    case = case_of("1 + 0.1*cos(15*pi*x/16)*cos(15*pi*y/16)", (32, 32, 1), (32, 32, 1))
    assert 0.0005 < np.abs(field_of(run_case(case))).max() < 0.002


def test_a_ripple_of_electrons_oscillates_only_with_its_field(run_case):
    case = case_of(1)
    case["species"][0]["density"] = "1 + 0.01*cos(pi*x/4)"
    settings = {"species.*.loading": "lattice", "species.*.particles_per_cell": 16, "time.steps": 32}
    started = run_case(case, settings)
    frozen = run_case(case, {**settings, "fields.from_charge": False})
    energy = started.history["energy_electric"]
    np.testing.assert_allclose(energy / energy[0], np.cos(started.history["time"]) ** 2, atol=0.01)
    assert frozen.history["energy_electric"].max() == 0
    assert started.history["gauss_residual"][0] < 0.01 * frozen.history["gauss_residual"][0]
    assert not warnings_of(started)
    (warning,) = warnings_of(frozen)
    assert "fields.from_charge" in warning


def test_it_is_said_to_be_idle_beside_an_initial_state(run_case):
    case = case_of("1 + 0.1*cos(pi*x/4)")
    first = run_case(case, {"fields.from_charge": False, "output.particles_every": 1})
    second = run_case(case, {"initial_state": {"file": str(first.snapshot(0)), "fields": False}})
    assert "fields.from_charge are ignored" in second.stderr
    assert not field_of(second).any()
    assert "fields.from_charge" in run_case(case, {"fields.from_charge": "yes"}, status=2).stderr
