"""Particles that enter, leave and are absorbed, and the ledger of a run with every open feature."""

import json
import os

import numpy as np
import pytest
from scipy import stats

from semipic import load_run
from semipic.series import load_series

BACKEND = os.environ.get("SEMIPIC_TEST_BACKEND", "cpu")


@pytest.fixture
def everything():
    warm = {"particles_per_cell": 6, "drift": [0.1, 0.02, 0]}
    return {
        "grid": {"cells": [6, 5, 4], "length": [3, 2.5, 2],
                 "boundaries": {"x": "open", "y": ["open", "pec"], "z": ["pmc", "open"]}},
        "time": {"dt": 0.5, "steps": 12},
        "smoothing": {"stencil": 27, "passes": 1},
        "scheme": {"magnetic_field": "centred", "gauss": "displace"},
        "absorber": "(x-1.4)^2 + (y-1.2)^2 + (z-1)^2 < 0.3",
        "fields": {
            "B": [0, 0, 0.05], "E": [0, 0.005, 0], "admittance": 2, "conductivity": "x > 2 ? x-2 : 0",
            "B_external": [0, "0.1/(1+x^2)", "0.02*y"], "J_external": ["1e-3*sin(x+t)", 0, "1e-3*cos(0.3*t)"],
            "E_outside": [0, "0.005 + 0.01*sin(t)", "0.01*cos(y)"],
        },
        "species": [
            {"name": "e", "charge_to_mass": -4, "thermal_speed": 0.1, "at_walls": "absorb", **warm},
            {"name": "i", "charge_to_mass": 1, "thermal_speed": 0.05, "positions_from": "e", **warm},
        ],
        "strategy": {"backend": BACKEND},
        "output": {"particles_every": 12},
    }  # fmt: skip


def last_particles(run, species):
    return load_run(run.folder).snapshots[-1].particles(species)


@pytest.mark.parametrize(("shape", "theta"), [("cic", 0.5), ("tsc", 0.6)])
def test_the_ledger_closes_over_a_thousand_steps_with_everything_on(run_case, everything, shape, theta):
    run = run_case(everything, {"time.steps": 1000, "time.theta": theta, "shape": shape, "output": {}})
    history = run.history
    accounts = {name: values for name, values in history.items() if name.startswith("ledger_")}
    energy = history["energy_total"]
    assert np.abs(energy - energy[0] - sum(accounts.values())).max() < 1e-13 * energy.max()
    assert run.summary["energy_error"] < 1e-13
    assert [name for name, values in accounts.items() if abs(values[-1]) < 1e-3 * energy[0]] == [
        "ledger_theta"
    ] * (theta == 0.5)
    assert history["particles"][-1] == history["particles"][0] + run.summary["ledger"]["particles"]


@pytest.mark.parametrize(
    ("settings", "ranks"),
    [
        ({}, 1),
        ({"strategy.sort": "packed"}, 4),
        ({"strategy.deposit": "fused", "parallel.ranks": [1, 1, 2]}, 2),
        ({"strategy.sort": "partial", "shape": "tsc", "parallel.ranks": [3, 1, 1]}, 3),
    ],
)
def test_any_rank_count_has_the_particles_of_the_reference(run_case, everything, settings, ranks):
    expected = run_case(everything, {"strategy.backend": "reference", "shape": settings.get("shape", "cic")})
    run = run_case(everything, settings, ranks=ranks)
    for column in (
        "particles",
        "gauss_residual",
        "ledger_injected",
        "ledger_escaped",
        "ledger_poynting",
        "ledger_layer",
    ):
        assert run.history[column] == pytest.approx(expected.history[column], rel=1e-9, abs=1e-15)
    ids = []
    for species in "ei":
        got, wanted = last_particles(run, species), last_particles(expected, species)
        assert np.array_equal(got.id, wanted.id)
        assert got.velocity == pytest.approx(wanted.velocity, abs=1e-10)
        assert (np.sum((got.position - [1.4, 1.2, 1]) ** 2, axis=1) >= 0.3).all()
        ids += list(got.id)
    assert len(set(ids)) == len(ids)
    assert max(ids) > 2 * 6 * 120


@pytest.mark.parametrize(("backend", "ranks"), [("cpu", 1), ("cpu", 2), ("reference", 1)])
def test_a_resume_repeats_the_run_bit_for_bit(run_case, everything, backend, ranks):
    everything |= {"strategy": {"backend": backend}, "output": {"checkpoint_every": 5, "particles_every": 12}}
    whole = run_case(everything, ranks=ranks)
    parts = run_case(everything, {"time.steps": 5}, ranks=ranks)
    run_case(everything, {}, "--resume", out=parts.folder, ranks=ranks)
    assert (parts.folder / "history.csv").read_text() == (whole.folder / "history.csv").read_text()
    assert np.array_equal(last_particles(parts, "e").id, last_particles(whole, "e").id)


def test_a_resume_on_other_ranks_draws_the_same_particles(run_case, everything):
    everything["output"]["checkpoint_every"] = 5
    whole = run_case(everything)
    parts = run_case(everything, {"time.steps": 5, "strategy.backend": "reference"})
    run_case(everything, {}, "--resume", out=parts.folder, ranks=3)
    assert np.array_equal(last_particles(parts, "i").id, last_particles(whole, "i").id)
    for column in ("gauss_residual", "ledger_poynting", "ledger_layer", "ledger_antenna"):
        assert parts.history[column] == pytest.approx(whole.history[column], rel=1e-9, abs=1e-15)
    changed = run_case(
        everything, {"fields.admittance": 3, "time.steps": 20}, "--resume", out=parts.folder, status=2
    )
    assert "fields.admittance" in changed.stderr


def test_a_run_from_a_snapshot_gives_its_newcomers_new_ids(run_case, everything):
    everything["output"]["fields_every"] = 12
    first = run_case(everything)
    second = run_case(everything, {"initial_state": str(first.snapshot(12))})
    ids = np.concatenate([last_particles(second, species).id for species in "ei"])
    assert len(set(ids)) == len(ids)
    assert second.history["ledger_injected"][-1] > 0
    assert "density" not in second.stderr


def test_the_assembled_matrix_has_the_faces_and_the_layer(semipic, run_case, everything):
    """Without a filter, an exact factorisation of the assembled matrix solves the true system at once."""
    semipic.skip_unless_offered("solver", "petsc")
    solver = {"petsc_options": "-pc_type lu", "inner_precision": "double", "tolerance": 1e-12}
    run = run_case(
        everything, {"smoothing": {}, "strategy": {"backend": "cpu", "solver": "petsc"}, "solver": solver}
    )
    assert run.history["iterations"].max() <= 2


def test_gas_keeps_its_maxwellian_when_every_particle_has_been_replaced(run_case):
    """So thin that it is free. Its faces see the drift inward, outward and sideways."""
    drift, thermal = [0.05, -0.1, 0.02], [0.1, 0.05, 0.2]
    gas = {
        "name": "gas",
        "charge_to_mass": 1,
        "density": 1e-12,
        "particles_per_cell": 400,
        "drift": drift,
        "thermal_speed": thermal,
    }
    case = {
        "grid": {"cells": [6, 5, 4], "length": [1.2, 1, 1], "boundaries": dict.fromkeys("xyz", "open")},
        "time": {"dt": 0.4, "steps": 150},
        "species": [gas],
        "strategy": {"backend": BACKEND},
        "output": {"particles_every": 150, "fields_every": 150},
    }
    run = run_case(case)
    particles = last_particles(run, "gas")
    assert np.mean(particles.id < 48000) < 1e-3
    assert run.history["particles"][20:].mean() == pytest.approx(48000, rel=0.003)
    for axis, length in enumerate(case["grid"]["length"]):
        maxwellian = stats.norm(drift[axis], thermal[axis])
        assert stats.kstest(particles.velocity[:, axis], maxwellian.cdf).pvalue > 1e-3
        assert stats.kstest(particles.position[:, axis], stats.uniform(0, length).cdf).pvalue > 1e-3
    density = 4e12 * np.pi * load_run(run.folder).snapshots[-1].mesh("rho_gas").values
    for axis in range(3):
        assert np.moveaxis(density, axis, 0).mean(axis=(1, 2)) == pytest.approx(1, abs=0.04)


def test_a_cold_beam_fills_an_empty_box_and_a_species_may_be_left_unfed(run_case):
    beam = {"charge_to_mass": 1, "particles_per_cell": 3, "drift": [0.11, 0, 0], "loading": "lattice"}
    case = {
        "grid": {"cells": [10, 1, 1], "length": [10, 1, 1], "boundaries": {"x": "open"}},
        "time": {"dt": 1, "steps": 200},
        "species": [
            {"name": "fed", "density": "1e-12*(x<1e-6)", **beam},
            {"name": "left", "density": 1e-12, "inject": False, **beam},
        ],
        "output": {"particles_every": 200},
    }
    run = run_case(case)
    assert len(last_particles(run, "left").id) == 0
    assert len(last_particles(run, "fed").id) == pytest.approx(30, abs=1)
    each = 1e-12 / (4 * np.pi * 3) * 0.11**2 / 2
    assert run.history["ledger_injected"][-1] / each == pytest.approx(200 * 0.33, abs=1)


def wind(cells, steps, **more):
    plasma = {"particles_per_cell": 100 if cells[1] == 1 else 32, "drift": [0.05, 0, 0], "loading": "lattice"}
    quantities = ["e.density", "i.density", "i.current.x", "B.z", "e.pressure.xx"]
    return {
        "grid": {
            "cells": cells,
            "length": [n / 2 for n in cells],
            "boundaries": {"x": "open", "y": "open" if cells[1] > 1 else "periodic"},
        },
        "time": {"dt": 1, "steps": steps},
        "scheme": {"magnetic_field": "centred", "gauss": "displace"},
        "smoothing": {"stencil": 27, "passes": 2},
        "fields": {"B": [0, 0, 0.2], "E": [0, 0.01, 0]},
        "species": [
            {"name": "e", "charge_to_mass": -1, "thermal_speed": 0.05, **plasma},
            {"name": "i", "charge_to_mass": 0.04, "thermal_speed": 0.01, **plasma},
        ],
        "strategy": {"backend": BACKEND},
        "diagnostics": [{"type": "average", "over": ["y", "z"], "every": 10, "quantities": quantities}],
        **more,
    }


@pytest.mark.parametrize("cells", [[32, 1, 1], [12, 12, 1]])
def test_a_wind_is_still_its_inflow_after_five_transits(run_case, cells):
    series = load_series(load_run(run_case(wind(cells, 50 * cells[0])).folder), "average")
    mean = {name: values[-cells[0] :].mean(axis=0) for name, values in series.values.items()}
    assert 4 * np.pi * mean["i.density"] == pytest.approx(1, abs=0.05)
    assert -4 * np.pi * mean["e.density"] == pytest.approx(1, abs=0.06)
    assert mean["B.z"] == pytest.approx(0.2, rel=0.04)
    assert np.mean(mean["i.current.x"] / mean["i.density"]) == pytest.approx(0.05, rel=0.03)
    assert np.mean(-mean["e.pressure.xx"] / mean["e.density"]) == pytest.approx(0.05**2, rel=0.08)


@pytest.mark.parametrize("sort", ["packed", "incremental"])
def test_memory_does_not_creep_over_ten_transits(run_case, sort):
    case = wind([8, 4, 4], 0, diagnostics=[])
    case["strategy"]["sort"] = sort
    early, late = (
        run_case(case, {"time.steps": 80 * transits}).summary["peak_memory_bytes"] for transits in (3, 10)
    )
    assert late <= 1.05 * early


@pytest.mark.parametrize("where", ["body", "pmc", "pec"])
def test_gauss_counts_the_charge_that_stopped_particles_leave(run_case, where):
    """Electrons are lost first, so the place charges up until it repels them."""
    plasma = {
        "particles_per_cell": 200,
        "loading": "quiet",
        "at_walls": "reflect" if where == "body" else "absorb",
    }
    case = {
        "grid": {
            "cells": [40, 1, 1],
            "length": [2, 1, 1],
            "boundaries": {"x": "periodic" if where == "body" else where},
        },
        "time": {"dt": 0.2, "steps": 200},
        "scheme": {"gauss": "displace"},
        "absorber": "abs(x-1) < 0.2" if where == "body" else 0,
        "species": [
            {"name": "e", "charge_to_mass": -1, "thermal_speed": 0.1, **plasma},
            {"name": "i", "charge_to_mass": 1e-3, **plasma},
        ],
        "output": {"fields_every": 200},
    }
    run = run_case(case)
    e = load_run(run.folder).snapshots[-1].mesh("E", "x").values[:, 0, 0]
    divergence = np.sqrt(np.mean(np.diff(e) ** 2)) / 0.05
    assert np.abs(e).max() > 0.05
    assert run.history["gauss_residual"][-1] < 0.2 * divergence


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"grid.boundaries.x": ["open", "periodic"]}, ["grid.boundaries.x", '"open"']),
        ({"absorber": 1}, ["absorber", "every particle"]),
        ({"absorber": "x^2 + y^2 - 1"}, ["absorber", "every particle"]),
        ({"absorber": "sqrt(x-1)"}, ["absorber", "finite"]),
        ({"fields.B_external": [0, 0, "1/(x-1.5)"]}, ["fields.B_external.2", "x = 1.5", "finite"]),
        ({"fields.B_external": [0, 0, "t"]}, ["fields.B_external.2", "may depend on time"]),
        ({"fields.J_external": ["log(x)", 0, 0]}, ["fields.J_external.0", "finite"]),
        ({"fields.B_outside": [0, "1/(x-3)", 0]}, ["fields.B_outside.1", "x = 3"]),
        ({"fields.conductivity": "x-1"}, ["fields.conductivity", "negative"]),
        ({"fields.admittance": -1}, ["fields.admittance"]),
        ({"constants": {"t": 1}}, ["t is the time"]),
        ({"species.0.density": "x < 1e-9 ? -1 : 1"}, ["density", "negative"]),
    ],
)
def test_bad_input_is_refused_by_its_key(run_case, everything, settings, words):
    run = run_case(everything, settings, status=2)
    assert [word for word in words if word not in run.stderr] == []
    assert not run.folder.exists()


@pytest.mark.parametrize(("backend", "ranks"), [("cpu", 1), ("cpu", 2), ("reference", 1)])
def test_a_source_that_stops_being_finite_is_named(run_case, everything, backend, ranks):
    settings = {"fields.J_external": ["x > 2 ? 1e-3*sqrt(2-t) : 0", 0, 0], "strategy.backend": backend}
    run = run_case(everything, settings, ranks=ranks, status=2)
    assert "fields.J_external.0" in run.stderr
    assert "t = 2.25" in run.stderr
    assert len(run.history["step"]) == 5


def test_keys_for_open_faces_in_a_closed_box_are_pointed_out(run_case, everything):
    assert (
        "fields.E_outside, fields.admittance are ignored"
        in run_case(everything, {"grid.boundaries": {}}).stderr
    )


def test_the_manual_s_moon_leaves_a_wake_without_a_warning(run_case, root):
    page = (root / "docs/open-systems.md").read_text()
    case = json.loads(page.split("```jsonc\n")[1].split("```")[0])
    run = run_case(case, {"time.steps": 120, "output.fields_every": 120})
    density = 4 * np.pi * load_run(run.folder).snapshots[-1].mesh("rho_ions").values[:, :, 0]
    assert density[21:24, 15:18].mean() < 0.3
    assert density[:4].mean() == pytest.approx(1, abs=0.05)
    assert run.summary["warnings"] == []


@pytest.mark.parametrize("sort", ["none", "partial", "incremental", "packed"])
def test_a_box_with_no_particle_fills_up(run_case, everything, sort):
    for species in everything["species"]:
        species["density"] = "x < 1e-9"
    run = run_case(everything, {"strategy.sort": sort, "fields": {}})
    expected = run_case(everything, {"strategy.backend": "reference", "fields": {}})
    assert run.history["particles"][0] == 0
    assert run.history["particles"][-1] > 50
    assert np.array_equal(run.history["particles"], expected.history["particles"])
    assert run.summary["energy_error"] < 1e-13


@pytest.mark.parametrize(("preconditioner", "axes"), [("chebyshev", "xyz"), ("lines", "y")])
def test_open_faces_cost_these_preconditioners_few_more_iterations_than_walls(run_case, preconditioner, axes):
    case = wind([8, 7, 6], 2, diagnostics=[], solver={"preconditioner": preconditioner})
    case["time"]["dt"] = 4
    case["species"] = [
        {**one, "particles_per_cell": 8, "thermal_speed": 0.01, "drift": [0, 0, 0]} for one in case["species"]
    ]
    closed, opened = (
        run_case(case, {"grid.boundaries": dict.fromkeys(axes, kind), "strategy.solver": "gmres"}).summary[
            "products_mean"
        ]
        for kind in ("pec", "open")
    )
    assert opened <= 1.25 * closed
