"""`strategy.repeatable` gives the same bits. SEMIPIC_TEST_BACKEND=cuda or hip tests that backend."""

import os

import pytest
from saved import assert_same_state

BACKEND = os.environ.get("SEMIPIC_TEST_BACKEND", "cpu")
SINGLE = "single-particles-moments-fields"

# Cells, particles in each, shape, precision, sort, deposit and ranks.
RUNS = {
    "packed": ([8, 6, 40], 40, "cic", "double", "packed", "stream", 1),
    "packed_on_ranks": ([40, 48, 1], 40, "tsc", SINGLE, "packed", "stream", 2),
    "packed_with_rows": ([8, 6, 10], 40, "cic", "double", "packed", "moment", 1),
    "fused": ([8, 6, 10], 40, "cic", "double", "incremental", "fused", 1),
    "long_cells": ([3, 2, 1], 5000, "cic", "double", "incremental", "fused", 1),
    "few_arrivals_on_ranks": ([6, 4, 2], 70, "tsc", SINGLE, "incremental", "moment", 2),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_second_run_and_a_resumed_one_give_the_same_bits(run_case, small_case, name):
    cells, particles, shape, precision, sort, deposit, ranks = RUNS[name]
    small_case["grid"] = {"cells": cells, "length": [0.1 * n for n in cells], "boundaries": {"y": "pec"}}
    small_case["shape"] = shape
    small_case["strategy"] = {"backend": BACKEND, "precision": precision, "repeatable": True}
    small_case["strategy"] |= {"sort": sort, "deposit": deposit}
    small_case["output"] = {"fields_every": 9, "particles_every": 9, "checkpoint_every": 100}
    # Ever more electrons change cell, and overflow the outbox. The ions' bins are short.
    small_case["fields"]["E"] = [0.15, 0, 0]
    small_case["species"][0] |= {"particles_per_cell": particles, "thermal_speed": 0.1, "at_walls": "absorb"}
    small_case["species"][1] |= {"particles_per_cell": 30}

    def run(steps, threads, *flags, **options):
        env = {"OMP_NUM_THREADS": str(threads)}
        return run_case(small_case, {"time.steps": steps}, *flags, ranks=ranks, env=env, **options)

    first, second = run(9, 2), run(9, 1)
    resumed = run(9, 2, "--resume", out=run(3, 2).folder)
    for other in (second, resumed):
        assert (other.folder / "history.csv").read_text() == (first.folder / "history.csv").read_text()
        assert_same_state(first.snapshot(9), other.snapshot(9))


def test_auto_chooses_alike_when_the_initial_state_is_gone(run_case, small_case):
    small_case["strategy"] = {"backend": BACKEND, "repeatable": True}
    small_case["species"][0]["particles_per_cell"] = 30
    start = run_case(small_case, {"output.fields_every": 4, "output.particles_every": 4}).snapshot(4)
    small_case |= {"initial_state": str(start), "output": {"checkpoint_every": 100}}
    whole, half = (run_case(small_case, {"time.steps": steps}).folder for steps in (6, 3))
    start.unlink()
    run_case(small_case, {"time.steps": 6}, "--resume", out=half)
    assert (half / "history.csv").read_text() == (whole / "history.csv").read_text()
