"""The CPU's own kernels: the same bits on any thread count, and the same answer on any instruction set."""

import numpy as np
import pytest

DEPOSITS = ["sorted", "moment", "fused"]
# Enough particles to start the threads, on axes that are cut evenly, unevenly or not at all.
GRIDS = {"1d": [37, 1, 1], "2d": [2, 19, 1], "3d": [3, 9, 8]}


def settings_for(deposit, shape, cells):
    return {
        "strategy.sort": "incremental",
        "strategy.deposit": deposit,
        "shape": shape,
        "grid.cells": cells,
        "grid.length": [0.2 * n for n in cells],
        "species.*.particles_per_cell": 4000 // int(np.prod(cells)),
    }


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize(("deposit", "shape"), [("sorted", "cic"), ("moment", "tsc"), ("fused", "cic")])
def test_results_do_not_depend_on_the_thread_count(run_case, small_case, deposit, shape, grid):
    settings = settings_for(deposit, shape, GRIDS[grid])
    one, three = (run_case(small_case, settings, env={"OMP_NUM_THREADS": n}).history for n in "13")
    for column, values in one.items():
        np.testing.assert_array_equal(three[column], values, err_msg=column)


@pytest.mark.parametrize("shape", ["cic", "tsc"])
@pytest.mark.parametrize("deposit", DEPOSITS)
@pytest.mark.parametrize(
    ("precision", "rtol"), [("double", 1e-10), ("single-particles-moments-fields", 1e-3)]
)
def test_avx2_kernels_agree_with_the_plain_ones(run_case, small_case, deposit, shape, precision, rtol):
    settings = settings_for(deposit, shape, [5, 2, 2]) | {"strategy.precision": precision}
    plain = run_case(small_case, settings | {"strategy.sort": "none", "strategy.deposit": "atomic"}).history
    narrow = run_case(small_case, settings, env={"SEMIPIC_SIMD": "avx2"}).history
    for column in ("energy_electric", "energy_magnetic", "energy_kinetic_electrons", "energy_kinetic_ions"):
        np.testing.assert_allclose(narrow[column], plain[column], rtol=rtol, err_msg=column)


def test_an_unknown_instruction_set_is_refused_by_name(run_case, small_case):
    run = run_case(small_case, env={"SEMIPIC_SIMD": "sse"}, status=2)
    assert "SEMIPIC_SIMD" in run.stderr


def test_auto_picks_the_measured_winner(run_case, small_case):
    strategy = run_case(small_case).record["input"]["strategy"]
    assert (strategy["sort"], strategy["deposit"]) == ("incremental", "moment")
