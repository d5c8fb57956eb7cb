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
    other = run_case(small_case, {**PETSC, "solver.preconditioner": "chebyshev"}, status=2)
    assert "solver.preconditioner" in other.stderr


@pytest.mark.parametrize("ranks", [1, 2])
def test_auto_preconditions_a_stiff_run_and_keeps_its_energy(run_case, small_case, ranks):
    small_case["grid"] = {"cells": [9, 8, 7], "length": [0.18, 0.16, 0.14], "boundaries": {"y": "pec"}}
    auto = run_case(small_case, ranks=ranks)
    plain = run_case(small_case, {"solver.preconditioner": "none"}, ranks=ranks)
    assert auto.record["input"]["solver"]["preconditioner"] == "chebyshev"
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
