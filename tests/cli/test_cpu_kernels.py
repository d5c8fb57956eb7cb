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


@pytest.mark.parametrize(("cells", "dt"), [([13, 11, 37], 0.3), ([71, 75, 1], 0.02)])
def test_a_packed_store_too_large_for_the_cache_moves_every_particle(run_case, small_case, cells, dt):
    """Above 2^19 particles the move writes whole cache lines. It runs up the store and down it in turn."""
    settings = {"grid.cells": cells, "grid.length": [0.2 * n for n in cells], "time.dt": dt}
    settings |= {"species.*.particles_per_cell": 51, "strategy.precision": "single-position"}
    packed, full = (
        run_case(small_case, settings | {"strategy.sort": sort}, env={"OMP_NUM_THREADS": "3"}).history
        for sort in ("packed", "full")
    )
    assert packed["particles"][-1] > 2**19
    for column in ("energy_electric", "energy_magnetic", "energy_kinetic_electrons", "energy_kinetic_ions"):
        np.testing.assert_allclose(packed[column], full[column], rtol=1e-7, err_msg=column)


@pytest.mark.parametrize(
    ("density", "steps", "repeatable", "sort"),
    [
        ("1 + 0.5*sin(x)", 9000, False, "incremental"),
        ("0.1 + 1/cosh(8*x - 6)^2", 40, False, "incremental"),
        ("0.1 + 1/cosh(8*x - 6)^2", 9000, False, "packed"),
        ("0.1 + 1/cosh(8*x - 6)^2", 40, True, "packed"),
    ],
)
def test_auto_packs_a_sheet_that_has_time_to_clump(
    semipic, write_case, small_case, density, steps, repeatable, sort
):
    small_case["grid"] = {"cells": [8, 4, 4], "length": [1.6, 0.8, 0.8]}
    small_case["time"] = {"dt": 0.01, "steps": steps}
    small_case["strategy"]["repeatable"] = repeatable
    for species in small_case["species"]:
        species |= {"particles_per_cell": 1000, "density": density}
    assert f"sort={sort} " in semipic("check", write_case(small_case)).stdout
