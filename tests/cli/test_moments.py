"""The species' moments in snapshots and diagnostics are those of x(n) and v(n)."""

import h5py
import numpy as np
import pytest
from saved import assert_same_state, state_of, warnings_of

from semipic import load_run
from semipic.series import load_series

WALLS = {"grid.boundaries": {"x": ["pec", "pmc"], "z": "pmc"}}
LAYOUTS = {
    "plain": ({}, 1),
    "walls": (WALLS, 1),
    "tsc": ({"shape": "tsc", **WALLS}, 1),
    "unsorted": ({"strategy.sort": "none"}, 1),
    "repeatable": ({"strategy.repeatable": True, **WALLS}, 1),
    "reference": ({"strategy.backend": "reference", **WALLS}, 1),
    "own neighbour": ({"parallel.self_exchange": True}, 1),
    "ranks": ({"parallel.ranks": [3, 1, 1]}, 3),
    "ranks and walls": ({"shape": "tsc", "parallel.ranks": [2, 2, 1], **WALLS}, 4),
}


def weights(position, cells, length, periodic, shape):
    """By particle and node along one axis. A wall's node has the images too."""
    x = position[:, None] * cells / length
    nodes = np.arange(cells + (0 if periodic else 1))
    images = [x - cells, x, x + cells] if periodic else [-x, x, 2 * cells - x]
    d = np.abs(np.array(images) - nodes)
    tsc = np.where(d < 0.5, 0.75 - d**2, np.maximum(1.5 - d, 0) ** 2 / 2)
    return (tsc if shape == "tsc" else np.maximum(1 - d, 0)).sum(axis=0)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_moments_are_those_of_the_particles_half_a_step_before_their_positions(run_case, layout):
    """Half a step takes some particles across the whole box, and the strays fill more than one chunk."""
    settings, ranks = LAYOUTS[layout]
    cells, length, dt = [9, 6, 3], np.array([0.9, 1.2, 0.6]), 4
    quantities = ["e.current.x", "e.pressure.xy"]
    case = {
        "grid": {"cells": cells, "length": list(length)},
        "time": {"dt": dt, "steps": 1},
        "species": [{"name": "e", "charge_to_mass": -0.01, "particles_per_cell": 200, "thermal_speed": 0.15,
                     "density": "x < 0.6 ? 1 + y : 0"}],
        "output": {"fields_every": 1, "particles_every": 1},
        "diagnostics": [{"type": "average", "quantities": quantities}],
    }  # fmt: skip
    run = run_case(case, settings, ranks=ranks)
    state = state_of(run.snapshot(1))
    v = np.array([state[f"particles/e/momentum/{axis}"] for axis in "xyz"])
    x = np.array([state[f"particles/e/position/{axis}"] for axis in "xyz"]) - v * dt / 2
    with h5py.File(run.snapshot(1)) as file:
        q = state["particles/e/weighting"] * file["data/1/particles/e"].attrs["macroChargePerWeighting"]
        assert {mesh.attrs["timeOffset"] for mesh in file["data/1/meshes"].values()} == {0}
    shares = []
    for axis, name in enumerate("xyz"):
        periodic = name not in settings.get("grid.boundaries", {})
        x[axis] %= length[axis] * (1 if periodic else 2)
        beyond = x[axis] > length[axis]
        x[axis, beyond], v[axis, beyond] = 2 * length[axis] - x[axis, beyond], -v[axis, beyond]
        shares.append(weights(x[axis], cells[axis], length[axis], periodic, settings.get("shape")))

    def deposit(values):
        sums = np.einsum("p,pi,pj,pk->ijk", q * values, *shares, optimize=True)
        return sums * np.prod(cells / length)

    rho, jx, jy = deposit(1), deposit(v[0]), deposit(v[1])
    pressure = (deposit(v[0] * v[1]) - jx * jy / rho) / -0.01
    for name, expected in {"rho_e": rho, "J_e/x": jx, "J_e/y": jy, "Pxy_e": pressure}.items():
        np.testing.assert_allclose(state[f"meshes/{name}"], expected, atol=1e-11 * np.abs(expected).max())
    series = load_series(load_run(run.folder), "average")
    for name, expected in zip(quantities, (jx, pressure), strict=True):
        np.testing.assert_allclose(series[name][1], expected, atol=1e-11 * np.abs(expected).max())


def test_repeatable_moments_have_the_same_bits_on_any_threads(run_case):
    case = {
        "grid": {"cells": [16, 16, 8], "length": [1.6, 1.6, 0.8]},
        "time": {"dt": 0.5, "steps": 0},
        "species": [{"name": "e", "charge_to_mass": -1, "particles_per_cell": 16, "thermal_speed": 0.2}],
        "strategy": {"repeatable": True},
        "output": {"fields_every": 1},
    }
    one, three = (run_case(case, env={"OMP_NUM_THREADS": threads}) for threads in "13")
    assert_same_state(one.snapshot(0), three.snapshot(0))


def test_the_work_of_the_snapshots_current_is_the_electrons_gain(run_case):
    """Hot ions heat the electrons. With the positions x(n + 1/2), J.E would have the wrong sign."""
    steps, dt = 300, 0.5
    case = {
        "grid": {"cells": [16, 16, 1], "length": [4, 4, 1]},
        "time": {"dt": dt, "steps": steps},
        "fields": {"B": [0.05, 0, 0]},
        "species": [
            {"name": "e", "charge_to_mass": -25, "particles_per_cell": 64, "thermal_speed": 0.072},
            {"name": "i", "charge_to_mass": 1, "positions_from": "e", "thermal_speed": 0.032},
        ],
        "output": {"fields_every": 1},
    }
    run = run_case(case)
    e, j = np.zeros((2, steps + 1, 3, 16, 16, 1))
    for step in range(steps + 1):
        with h5py.File(run.snapshot(step)) as file:
            meshes = file[f"data/{step}/meshes"]
            e[step], j[step] = ([meshes[name][axis][...] for axis in "xyz"] for name in ("E", "J_e"))
    work = np.sum((e[1:] + e[:-1]) * (j[1:] + j[:-1])) / 4 * dt / 16
    energy = run.history["energy_kinetic_e"]
    assert work == pytest.approx(energy[-1] - energy[0], rel=0.1)


@pytest.mark.parametrize(
    ("cells", "shape", "per_cell", "share"),
    [([16384, 1, 1], "cic", 4, 2 / 3), ([16384, 1, 1], "tsc", 4, 0.55), ([256, 256, 1], "cic", 8, 4 / 9)],
)
def test_the_pressure_is_as_low_as_the_manual_says(run_case, cells, shape, per_cell, share):
    case = {
        "grid": {"cells": cells, "length": cells},
        "time": {"dt": 0.1, "steps": 0},
        "shape": shape,
        "species": [
            {"name": "i", "charge_to_mass": 1, "particles_per_cell": per_cell, "thermal_speed": 0.01}
        ],
        "diagnostics": [
            {"type": "temperature"},
            {"type": "average", "over": ["x", "y", "z"], "quantities": ["i.density", "i.pressure.yy"]},
        ],
    }
    run = run_case(case)
    mean, whole = (load_run(run.folder).diagnostic(name) for name in ("average", "temperature"))
    bias = 1 - mean["i.pressure.yy"][0] / mean["i.density"][0] / whole["i.temperature.y"][0]
    assert bias == pytest.approx(share / per_cell, rel=0.1)
    said = any(f"about {100 * share / per_cell:.0f}% low" in line for line in warnings_of(run))
    assert said == (bias > 0.1)
