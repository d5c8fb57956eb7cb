"""What a study of the solvers needs: histories, counts, the exported system, and one system for all rows."""

import json

import numpy as np
import pytest
import scipy.io


@pytest.fixture
def case(small_case):
    small_case["grid"] = {"cells": [12, 4, 3], "length": [1.2, 0.5, 0.4], "boundaries": {"y": ["pec", "pmc"]}}
    small_case["smoothing"] = {"stencil": 7, "passes": 1}
    return small_case


def convergence(run):
    return np.genfromtxt(run.folder / "convergence.csv", delimiter=",", names=True)


def system(folder, step):
    a, b, x = (scipy.io.mmread(folder / f"systems/step_{step:08d}/{name}.mtx") for name in "Abx")
    return a.toarray(), b.ravel(), x.ravel()


@pytest.mark.parametrize("solver", ["gmres", "bicgstab", "petsc"])
def test_the_history_of_each_solve_ends_at_its_counts(semipic, run_case, case, solver):
    semipic.skip_unless_offered("solver", solver)
    case["solver"] = {"preconditioner": "fourier", "inner_precision": "single"}
    run = run_case(case, {"output.convergence": True, "strategy.solver": solver})
    table = convergence(run)
    assert table.dtype.names == ("step", "round", "iteration", "products", "residual", "seconds")
    solves = [table[table["step"] == step] for step in range(1, 5)]
    for solve in solves:
        assert solve["residual"][0] == 1
        assert solve["residual"][-1] < 1e-15
        assert np.all(np.diff(solve["seconds"]) >= 0)
        assert set(solve["iteration"]) == set(range(int(solve["iteration"][-1]) + 1))
    for total, column in (("products", "products"), ("iterations", "iteration"), ("rounds", "round")):
        assert run.summary[f"{total}_total"] == sum(solve[column][-1] for solve in solves)
    per_iteration = 1.5 if solver == "bicgstab" else 1
    assert run.summary["products_mean"] > per_iteration * run.summary["iterations_mean"]
    assert run.summary["reductions_total"] >= run.summary["rounds_total"]
    assert min(run.summary["solve_seconds"][part] for part in ("set_up", "apply")) > 0

    unrecorded = run_case(case, {"strategy.solver": solver})
    np.testing.assert_array_equal(unrecorded.history["energy_electric"], run.history["energy_electric"])


def test_a_resumed_run_keeps_its_solves_once(run_case, case):
    case["output"] = {"convergence": True, "checkpoint_every": 2, "systems_at": [1, 4]}
    run = run_case(case)
    whole = convergence(run)
    run_case(case, {"output.systems_at": [1, 3]}, "--resume-step=2", out=run.folder)
    np.testing.assert_array_equal(convergence(run)[["step", "residual"]], whole[["step", "residual"]])
    assert sorted(path.parent.name[-1] for path in run.folder.glob("systems/*/A.mtx")) == ["1", "3"]


@pytest.mark.parametrize("shape", ["cic", "tsc"])
def test_an_outside_solver_finds_the_same_field_from_the_exported_system(run_case, case, shape):
    settings = {"output.systems_at": [2], "shape": shape, "grid.cells": [20, 4, 3]}
    a, b, x = system(run_case(case, settings).folder, 2)
    assert a.shape == (3 * 20 * 5 * 3,) * 2
    np.testing.assert_allclose(np.linalg.solve(a, b), x, rtol=0, atol=1e-13 * np.abs(x).max())
    for one, two in zip((a, b, x), system(run_case(case, settings, ranks=2).folder, 2), strict=True):
        np.testing.assert_allclose(two, one, rtol=0, atol=1e-12 * np.abs(one).max())


def test_a_system_too_large_is_refused_with_its_size(semipic, write_case, case):
    case["grid"]["cells"] = [100, 99, 100]
    case["output"] = {"systems_at": [1]}
    assert (
        "output.systems_at: the matrix has 3000000 rows"
        in semipic("check", write_case(case), status=3).stderr
    )


@pytest.mark.parametrize(("backend", "ranks"), [("cpu", 1), ("cpu", 2), ("reference", 1)])
def test_exact_energy_at_a_loose_tolerance(run_case, case, backend, ranks):
    settings = {"solver.tolerance": 1e-4, "time.steps": 20, "strategy.backend": backend}
    loose = run_case(case, settings, ranks=ranks)
    exact = run_case(case, {**settings, "solver.exact_energy": True}, ranks=ranks)
    assert loose.summary["energy_error"] > 1e-10
    assert "energy_factor" not in loose.history
    assert exact.summary["energy_error"] < 1e-14
    assert 0 < np.abs(exact.history["energy_factor"] - 1).max() == exact.summary["energy_factor_error"] < 2e-4


def test_every_row_of_a_frozen_matrix_solves_the_system_of_that_step(
    semipic, write_case, run_case, case, tmp_path
):
    methods = [
        {"strategy.solver": "gmres", "solver.preconditioner": "none", "solver.tolerance": 1e-3},
        {"strategy.solver": "bicgstab", "solver.preconditioner": "tiles", "solver.tolerance": 1e-9},
    ]
    case["output"] = {"systems_at": [3], "convergence": True}
    matrix = {"name": "frozen", "case": case, "measure": "solve", "frozen_at": 3, "axes": {"method": methods}}
    out = tmp_path / "frozen"
    semipic("matrix", write_case(matrix), "--out", out)
    expected_a, expected_b, _ = system(run_case(case).folder, 3)
    for row, method in zip(json.loads((out / "results.json").read_text())["rows"], methods, strict=True):
        a, b, x = system(out / row["folder"], 3)
        np.testing.assert_allclose(a, expected_a, rtol=0, atol=1e-13)
        np.testing.assert_allclose(b, expected_b, rtol=0, atol=1e-13)
        assert row["stage_error"] == pytest.approx(np.linalg.norm(b - a @ x) / np.linalg.norm(b), rel=1e-4)
        assert row["stage_error"] <= method["solver.tolerance"]

    semipic("report", out)
    page = (out / "report.html").read_text()
    for figure in ("The last solve of 2", "Work against precision", "performance profile"):
        assert figure in page

    matrix["measure"] = "run"
    assert "frozen_at" in semipic("matrix", write_case(matrix), "--out", out, status=2).stderr


@pytest.mark.parametrize("stage", ["deposit", "push"])
def test_stage_error_tells_the_precision_levels_apart(run_case, case, stage):
    full, single = (
        run_case(case, {"strategy.precision": level}, "--measure", stage).summary["stage_error"]
        for level in ("double", "single-particles-moments-fields")
    )
    assert full < 1e-13
    assert 1e-10 < single < 1e-4
