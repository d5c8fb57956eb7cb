"""The field solvers as a user meets them: PETSc's presence, its options, and the preconditioner."""

import numpy as np
import pytest

PETSC = {"strategy.solver": "petsc"}


@pytest.fixture(scope="module")
def petsc(semipic):
    semipic.skip_unless_offered("solver", "petsc")


@pytest.mark.parametrize("plug_in", ["missing", "broken"])
def test_without_petsc_the_program_runs_and_says_why(semipic, run_case, small_case, tmp_path, plug_in):
    (tmp_path / "broken").write_text("not a library")
    env = {"SEMIPIC_PETSC_MODULE": str(tmp_path / plug_in)}
    offer = semipic.offers("solver", env=env)["petsc"]
    assert not offer["available"]
    assert "solver=gmres" in offer["reason"]
    assert "solver=gmres" in run_case(small_case, PETSC, env=env, status=3).stderr
    assert run_case(small_case, env=env).summary["status"] == "ok"


@pytest.mark.parametrize("ranks", [1, 2])
def test_petsc_gives_the_native_run_whatever_the_environment_says(petsc, run_case, small_case, ranks):
    settings = {**PETSC, "solver.petsc_options": "-pc_type bjacobi -sub_pc_type ilu"}
    run = run_case(small_case, settings, ranks=ranks, env={"PETSC_OPTIONS": "-ksp_type nonsense"})
    native = run_case(small_case)
    np.testing.assert_allclose(run.history["energy_electric"], native.history["energy_electric"], rtol=1e-12)
    assert run.summary["energy_error"] < 1e-14


def test_check_and_run_refuse_a_misspelt_option(petsc, semipic, run_case, write_case, small_case):
    small_case["strategy"]["solver"] = "petsc"
    small_case["solver"] = {"petsc_options": "-pc_type jacobi -ksp_tpye bcgs"}
    assert "-ksp_tpye" in semipic("check", write_case(small_case), status=2).stderr
    for ranks in (1, 2):
        run = run_case(small_case, ranks=ranks, status=2)
        assert run.stderr.count("-ksp_tpye") == 1
        assert not (run.folder / "history.csv").exists()


def test_an_option_of_the_other_solver_is_refused(petsc, run_case, small_case):
    native = run_case(small_case, {"solver.petsc_options": "-pc_type jacobi"}, status=2)
    assert "solver.petsc_options" in native.stderr
    both = {**PETSC, "solver.preconditioner": "chebyshev", "solver.petsc_options": "-pc_type jacobi"}
    assert "solver.preconditioner" in run_case(small_case, both, status=2).stderr


def test_petsc_takes_our_preconditioners(petsc, run_case, small_case):
    small_case["time"]["dt"] = 1
    plain, helped = (
        run_case(small_case, {**PETSC, "solver.preconditioner": name}) for name in ("none", "fourier")
    )
    assert helped.summary["products_mean"] < plain.summary["products_mean"] / 2


def test_petsc_writes_its_log_and_assembles_once_for_a_reused_preconditioner(petsc, run_case, small_case):
    small_case["output"] = {"timeline": True}
    for option, assemblies in (("", 4), ("-ksp_reuse_preconditioner", 1)):
        run = run_case(small_case, {**PETSC, "solver.petsc_options": f"-pc_type pbjacobi -log_view {option}"})
        assert "KSPSolve" in run.stdout
        assert (run.folder / "timeline.json").read_text().count("petsc assembly") == assemblies
        parts = run.summary["solve_seconds"]
        assert option or 0 < parts["assembly"] < parts["set_up"]


@pytest.mark.parametrize("option", ["-ksp_view_mat", "-ksp_view_pmat", "-ksp_monitor draw"])
def test_a_petsc_option_that_would_write_nothing_is_refused(petsc, run_case, small_case, option):
    assert (
        "solver.petsc_options"
        in run_case(small_case, {**PETSC, "solver.petsc_options": option}, status=2).stderr
    )


@pytest.mark.parametrize("ranks", [1, 2])
def test_auto_preconditions_a_stiff_run_and_keeps_its_energy(run_case, small_case, ranks):
    small_case["grid"] = {"cells": [9, 8, 7], "length": [0.18, 0.16, 0.14], "boundaries": {"y": "pec"}}
    auto = run_case(small_case, ranks=ranks)
    plain = run_case(small_case, {"solver.preconditioner": "none"}, ranks=ranks)
    assert auto.record["input"]["solver"]["preconditioner"] != "none"
    assert auto.summary["iterations_mean"] < plain.summary["iterations_mean"] / 4
    assert auto.summary["energy_error"] < 1e-14


def test_an_option_reaches_the_entry_that_declares_it_and_no_other(run_case, small_case):
    small_case["time"]["dt"] = 1
    small_case["solver"] = {"preconditioner": "chebyshev"}
    low, high = (run_case(small_case, {"solver.options.degree": degree}) for degree in (1, 6))
    assert high.summary["iterations_total"] < 0.7 * low.summary["iterations_total"]
    for settings in (
        {"solver.options.degree": 1.5},
        {"solver.options.degree": 2, "solver.preconditioner": "none"},
    ):
        assert "solver.options.degree" in run_case(small_case, settings, status=2).stderr
    assert "valid: degree" in run_case(small_case, {"solver.options.degre": 2}, status=2).stderr
    assert "solver.preconditioner" in run_case(small_case, {"solver.preconditioner": "ilu"}, status=2).stderr


def test_naming_a_restart_selects_gmres(run_case, small_case):
    assert run_case(small_case, {"solver.restart": 30}).record["input"]["strategy"]["solver"] == "gmres"


def edge(density):
    """w_pe dt = 1000 and c dt/dx = 5, in a magnetic field."""
    dt = 1000 / 1836**0.5
    dx, b = dt / 5, 0.1 / dt / 1836
    return {
        "name": "edge",
        "constants": {"L": 16 * dx},
        "grid": {"cells": [16, 16, 1], "length": ["L", "L", dx]},
        "time": {"dt": dt, "steps": 10},
        "fields": {"B": [0.6 * b, 0, 0.8 * b]},
        "species": [
            {
                "name": "e",
                "charge_to_mass": -1836,
                "particles_per_cell": 16,
                "thermal_speed": 0.04,
                "density": density,
            },
            {
                "name": "i",
                "charge_to_mass": 1,
                "positions_from": "e",
                "thermal_speed": 0.001,
                "density": density,
            },
        ],
        "strategy": {"backend": "cpu"},
    }


def test_an_edge_between_a_very_dense_plasma_and_vacuum_converges(run_case):
    assert run_case(edge("x<L/2?1:0")).summary["energy_error"] < 1e-10


def test_the_cures_that_a_failed_solve_names_work(run_case):
    case = edge("x<L/2?1:0")
    failed = run_case(case, {"solver.preconditioner": "none", "solver.max_iterations": 1000}, status=1).stderr
    assert "ran out of iterations" in failed
    assert "solver.preconditioner=lines" in failed
    run_case(case, {"solver.preconditioner": "lines"})


def test_empty_space_holds_no_packed_matrix(run_case, small_case):
    small_case["grid"] = {"cells": [24, 24, 24], "length": [4, 4, 4]}
    small_case["time"]["steps"] = 1

    def peak(density):
        settings = {f"species.{index}.density": density for index in (0, 1)}
        return run_case(small_case, settings).summary["peak_memory_bytes"]

    # The same number of particles, in every row or in a few.
    assert peak("x<1/6?1:0") - peak("y<1/6?1:0") > 400 * 24**3
