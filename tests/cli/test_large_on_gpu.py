"""Paths that a GPU takes only at sizes beyond those of `verify`."""

import numpy as np
import pytest


@pytest.fixture
def run_workload(semipic, run_case, root):
    usable = [name for name in ("cuda", "hip") if semipic.offers("backend")[name]["available"]]
    if not usable:
        pytest.skip("no GPU was found")

    def run(name, settings):
        path = root / "experiments/cases/workloads" / f"{name}.json"
        settings = {"strategy.backend": usable[0], "time.steps": 4, **settings}
        return run_case(path, settings, env={"OMP_NUM_THREADS": None}).history

    return run


def assert_same_energies(ours, theirs):
    for name in (name for name in ours if name.startswith("energy")):
        np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-9, err_msg=name)


def test_waves_that_overlap_lose_no_particle(run_workload):
    """9e7 particles make waves that are long enough for a head start. The steps run in both directions."""
    size = {"constants.ppc": 12, "strategy.precision": "double", "strategy.sort": "packed"}
    overlapping = run_workload("sheet", {**size, "strategy.deposit": "stream"})
    one_by_one = run_workload("sheet", {**size, "strategy.deposit": "moment"})
    assert_same_energies(overlapping, one_by_one)


def test_taller_tiles_solve_alike(run_workload):
    """Above 4e6 nodes, a thread takes two rows of an FP32 vector, and one of an FP64 vector."""
    size = {"constants.n": 166, "species.ions.particles_per_cell": 8, "solver.preconditioner": "chebyshev"}
    single, double = (
        run_workload("cloud", {**size, "solver.inner_precision": inner}) for inner in ("single", "double")
    )
    assert_same_energies(single, double)
    assert single["iterations"].sum() < 1.5 * double["iterations"].sum()
