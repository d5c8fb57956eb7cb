"""`strategy.repeatable` gives the same bits. SEMIPIC_TEST_BACKEND=cuda or hip tests that backend."""

import os

import pytest
from saved import assert_same_state

BACKEND = os.environ.get("SEMIPIC_TEST_BACKEND", "cpu")


@pytest.mark.parametrize(
    ("cells", "shape", "precision", "ranks"),
    [([8, 6, 40], "cic", "double", 1), ([40, 48, 1], "tsc", "single-particles-moments-fields", 2)],
)
def test_a_second_run_and_a_resumed_one_give_the_same_bits(
    run_case, small_case, cells, shape, precision, ranks
):
    small_case["grid"] = {"cells": cells, "length": [0.2 * n for n in cells], "boundaries": {"y": "pec"}}
    small_case["shape"] = shape
    small_case["strategy"] = {"backend": BACKEND, "precision": precision, "repeatable": True}
    small_case["output"] = {"fields_every": 9, "particles_every": 9, "checkpoint_every": 100}
    small_case["species"][0] |= {"particles_per_cell": 40, "at_walls": "absorb"}
    small_case["species"][1] |= {"particles_per_cell": 30}

    def run(steps, threads, *flags, **options):
        env = {"OMP_NUM_THREADS": str(threads)}
        return run_case(small_case, {"time.steps": steps}, *flags, ranks=ranks, env=env, **options)

    first, second = run(9, 2), run(9, 1)
    resumed = run(9, 2, "--resume", out=run(3, 2).folder)
    assert first.record["input"]["strategy"]["sort"] == "packed"
    for other in (second, resumed):
        assert (other.folder / "history.csv").read_text() == (first.folder / "history.csv").read_text()
        assert_same_state(first.snapshot(9), other.snapshot(9))
