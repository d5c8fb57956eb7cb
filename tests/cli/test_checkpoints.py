"""A run that is stopped, killed or moved to other hardware goes on to the result of the unbroken run."""

import json
import os
import random
import shutil
import signal
import time
from contextlib import suppress

import h5py
import pytest
from saved import (
    assert_same_state,
    checkpoint_steps,
    children_of,
    contents_of,
    flip,
    history_rows,
    reseal,
    wait_until,
)

PRECISIONS = [
    "double",
    "single-position",
    "single-position-velocity",
    "single-particles-moments-fields-double-mass",
    "single-particles-moments-fields",
]
PIPELINES = [
    ("none", "atomic"),
    ("full", "sorted"),
    ("partial", "moment"),
    ("incremental", "moment"),
    ("incremental", "fused"),
    ("packed", "stream"),
]


@pytest.fixture
def case(small_case):
    small_case["grid"]["boundaries"] = {"y": ["pec", "pmc"]}
    small_case["time"]["steps"] = 20
    small_case["smoothing"] = {"passes": 1}
    small_case["output"] = {
        "fields_every": 20,
        "particles_every": 20,
        "checkpoint_every": 5,
        "moments": False,
    }
    return small_case


def history_text(run):
    return (run.folder / "history.csv").read_text()


def assert_resumes_exactly(run_case, case, settings, stops=(7, 13), **options):
    unbroken = run_case(case, {**settings, "output.checkpoint_every": 0}, **options)
    settings = {**settings, "output.checkpoint_every": 100}
    broken = run_case(case, {**settings, "time.steps": stops[0]}, **options)
    for steps in [*stops[1:], 20]:
        run_case(case, {**settings, "time.steps": steps}, "--resume", out=broken.folder, **options)
    assert history_text(broken) == history_text(unbroken)
    assert_same_state(unbroken.snapshot(20), broken.snapshot(20))
    for key in ["status", "steps", "energy_error", "iterations_mean"]:
        assert broken.summary[key] == unbroken.summary[key]


@pytest.mark.parametrize("shape", ["cic", "tsc"])
@pytest.mark.parametrize("number", range(len(PIPELINES)))
def test_two_restarts_are_bit_exact(run_case, case, shape, number):
    # Each pipeline comes twice, with another precision each time.
    sort, deposit = PIPELINES[number]
    precision = PRECISIONS[(number + (shape == "tsc")) % len(PRECISIONS)]
    strategy = {"backend": "cpu", "sort": sort, "deposit": deposit, "precision": precision}
    threads = "1" if deposit == "atomic" else "2"
    assert_resumes_exactly(
        run_case, case, {"shape": shape, "strategy": strategy}, env={"OMP_NUM_THREADS": threads}
    )


def test_the_reference_restarts_bit_exactly(run_case, case):
    assert_resumes_exactly(run_case, case, {"strategy.backend": "reference"})


def test_petsc_restarts_bit_exactly(semipic, run_case, case):
    semipic.skip_unless_offered("solver", "petsc")
    assert_resumes_exactly(run_case, case, {"strategy.solver": "petsc"}, stops=[10])


@pytest.mark.parametrize("sort", ["partial", "incremental"])
def test_two_ranks_restart_bit_exactly(run_case, case, sort):
    assert_resumes_exactly(run_case, case, {"strategy.sort": sort}, stops=[10], ranks=2)


def test_a_run_moves_between_ranks_backends_and_strategies(run_case, case):
    moved = run_case(case, {"time.steps": 4, "strategy.sort": "full"}, ranks=2)
    for settings, ranks in [
        ({"time.steps": 9}, 3),
        ({"time.steps": 14, "strategy.backend": "reference"}, 1),
        ({}, 1),
    ]:
        run_case(case, settings, "--resume", out=moved.folder, ranks=ranks)
    assert_same_state(run_case(case).snapshot(20), moved.snapshot(20), 1e-11)
    assert list(moved.history["step"]) == list(range(21))


def test_more_particles_than_one_piece_are_saved_and_restored(run_case, small_case):
    small_case["output"] = {"particles_every": 2, "checkpoint_every": 1}
    small_case["time"]["steps"] = 2
    small_case["species"][0]["particles_per_cell"] = 4500
    unbroken = run_case(small_case)
    assert unbroken.summary["particles"] > 2**18
    for settings, tolerance in [({}, 0), ({"strategy.sort": "full"}, 1e-11)]:
        copy = shutil.copytree(unbroken.folder, unbroken.folder.with_name(f"copy_{tolerance}"))
        resumed = run_case(small_case, settings, "--resume-step=1", out=copy)
        assert_same_state(unbroken.snapshot(2), resumed.snapshot(2), tolerance)


def test_a_run_moves_to_the_gpu_and_back(semipic, run_case, case):
    gpus = [name for name in ("cuda", "hip") if semipic.offers("backend")[name]["available"]]
    if not gpus:
        pytest.skip("there is no GPU")
    moved = run_case(case, {"time.steps": 4})
    for steps, backend in [(9, gpus[0]), (14, gpus[0]), (20, "cpu")]:
        run_case(case, {"time.steps": steps, "strategy.backend": backend}, "--resume", out=moved.folder)
    assert_same_state(run_case(case).snapshot(20), moved.snapshot(20), 1e-11)


def test_a_change_of_precision_does_not_trip_the_guard(run_case, case):
    run = run_case(case, {"time.steps": 10, "strategy.precision": PRECISIONS[-1]})
    assert 1e-10 < run_case(case, {}, "--resume", out=run.folder).summary["energy_error"] < 1e-5


@pytest.mark.parametrize(
    ("settings", "ranks"),
    [({"species": []}, 1), ({"species.0.density": 0}, 1), ({"species.*.density": "x > 0.8 ? 1 : 0"}, 2)],
    ids=["no species", "an empty species", "on the last rank only"],
)
def test_empty_boxes_restart(run_case, case, settings, ranks):
    settings = {**settings, "parallel.ranks": [ranks, 1, 1]}
    assert_resumes_exactly(run_case, case, settings, stops=[1], ranks=ranks)


def test_the_last_few_are_kept_and_a_named_step_rewinds(run_case, case):
    settings = {"output.checkpoints_kept": 3, "time.steps": 22}
    run = run_case(case, settings)
    assert checkpoint_steps(run) == [15, 20, 22]
    assert "15, 20, 22" in run_case(case, settings, "--resume-step=10", out=run.folder, status=2).stderr
    assert "time.steps" in run_case(case, {}, "--resume", out=run.folder, status=2).stderr

    run_case(case, {"time.steps": 17}, "--resume-step=15", out=run.folder)
    assert checkpoint_steps(run) == [15, 17]
    assert list(run.history["step"]) == list(range(18))
    assert not run.snapshot(20).exists()


def test_resuming_a_finished_run_changes_no_result(run_case, case):
    run = run_case(case)
    history, summary = history_text(run), run.summary
    run_case(case, {}, "--resume", out=run.folder)
    assert history_text(run) == history
    assert run.summary["seconds_per_step"] == summary["seconds_per_step"]


def test_a_run_without_checkpoints_is_not_replaced_by_resume(run_case, small_case):
    run = run_case(small_case)
    before = contents_of(run.folder)
    refused = run_case(small_case, {"output.checkpoint_every": 2}, "--resume", out=run.folder, status=2)
    assert "no checkpoint" in refused.stderr
    assert contents_of(run.folder) == before


def test_a_change_to_the_physics_is_refused_by_name(run_case, case):
    case["constants"] = {"ripple": 0.1, "end": 5}
    case["time"]["steps"] = "end"
    case["species"][0]["density"] = "1 + ripple*sin(2*pi*x)"
    run = run_case(case)
    before = contents_of(run.folder)
    for key, value in {
        "time.dt": 0.2,
        "time.theta": 0.6,
        "grid.cells.0": 6,
        "grid.boundaries.x": "pec",
        "shape": "tsc",
        "smoothing.passes": 2,
        "fields.B_external.2": 1,
        "species.1.charge_to_mass": 2,
        "constants.ripple": 0.2,
        "seed": 2,
    }.items():
        settings = {"fields.B_external": [0, 0, 0], key: value}
        assert key in run_case(case, settings, "--resume", out=run.folder, status=2).stderr
    assert contents_of(run.folder) == before
    assert (
        run_case(case, {"constants.end": 8, "name": "longer"}, "--resume", out=run.folder).summary["steps"]
        == 8
    )


def test_damage_anywhere_in_a_checkpoint_is_noticed(run_case, case):
    run = run_case(case)
    last = run.checkpoint(20)
    size = last.stat().st_size
    for place in [0, 30, 511, 512, size - 1, *random.Random(1).sample(range(size), 15)]:
        flip(last, place)
        assert "damaged" in run_case(case, {}, "--resume-step=20", out=run.folder, status=1).stderr
        flip(last, place)


@pytest.mark.parametrize("size", [0, 20_000])
def test_a_torn_checkpoint_falls_back_to_the_last_good_one(run_case, case, size):
    run = run_case(case)
    history = history_text(run)
    os.truncate(run.checkpoint(20), size)
    (run.folder / "history.csv").write_text(history[:-30])
    resumed = run_case(case, {}, "--resume", out=run.folder)
    assert "checkpoint_00000020.h5 is damaged" in resumed.stderr
    assert resumed.summary["resumed_step"] == 15
    assert history_text(run) == history


def test_with_no_good_checkpoint_all_ranks_refuse(run_case, case):
    run = run_case(case)
    for step in checkpoint_steps(run):
        flip(run.checkpoint(step), 5000)
    before = contents_of(run.folder)
    assert run_case(case, {}, "--resume", out=run.folder, ranks=2, status=1).stderr.count("semipic:") == 1
    assert contents_of(run.folder) == before


def test_a_later_format_is_refused(run_case, case):
    run = run_case(case)
    with h5py.File(run.checkpoint(20), "r+") as file:
        file.attrs["format_version"] = 3
    reseal(run.checkpoint(20))
    assert "format 3" in run_case(case, {}, "--resume", out=run.folder, status=3).stderr


def test_a_checkpoint_of_format_1_still_resumes(root, run_case, tmp_path):
    data = root / "tests/cli/format_1"
    (tmp_path / "old/checkpoints").mkdir(parents=True)
    shutil.copy(data / "checkpoint_00000002.h5", tmp_path / "old/checkpoints")
    settings = {"output.fields_every": 4, "output.particles_every": 4, "time.steps": 4}
    resumed = run_case(data / "case.json", settings, "--resume", out=tmp_path / "old")
    settings |= {"initial_state": str(data / "data_00000002.h5"), "time.steps": 2}
    settings |= {"output.fields_every": 2, "output.particles_every": 2}
    assert_same_state(run_case(data / "case.json", settings).snapshot(2), resumed.snapshot(4), 1e-11)


def test_keys_that_an_old_checkpoint_lacks_take_their_defaults(root, run_case, tmp_path):
    data = root / "tests/cli/format_1"
    with h5py.File(data / "checkpoint_00000002.h5") as file:
        old = json.loads(file["record"][...].tobytes())["input"]
    (tmp_path / "old/checkpoints").mkdir(parents=True)
    shutil.copy(data / "checkpoint_00000002.h5", tmp_path / "old/checkpoints")

    def resume(settings, **options):
        return run_case(data / "case.json", settings, "--resume", out=tmp_path / "old", **options)

    refusal = resume({"species.0.at_walls": "absorb"}, status=2).stderr
    assert 'species.0.at_walls was "reflect" and is now "absorb"' in refusal
    new = resume({"time.steps": 3}).record["input"]
    assert "at_walls" in new["species"][0].keys() - old["species"][0].keys()


@pytest.mark.parametrize(
    ("name", "ranks", "target"),
    [
        ("SIGTERM", 1, "program"),
        ("SIGINT", 1, "program"),
        ("SIGUSR1", 2, "mpirun"),
        ("SIGTERM", 2, "one rank"),
    ],
)
def test_a_signal_stops_the_run_with_a_checkpoint(
    semipic, run_case, write_case, small_case, tmp_path, name, ranks, target
):
    folder = tmp_path / "stopped"
    arguments = ["run", write_case(small_case), "--out", folder, "--set", "time.steps=1e7"]
    with semipic.start(*arguments, ranks=ranks) as process:
        wait_until(lambda: history_rows(folder) > 2, process)
        os.kill(max(children_of(process.pid)) if target == "one rank" else process.pid, signal.Signals[name])
        assert process.wait(timeout=60) == 4
    summary = json.loads((folder / "run.json").read_text())["summary"]
    assert (summary["status"], summary["reason"]) == ("stopped", name)
    steps = summary["steps"] + 2
    resumed = run_case(small_case, {"time.steps": steps}, "--resume", out=folder)
    assert resumed.summary["resumed_step"] == summary["steps"]
    assert list(resumed.history["step"]) == list(range(steps + 1))


def test_a_time_limit_stops_the_run_and_each_job_gets_further(run_case, small_case):
    run = run_case(small_case, {"time.steps": 3, "time.wall_limit_seconds": 1e-6}, status=4)
    assert checkpoint_steps(run) == [1]
    run_case(small_case, {"time.steps": 3}, "--resume", "--time-limit=1e-6", out=run.folder, status=4)
    run_case(small_case, {"time.steps": 3}, "--resume", "--time-limit=1e-6", out=run.folder)
    assert history_text(run) == history_text(run_case(small_case, {"time.steps": 3}))


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 2], ids=["one file", "in pieces"])
def test_a_kill_at_any_moment_is_resumed_to_the_right_result(
    semipic, run_case, write_case, case, tmp_path, ranks
):
    kills = 100 if os.environ.get("SEMIPIC_FULL_TRIALS") == "1" else 4
    # The files take most of the time, so many kills meet one half written.
    case["output"] |= {"fields_every": 10, "checkpoint_every": 4, "writers": ranks}
    path = write_case(case)
    unbroken = run_case(path, ranks=ranks)
    seconds = unbroken.summary["wall_seconds"] - unbroken.summary["setup_seconds"]
    chance = random.Random(7)
    done = torn = 0
    for attempt in range(20 * kills):
        folder = tmp_path / f"killed_{attempt}"
        overlap = f"--set=parallel.overlap={json.dumps(attempt % 2 == 0)}"
        with semipic.start("run", path, "--out", folder, overlap, ranks=ranks) as process:
            wait_until((folder / "run.json").exists, process)
            victims = children_of(process.pid) or [process.pid]
            time.sleep(chance.uniform(0, seconds))
            for pid in victims:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        if process.returncode == 0:
            continue
        torn += any(folder.rglob("*.part"))
        for name in folder.rglob("*.h5"):
            h5py.File(name, "r").close()
        resumed = run_case(path, {}, "--resume", out=folder, ranks=ranks)
        assert history_text(resumed) == history_text(unbroken)
        for step in [0, 10, 20]:
            assert_same_state(unbroken.snapshot(step), resumed.snapshot(step))
        assert not any(folder.rglob("*.part"))
        done += 1
        if done == kills:
            break
    print(f"{done} kills, {torn} of them while a file was being written")
    assert done == kills
