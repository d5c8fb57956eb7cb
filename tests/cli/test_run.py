"""`semipic run` and `list`: the record, the history, the folder's rules and the stages timed alone."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from saved import assert_same_state, contents_of, history_rows, wait_until

SNAPSHOTS = {"output.fields_every": 4, "output.particles_every": 4}


def test_the_history_and_the_record_agree(run_case, small_case):
    run = run_case(small_case)
    history, summary = run.history, run.summary
    energies = ["energy_electric", "energy_magnetic", "energy_kinetic_electrons", "energy_kinetic_ions"]
    tail = ["particles", "gauss_residual", "iterations", "residual"]
    assert list(history) == ["step", "time", "energy_total", *energies, *tail]
    assert list(history["time"]) == [0.1 * step for step in range(5)]
    total = history["energy_total"]
    assert list(total) == list(sum(history[name] for name in energies))
    assert (summary["status"], summary["steps"], summary["particles"]) == ("ok", 4, 420)
    assert summary["energy_error"] == np.abs((total - total[0]) / total[0]).max() < 1e-14
    assert summary["iterations_mean"] == history["iterations"][1:].mean()
    assert summary["particle_steps_per_second"] == pytest.approx(420 / summary["seconds_per_step"])
    assert summary["stage_seconds"]["solve"] > 0
    assert summary["peak_memory_bytes"] > 420 * 64
    assert {"device", "compiler", "revision", "ranks", "threads"} <= run.record["machine"].keys()
    assert "step 1/4" in run.stdout
    assert "left" in run.stdout


def test_the_recorded_input_repeats_the_run(run_case, small_case):
    first = run_case(small_case)
    assert "auto" not in first.record["input"]["strategy"].values()
    second = run_case(first.record["input"])
    assert second.record["input"] == first.record["input"]
    assert (second.folder / "history.csv").read_text() == (first.folder / "history.csv").read_text()


def test_the_reference_writes_the_same_files(run_case, small_case):
    reference = run_case(small_case, {**SNAPSHOTS, "strategy.backend": "reference"})
    assert_same_state(reference.snapshot(4), run_case(small_case, SNAPSHOTS).snapshot(4), 1e-11)


def test_a_sparse_history_has_only_its_multiples(run_case, small_case):
    run = run_case(small_case, {"time.steps": 7, "output.history_every": 3})
    assert list(run.history["step"]) == [0, 3, 6]
    assert run.summary["steps"] == 7


def test_results_are_replaced_only_with_overwrite_and_valid_input(run_case, small_case, tmp_path):
    folder = tmp_path / "résultats d'été"
    run_case(small_case, {**SNAPSHOTS, "output.checkpoint_every": 2}, out=folder)
    foreign = ["notes.txt", "openpmd/data_mine.h5", "checkpoints/checkpoint_00000002.h5.bak"]
    for name in foreign:
        (folder / name).write_text("mine")
    before = contents_of(folder)

    assert "--overwrite" in run_case(small_case, out=folder, status=2).stderr
    run_case(small_case, {"time.dt": -1}, "--overwrite", out=folder, status=2)
    run_case(small_case, {"strategy.deposit": "mma"}, "--overwrite", out=folder, status=3)
    assert contents_of(folder) == before

    run_case(small_case, {"time.steps": 1}, "--overwrite", out=folder)
    assert {str(name) for name in contents_of(folder)} == {"run.json", "history.csv", *foreign}


def test_a_run_keeps_out_of_the_folder_of_a_matrix(semipic, run_case, write_case, small_case, tmp_path):
    folder = tmp_path / "matrix"
    semipic("matrix", write_case({"case": small_case, "reference": False}), "--out", folder)
    assert "holds a matrix" in run_case(small_case, None, "--overwrite", out=folder, status=2).stderr
    assert not (folder / "run.json").exists()


def test_two_runs_cannot_share_a_folder(semipic, run_case, write_case, small_case, tmp_path):
    folder = tmp_path / "shared"
    with semipic.start("run", write_case(small_case), "--out", folder, "--set", "time.steps=1e6") as first:
        wait_until(lambda: history_rows(folder) > 0, first)
        second = run_case(small_case, {}, "--overwrite", out=folder, status=None)
        first.kill()
    assert "another run" in second.stderr


def test_a_closed_pipe_does_not_end_a_run(semipic, write_case, small_case, tmp_path):
    with semipic.start("run", write_case(small_case), "--out", tmp_path / "out") as process:
        process.stdout.close()
        assert process.wait(timeout=60) == 0


def test_bad_input_on_many_ranks_is_reported_once(run_case, small_case):
    run = run_case(small_case, {"time.step": 3}, ranks=3, status=2)
    assert run.stderr.count("semipic:") == 1
    assert not run.folder.exists()


@pytest.mark.parametrize(
    "flags",
    [
        ["--resume", "--overwrite"],
        ["--measure", "everything"],
        ["--quantities", "mass"],
        ["--measure", "push", "--resume"],
        ["--time-limit", "-1"],
        ["--set", "time.steps=1", "time.dt=2"],
        ["--resume"],
    ],
    ids=" ".join,
)
def test_usage_errors_write_nothing(run_case, small_case, flags):
    run = run_case(small_case, {}, *flags, status=2)
    assert run.stderr.startswith("semipic: ")
    assert not run.folder.exists()


@pytest.mark.parametrize(
    ("stage", "quantities"),
    [("deposit", "all"), ("deposit", "scalar-mass"), ("sort", "all"), ("push", "all"), ("solve", "all")],
)
def test_one_stage_is_timed_alone(run_case, small_case, stage, quantities):
    summary = run_case(small_case, {}, "--measure", stage, "--quantities", quantities).summary
    assert (summary["measure"], summary["steps"], summary["particles"]) == (stage, 4, 420)
    assert summary["stage_seconds"] == {stage: summary["seconds_per_step"]}
    assert summary["seconds_per_step"] > 0
    assert stage != "solve" or summary["iterations_mean"] > 1


def test_list_gives_a_reason_for_whatever_cannot_run(semipic):
    axes = json.loads(semipic("list", "--json").stdout)
    assert {"backend", "sort", "deposit", "precision", "shape", "solver", "transport"} <= axes.keys()
    table = semipic("list").stdout
    for offer in (offer for offers in axes.values() for offer in offers):
        assert offer["available"] == (offer["reason"] == "")
        assert offer["summary"] in table


def test_help_and_version(semipic):
    assert "--resume-step" in semipic("run", "--help").stdout
    assert semipic("--version").stdout.startswith("semipic ")
    assert "verify" in semipic(status=2).stderr
    assert "rnu" in semipic("rnu", status=2).stderr


@pytest.mark.slow
def test_a_long_run_has_flat_memory_and_keeps_its_energy(semipic, write_case, small_case, tmp_path):
    steps = 100_000 if os.environ.get("SEMIPIC_FULL_TRIALS") == "1" else 10_000
    small_case["grid"] = {"cells": [16, 1, 1], "length": [3.2, 0.2, 0.2]}
    small_case["time"]["steps"] = steps
    small_case["output"] = dict.fromkeys(["fields_every", "particles_every", "checkpoint_every"], steps // 20)
    folder = tmp_path / "long"
    resident = []
    # AddressSanitizer would hold freed memory back.
    env = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"}
    with semipic.start("run", write_case(small_case), "--out", folder, env=env) as process:
        for step in [steps // 4, steps * 3 // 4]:
            wait_until((folder / f"openpmd/data_{step:08d}.h5").exists, process, seconds=600)
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            resident.append(pages * os.sysconf("SC_PAGESIZE"))
        assert process.wait(timeout=600) == 0
    energy_error = json.loads((folder / "run.json").read_text())["summary"]["energy_error"]
    print(f"{steps} steps: resident bytes {resident}, energy error {energy_error:.2g}")
    assert resident[1] < resident[0] + 2**21
    # One rounding of the energy in each step, all to the same side.
    assert energy_error < steps * np.finfo(float).eps
