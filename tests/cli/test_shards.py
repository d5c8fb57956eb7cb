"""`semipic matrix --shard`, and a row's own time limit."""

import os
import signal
import sys

import pytest
from studies import PIPELINES, wait_for

FAILING = {"solver.max_iterations": 1, "solver.preconditioner": "none"}


def at_once(study, matrix, count, *flags):
    processes = [
        study.semipic.start(*study.arguments(matrix, f"--shard={k}/{count}", *flags)) for k in range(count)
    ]
    for process in processes:
        process.communicate(timeout=120)
    return [process.returncode for process in processes]


def test_the_table_is_whole_when_the_last_shard_ends(study):
    variants = [FAILING, {"seed": 1}, {"strategy.deposit": "mma"}, {"seed": 2}, {"seed": 3}]
    matrix = {"axes": {"variant": variants}, "repeats": 2, "baseline": {"seed": 3}}
    study(matrix, "--shard=0/2", status=1)
    assert study.column("status") == ["failed", "pending", "skipped", "pending", "ok"]
    study(matrix, "--shard=1/2")
    assert study.column("status") == ["failed", "ok", "skipped", "ok", "ok"]
    assert "converge" in study.rows[0]["reason"]
    assert study.rows[1]["speedup"] == study.rows[4]["seconds_per_step"] / study.rows[1]["seconds_per_step"]
    assert len(study.cells) == 5

    rows, stamps = (
        study.rows,
        {path: time for path, time in study.stamps().items() if "seed" in path.parent.name},
    )
    study(matrix, status=1)
    assert study.rows[1:] == rows[1:]
    assert stamps.items() < study.stamps().items()
    assert not (study.out / "previous").exists()


@pytest.mark.parametrize("shared", [{"reference": True}, {"measure": "deposit", "frozen_at": 3}])
def test_shards_that_run_at_once_make_each_run_once(study, tmp_path, shared):
    launcher, started = tmp_path / "launcher.py", tmp_path / "started"
    launcher.write_text(
        f"import os, sys\nwith open({str(started)!r}, 'a') as log: print(sys.argv[4], file=log)\n"
        "os.execv(sys.argv[2], sys.argv[2:])"
    )
    matrix = {"axes": {"pipeline": PIPELINES, "strategy.solver": ["gmres", "bicgstab"]}, **shared}
    assert at_once(study, matrix, 5, f"--launcher={sys.executable} {launcher} {{ranks}}") == [0] * 5
    assert study.column("status") == ["ok"] * 4
    assert max(study.column("reference_error" if "reference" in shared else "stage_error")) < 1e-11
    runs = started.read_text().splitlines()
    assert len(runs) == len(set(runs)) == 5


def test_a_shard_keeps_the_rows_of_a_node_with_other_hardware(study):
    matrix = {"axes": {"seed": [1, 2]}}
    study(matrix, "--shard=0/2", env={"OMP_NUM_THREADS": "2"})
    study(matrix, "--shard=1/2")
    assert [(row["status"], row["threads"]) for row in study.rows] == [("ok", 2), ("ok", 1)]
    study({**matrix, "set": {"time.steps": 2}}, "--shard=1/2")
    assert study.column("status") == ["pending", "ok"]
    assert (study.out / "previous/results_1.json").exists()


@pytest.mark.parametrize("shard", ["2/2", "1", "-1/2", "0/0", "a/b", "1/2/3", "/2", ""])
def test_a_bad_shard_is_refused(study, shard):
    assert "--shard" in study({}, "--shard", shard, status=2).stderr
    assert not study.out.exists()


def test_a_shard_harms_no_other(study):
    matrix = {"axes": {"time.steps": [10**7, 2]}}
    with study.semipic.start(*study.arguments(matrix, "--shard=0/2")) as process:
        try:
            wait_for(lambda: any(study.out.glob("runs/*/history.csv")))
            assert "already running" in study(matrix, "--shard=0/2", status=2).stderr
            assert "another semipic matrix" in study(matrix, "--overwrite", status=2).stderr
            assert "other shards" in study(matrix, "--shard=1/2", "--overwrite", status=2).stderr
            study(matrix, "--shard=1/2")
        finally:
            os.kill(process.pid, signal.SIGTERM)
            process.communicate(timeout=60)
    assert process.returncode == 4
    assert study.column("status") == ["pending", "ok"]


@pytest.mark.parametrize("isolate", [True, False])
def test_a_time_limit_stops_its_own_row_which_goes_on_next_time(study, isolate):
    matrix = {"set": {"time.wall_limit_seconds": 0.3}, "repeats": 2, "isolate": isolate}
    matrix["axes"] = {"length": [{"time.steps": 10**7}, {"time.wall_limit_seconds": 0}]}
    reached = []
    for _ in range(2):
        study(matrix, status=4)
        assert study.column("status") == ["pending", "ok"]
        reached.append(study.record(study.rows[0]["folder"])["summary"]["steps"])
        assert study.rows[0]["reason"] == f"stopped at step {reached[-1]} by the time limit of 0.3 s"
    assert reached[0] < reached[1]
    assert len(study.stamps()) == 3


def test_a_higher_time_limit_keeps_what_has_run(study):
    matrix = {"axes": {"time.steps": [10**7, 0]}}
    study(matrix, "--set=time.wall_limit_seconds=0.3", status=4)
    before = study.record(study.rows[0]["folder"])["summary"]["steps"]
    assert "1 done earlier" in study(matrix, "--set=time.wall_limit_seconds=0.4", status=4).stdout
    assert study.record(study.rows[0]["folder"])["summary"]["resumed_step"] == before


def test_a_time_limit_stops_a_stage_that_is_timed_alone(study):
    lengths = [{"time.steps": 10**9, "time.wall_limit_seconds": 0.3}, {"time.steps": 3}]
    study({"measure": "deposit", "axes": {"length": lengths}}, status=4)
    assert study.column("status") == ["pending", "ok"]
    assert "time limit" in study.rows[0]["reason"]


def test_a_reference_that_reaches_the_time_limit_is_still_to_go(study):
    study({"set": {"time.steps": 50}})
    matrix = {"set": {"time.steps": 50}, "reference": True}
    assert "1 references to go" in study(matrix, "--set=time.wall_limit_seconds=1e-9", status=4).stdout
    assert (study.rows[0]["status"], study.rows[0]["reference_error"]) == ("ok", None)
    study(matrix)
    assert study.rows[0]["reference_error"] < 1e-9


def test_a_shard_drops_the_rows_of_a_replaced_initial_state(study, run_case, small_case):
    snapshot = run_case(small_case, {"output.fields_every": 2, "output.particles_every": 2}).snapshot(0)
    matrix = {"set": {"initial_state": str(snapshot)}, "axes": {"pipeline": PIPELINES}}
    for shard in ("0/2", "1/2"):
        study(matrix, f"--shard={shard}")
    os.utime(snapshot, (1, 1))
    study(matrix, "--shard=1/2")
    assert study.column("status") == ["pending", "ok"]
