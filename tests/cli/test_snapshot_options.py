"""Means over steps, further meshes, chosen particles, and electron units."""

import os

import h5py
import numpy as np
import pytest
from relativistic_plasmas import case, pairs
from scipy import constants

from semipic import load_run, plasma
from semipic.series import load_series

BACKEND = os.environ.get("SEMIPIC_TEST_BACKEND", "cpu")
EXTRAS = ["J", "JdotE", "heat_flux"]


@pytest.fixture
def setup(small_case):
    small_case["grid"]["boundaries"] = {"y": "pec"}
    small_case["time"]["steps"] = 12
    return small_case | {"smoothing": {"stencil": 27, "passes": 2}, "strategy": {"backend": BACKEND}}


def assert_means(averaged, every_step, count):
    for sample, step in enumerate(averaged["step"].values):
        expected = every_step.isel(time=slice(max(step - count + 1, 0), step + 1)).mean("time")
        for name, values in expected.items():
            np.testing.assert_allclose(
                averaged[name][sample], values, atol=1e-9 * float(abs(values).max()), err_msg=name
            )


@pytest.mark.parametrize(("count", "backend"), [(3, BACKEND), (6, BACKEND), (4, "reference")])
def test_a_snapshot_is_the_mean_of_the_steps_up_to_its_own(run_case, setup, count, backend):
    output = {"fields_every": 1, "extra_meshes": EXTRAS}
    every_step = load_run(run_case(setup, {"output": output}).folder).fields.compute()
    output |= {"fields_every": 4, "average_steps": count}
    run = run_case(setup, {"output": output, "strategy.backend": backend})
    assert_means(load_run(run.folder).fields, every_step, count)
    with h5py.File(run.snapshot(8)) as file:
        assert file["data/8"].attrs["averagedSteps"] == count
        assert file["data/8/meshes/E"].attrs["timeOffset"] == pytest.approx(-0.05 * (count - 1))


@pytest.mark.parametrize(("ranks", "writers"), [(1, 1), (3, 2)])
def test_a_mean_goes_on_through_a_resume(run_case, setup, ranks, writers):
    every_step = load_run(run_case(setup, {"output.fields_every": 1}).folder).fields.compute()
    setup["output"] = {"fields_every": 4, "average_steps": 6, "checkpoint_every": 100}
    run = run_case(setup, {"time.steps": 7, "output.writers": writers}, ranks=ranks)
    run_case(setup, {}, "--resume", out=run.folder)
    assert_means(load_run(run.folder).fields, every_step, 6)


def test_a_resume_that_changes_the_mean_says_how_many_steps_it_has(run_case, setup):
    setup["output"] = {"fields_every": 6, "average_steps": 6, "checkpoint_every": 100}
    run = run_case(setup, {"time.steps": 9})
    run_case(setup, {"output.extra_meshes": ["heat_flux"]}, "--resume", out=run.folder)
    with h5py.File(run.snapshot(12)) as file:
        assert file["data/12"].attrs["averagedSteps"] == 3


@pytest.mark.parametrize(("ranks", "precision"), [(1, "single-particles-moments-fields"), (3, "double")])
def test_the_totals_and_j_dot_e_are_those_of_the_other_meshes(run_case, setup, ranks, precision):
    names = {
        "J.x": "J.x",
        "JdotE": "JdotE",
        "ions.JdotE": "JdotE_ions",
        "ions.heat_flux.y": "heat_flux_ions.y",
    }
    setup["diagnostics"] = [{"type": "average", "quantities": [*names, "E.x"], "steps": [12]}]
    settings = {"output": {"fields_every": 12, "extra_meshes": EXTRAS}, "strategy.precision": precision}
    run = load_run(run_case(setup, settings, ranks=ranks).folder)
    fields = run.fields.isel(time=-1)
    felt, both = plasma.felt_fields(fields), plasma.moments(fields)
    np.testing.assert_allclose(fields["J.z"], both["current.z"], atol=1e-16)
    np.testing.assert_allclose(
        fields["JdotE"], sum(both[f"current.{a}"] * felt[f"E.{a}"] for a in "xyz"), atol=1e-16
    )
    np.testing.assert_allclose(fields["JdotE"], fields["JdotE_ions"] + fields["JdotE_electrons"], atol=1e-16)
    for quantity, mesh in names.items():
        np.testing.assert_allclose(run.dataset("average")[quantity][0], fields[mesh], atol=1e-16)
        assert run.dataset("average")[quantity].units == fields[mesh].units


def test_the_heat_flux_is_the_third_moment_about_the_flow(run_case):
    species = [{"name": "e", "charge_to_mass": -4, "particles_per_cell": 50, "drift": [0.1, -0.2, 0.05],
                "velocity": ["0.1*u1^3", "0.1*u1*n1", "0.05*n2^2"]}]  # fmt: skip
    setup = case([3, 1, 1], 1, 2, 0, species, scheme={})
    setup["output"] = {"fields_every": 1, "particles_every": 1, "extra_meshes": ["heat_flux"]}
    run = load_run(run_case(setup).folder)
    found = run.snapshots[0].particles("e")
    x = found.position[:, 0] - found.velocity[:, 0]
    for node in range(3):
        mass = found.charge / -4 * np.maximum(1 - np.abs((x - node + 1.5) % 3 - 1.5), 0)
        w = found.velocity - mass @ found.velocity / mass.sum()
        got = [float(run.fields[f"heat_flux_e.{a}"][0, node]) for a in "xyz"]
        assert got == pytest.approx(mass * np.sum(w * w, axis=1) @ w / 2, rel=1e-9)


def test_the_relativistic_heat_flux_has_the_classical_limit_and_is_none_in_a_hot_flow(run_case):
    def mean_flux(species, relativistic):
        quantities = [f"e.{name}" for name in ("heat_flux.x", "heat_flux.y", "momentum.x")]
        probe = [{"type": "average", "quantities": quantities, "over": ["x", "y", "z"]}]
        run = run_case(
            case([1, 1, 1], 1, 0.1, 0, species, diagnostics=probe), {"scheme.relativistic": relativistic}
        )
        return np.ravel(list(load_series(load_run(run.folder), "average").values.values()))

    skewed = [
        {
            "name": "e",
            "charge_to_mass": -1,
            "particles_per_cell": 99,
            "velocity": ["0.01*u1^3", "0.01*u1^5", 0],
        }
    ]
    assert mean_flux(skewed, True) == pytest.approx(mean_flux(skewed, False), rel=1e-3)
    *heat, momentum = mean_flux(pairs(200000, 1, (0.6, 0.5, 0)), True)
    assert np.abs(heat).max() < 5e-3 * momentum


@pytest.mark.parametrize(("ranks", "writers"), [(1, 1), (4, 2)])
def test_particles_are_limited_to_species_a_region_and_energies(run_case, setup, ranks, writers):
    setup["output"] = {"particles_every": 12, "fields_every": 12, "writers": writers}
    everyone = load_run(run_case(setup, ranks=ranks).folder).snapshots[-1].particles("ions")
    limits = {
        "particle_species": ["ions"],
        "particle_region": {"x": [0.3, 0.8]},
        "particle_energy": [0.002, 1],
    }
    run = run_case(setup, {"output": setup["output"] | limits}, ranks=ranks)
    snapshot = load_run(run.folder).snapshots[-1]
    wanted = (everyone.position[:, 0] > 0.3) & (everyone.position[:, 0] < 0.8) & (everyone.energy > 0.002)
    assert snapshot.species == ["ions"]
    assert 10 < wanted.sum() < 90
    assert np.array_equal(snapshot.particles("ions").id, everyone.id[wanted])
    start = {"initial_state": str(run.snapshot(12)), "species": setup["species"][1:]}
    assert "only in part" in run_case(setup, start, status=2).stderr


def test_a_selection_may_be_empty_and_a_misspelt_species_is_refused(run_case, setup):
    run = run_case(setup, {"output": {"particles_every": 12, "particle_energy": [5, 6]}})
    assert load_run(run.folder).snapshots[-1].particles("ions").velocity.shape == (0, 3)
    assert (
        'output.particle_species.0: "ion" is unknown'
        in run_case(setup, {"output.particle_species": ["ion"]}, status=2).stderr
    )


def test_electron_units_set_the_si_factors_and_the_labels(semipic, run_case, write_case):
    output = {"fields_every": 2, "particles_every": 2, "reference_density": 1e24}
    setup = case([8, 4, 1], 1, 0.5, 2, pairs(4, 0.01), output=output, diagnostics=[{"type": "temperature"}])
    setup["strategy"]["repeatable"] = True
    ion, electron = run_case(setup), run_case(setup, {"units": "electron"})
    assert (ion.folder / "history.csv").read_text() == (electron.folder / "history.csv").read_text()
    frequency = np.sqrt(1e24 * constants.e**2 / (constants.epsilon_0 * constants.m_e))
    with h5py.File(electron.snapshot(2)) as file:
        step = file["data/2"]
        assert step.attrs["timeUnitSI"] * frequency == pytest.approx(1)
        assert step["particles/e/mass"].attrs["unitSI"] / constants.m_e == pytest.approx(1)
        assert step["particles/e/momentum/x"].attrs["unitSI"] / (
            constants.m_e * constants.c
        ) == pytest.approx(1)
        assert step["meshes/B/x"].attrs["unitSI"] == pytest.approx(constants.m_e * frequency / constants.e)
        assert step["meshes/Pxx_e"].attrs["unitSI"] == pytest.approx(
            4e24 * np.pi * constants.m_e * constants.c**2
        )
    printed = semipic("check", write_case(setup), "--set=units=electron").stdout
    assert "d_e" in printed and "w_pe" in printed and "d_i" not in printed

    run = load_run(electron.folder)
    assert (run.fields["x"].units, run.fields["time"].units) == ("d_e", "1/w_pe")
    assert run.dataset("temperature")["e.temperature.x"].units == "m_e c^2"
    assert plasma.flux_function(run.fields).units == "m_e c^2/e"
    assert plasma.moments(run.fields)["temperature"].units == "m_e c^2"
    assert plasma.k_spectrum(run.fields["E.x"])["k"].units == "1/d_e"
    assert load_run(ion.folder).fields["x"].units == "d_i"

    onward = run_case(setup, {"units": "electron", "initial_state": str(electron.snapshot(2))})
    assert onward.history["energy_total"][0] == pytest.approx(electron.history["energy_total"][-1], rel=1e-13)
    assert "charge_to_mass" not in onward.stderr
