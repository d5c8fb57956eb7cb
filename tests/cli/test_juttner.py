"""Relativistic plasmas as they are loaded, injected, measured, written and read again."""

import h5py
import numpy as np
import pytest
from relativistic_plasmas import case, enthalpy, pairs, speed_of
from scipy import integrate, stats

from semipic import load_run, plasma
from semipic.series import load_series

DIAGNOSTICS = [{"name": name, "type": name} for name in ("temperature", "momentum")]


def loaded(run_case, temperature, drift, per_cell=20000, **settings):
    setup = case([5, 4, 1], 1, 0.1, 0, pairs(per_cell, temperature, drift), diagnostics=DIAGNOSTICS)
    return load_run(run_case(setup | {"output": {"particles_every": 1, "fields_every": 1}}, settings).folder)


def assert_moments(particles, temperature, drift, errors=4):
    """Of a drifting Maxwell-Juettner distribution, to within so many standard errors."""
    boost, h = (1 - np.dot(drift, drift)) ** -0.5, enthalpy(temperature)
    u, v = particles.momentum, particles.velocity
    for values, mean in (
        *((v[:, i], drift[i]) for i in range(3)),
        *((u[:, i], boost * drift[i] * h) for i in range(3)),
        *(((u[:, i] - boost * drift[i] * h) * (v[:, i] - drift[i]), temperature / boost) for i in range(3)),
        (particles.energy, boost * h - temperature / boost - 1),
    ):
        assert abs(values.mean() - mean) < errors * stats.sem(values)


@pytest.mark.parametrize(("temperature", "momentum"), [(1e-4, 0.1), (0.1, 1), (1, 1), (10, 10)])
def test_a_drifting_plasma_is_loaded_and_measured(run_case, temperature, momentum):
    boost = np.hypot(1, momentum)
    drift = momentum / boost * np.array([2, -1, 2]) / 3
    run = loaded(run_case, temperature, drift)
    particles = run.snapshots[0].particles("e")
    assert_moments(particles, temperature, drift)

    mass = -particles.charge
    assert run.history["energy_kinetic_e"][0] == pytest.approx(mass @ particles.energy, rel=1e-12)
    assert load_series(run, "momentum").vector("e.momentum")[0] == pytest.approx(mass @ particles.momentum)
    measured = load_series(run, "temperature")
    assert measured.vector("e.drift")[0] == pytest.approx(particles.velocity.mean(axis=0))
    assert measured.vector("e.temperature")[0] == pytest.approx([temperature] * 3, rel=0.03)

    both = plasma.moments(run.fields).mean()
    assert float(both["temperature"]) == pytest.approx(temperature, rel=0.02)
    assert float(both["pressure.xx"]) == pytest.approx(temperature / boost / (4 * np.pi), rel=0.03)
    assert abs(both["pressure.xz"]) < 0.03 * both["pressure.xx"]
    assert float(both["velocity.x"]) == pytest.approx(drift[0], rel=0.01)
    assert float(both["momentum.x"]) == pytest.approx(boost * drift[0] * enthalpy(temperature), rel=0.01)


@pytest.mark.parametrize("temperature", [0.01, 0.5, 100])
def test_the_energies_at_rest_follow_the_distribution(run_case, temperature):
    k = np.linspace(0, 7, 4000) ** 2 * temperature
    below = integrate.cumulative_trapezoid(
        (1 + k) * np.sqrt(k * (k + 2)) * np.exp(-k / temperature), k, initial=0
    )
    energy = loaded(run_case, temperature, (0, 0, 0)).snapshots[0].particles("e").energy
    assert stats.kstest(energy, lambda value: np.interp(value, k, below / below[-1])).pvalue > 1e-3


@pytest.mark.parametrize("loading", ["random", "quiet"])
def test_a_cool_plasma_has_the_particles_of_a_classical_run(run_case, loading):
    settings = {"species.e.loading": loading, "species.e.thermal_speed": [1e-3, 2e-3, 0]}
    new, old = (
        loaded(run_case, 0, (1e-3, 0, 0), 32, **settings, **{"scheme.relativistic": on})
        .snapshots[0]
        .particles("e")
        for on in (True, False)
    )
    assert new.velocity == pytest.approx(old.velocity, abs=1e-6)


def test_the_twins_of_a_hot_quiet_start_cancel_their_transverse_current(run_case):
    fields = loaded(run_case, 1, (0, 0, 0), 32, **{"species.e.loading": "quiet", "time.dt": 1e-9}).fields
    assert np.abs(fields["J_e.z"]).max() < 1e-12 < np.abs(fields["J_p.z"]).max()


def test_two_cold_beams_merge_into_one_pressure(run_case):
    v = speed_of(10)
    run = loaded(run_case, 0, (v, 0, 0), 4, **{"species.p.drift": [-v, 0, 0], "species.e.loading": "lattice"})
    assert plasma.moments(run.fields)["pressure.xx"].values == pytest.approx(10 * v * v / (4 * np.pi))
    assert np.abs(plasma.moments(run.fields, "e")["pressure.xx"]).max() < 1e-13


@pytest.mark.parametrize(
    ("temperature", "drift"),
    [(1, (0, 0, 0)), (0.2, (0.6, 0.7, 0)), (5, (-0.3, 0, 0.9)), (0.01, (speed_of(10), 0, 0))],
)
def test_open_faces_keep_up_the_plasma_beyond_them(run_case, temperature, drift):
    species = [{"name": "e", "charge_to_mass": -1, "particles_per_cell": 8000, "density": 1e-12,
                "thermal_speed": temperature**0.5, "drift": list(drift)}]  # fmt: skip
    setup = case([3, 3, 1], 1, 0.7, 40, species, output={"particles_every": 40})
    run = run_case(setup, {"grid.boundaries": {"x": "open", "y": "open"}})
    particles = load_run(run.folder).snapshots[-1].particles("e")
    assert np.mean(particles.id < 72000) < 0.02
    assert len(particles.id) == pytest.approx(72000, rel=0.01)
    assert_moments(particles, temperature, drift)


def test_listed_velocities_are_three_velocities_and_snapshots_hold_gamma_v(run_case):
    species = [{"name": "e", "charge_to_mass": -1, "particles": [[1, 0.5, 0.5, 0.8, 0, 0, -1e-12]]}]
    histogram = {"name": "h", "type": "histogram", "species": ["e"], "axes": [
        {"of": "vx", "bins": 1, "range": [0.79, 0.81]}, {"of": "ux", "bins": 1, "range": [1.33, 1.34]},
        {"of": "energy", "bins": 4, "range": [0.01, 100], "log": True}]}  # fmt: skip
    setup = case(
        [16, 1, 1],
        1,
        1,
        5,
        species,
        output={"particles_every": 5, "fields_every": 5},
        diagnostics=[histogram],
    )
    run = run_case(setup)
    with h5py.File(run.snapshot(5)) as file:
        assert file["data/5/particles/e/momentum/x"][0] == pytest.approx(4 / 3)
        assert file["data/5/particles/e/position/x"][0] == pytest.approx(1 + 5.5 * 0.8)
        assert file["data/5/meshes/rho_e"][5] == pytest.approx(-1e-12, rel=1e-6, abs=0)
        assert file["data/5/meshes/J_e/x"][5] == pytest.approx(-0.8e-12, rel=1e-6, abs=0)
    assert load_series(load_run(run.folder), "h")["e"][-1].ravel() == pytest.approx([0, 1, 0, 0])


def test_a_run_from_a_snapshot_goes_on_alike_and_a_change_of_law_is_warned_of(run_case):
    setup = case([8, 4, 1], 1, 0.5, 6, pairs(8, 1), output={"particles_every": 3, "fields_every": 3})
    whole = run_case(setup)
    start = {"initial_state": str(whole.snapshot(3)), "time.steps": 3}
    second = run_case(setup, start)
    assert second.history["energy_electric"] == pytest.approx(whole.history["energy_electric"][3:], rel=1e-10)
    assert "momentum" not in second.stderr
    classical = run_case(setup, {**start, "scheme": {}})
    assert "takes that for its speed" in classical.stderr
    assert "takes it for gamma v" in run_case(setup, {"initial_state": str(classical.snapshot(3))}).stderr


def test_check_counts_the_inertia_of_a_hot_flow(semipic, write_case):
    done = semipic("check", write_case(case([8, 1, 1], 1, 0.5, 6, pairs(8, 4, (0, 0, 0.6)))))
    gamma = 1.25 * enthalpy(4) - 4 / 1.25
    assert f"Lorentz factor: e {gamma:.4g}" in done.stdout
    row = next(line for line in done.stdout.splitlines() if line.startswith("e ")).split()
    assert float(row[2]) == pytest.approx(0.5 * np.sqrt(0.5 / gamma), rel=0.01)
    assert "speed of light" not in done.stderr
