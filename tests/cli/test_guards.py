"""A run that goes wrong says so, with the step and the cause, and leaves what it had."""

import re
import resource

import h5py
import numpy as np
import pytest
from saved import checkpoint_steps, limited, reseal


def test_no_convergence_names_the_step_and_the_residual(run_case, small_case):
    run = run_case(small_case, {"output.checkpoint_every": 4})
    settings = {"time.steps": 8, "output.checkpoint_every": 1, "solver.max_iterations": 1}
    failed = run_case(small_case, settings, "--resume", out=run.folder, status=1)
    assert re.search(r"step 5: .*did not converge: .*residual \d", failed.stderr)
    assert (failed.summary["status"], failed.summary["steps"]) == ("failed", 4)
    assert failed.summary["reason"] in failed.stderr
    assert list(failed.history["step"]) == list(range(5))
    assert checkpoint_steps(failed) == [4]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_nan_on_one_rank_ends_all_with_one_message(run_case, small_case, ranks):
    run = run_case(small_case, {"output.checkpoint_every": 4})
    with h5py.File(run.checkpoint(4), "r+") as file:
        particles = file["particles"][...]
        particles["velocity"][-1] = np.nan
        file["particles"][...] = particles
    reseal(run.checkpoint(4))
    settings = {"time.steps": 8, "output.checkpoint_every": 1}
    failed = run_case(small_case, settings, "--resume", out=run.folder, ranks=ranks, status=1)
    assert len(re.findall(r"semipic: step 5: .*NaN", failed.stderr)) == 1
    assert np.isfinite(failed.history["energy_total"]).all()
    assert checkpoint_steps(failed) == [4]


def test_drift_beyond_the_users_limit_ends_the_run(run_case, small_case):
    settings = {"time.steps": 50, "time.theta": 1, "output.checkpoint_every": 1}
    energy = run_case(small_case, {**settings, "output.checkpoint_every": 0}).history["energy_total"]
    limit = 1 - (energy[3] + energy[4]) / 2 / energy[0]
    failed = run_case(small_case, {**settings, "guards.energy_drift": limit}, status=1)
    assert re.search(r"step 4: the energy drift .*guards.energy_drift", failed.stderr)
    assert failed.history["step"][-1] == 4
    assert checkpoint_steps(failed) == [2, 3]


def test_the_automatic_limit_catches_a_wrong_mass_matrix_and_can_be_switched_off(run_case, small_case):
    run = run_case(small_case, {"output.checkpoint_every": 4})
    with h5py.File(run.checkpoint(4), "r+") as file:
        particles = file["particles"][...]
        particles["charge"] *= 1.001  # the saved moments no longer belong to them
        file["particles"][...] = particles
    reseal(run.checkpoint(4))
    failed = run_case(small_case, {"time.steps": 8}, "--resume", out=run.folder, status=1)
    assert re.search(r"step 5: the energy drift .*automatic", failed.stderr)
    run_case(small_case, {"time.steps": 8, "guards.energy_drift": "off"}, "--resume", out=run.folder)


@pytest.mark.parametrize(
    "settings",
    [
        {"solver.tolerance": 1e-4},
        {"time.theta": 0.8},
        {"time.dt": 4},
        {"strategy.precision": "single-particles-moments-fields"},
        {"fields.B": [0, 0, 0], "species": []},
        {"fields.B": [0, 0, 0], "species.*.thermal_speed": 0},
        {"fields.B": [0, 0, 0], "species.*.thermal_speed": 1e-100},
    ],
    ids=["a loose solve", "damping", "a long step", "FP32", "nothing", "at rest", "nearly at rest"],
)
def test_the_automatic_limit_lets_sound_runs_through(run_case, small_case, settings):
    assert np.isfinite(run_case(small_case, {**settings, "time.steps": 40}).summary["energy_error"])


@pytest.mark.parametrize("overlap", [True, False])
def test_a_full_disk_names_the_file_and_spares_the_last_checkpoint(run_case, small_case, overlap):
    settings = {"output.checkpoint_every": 4, "output.checkpoints_kept": 1, "parallel.overlap": overlap}
    run = run_case(small_case, settings)
    settings["time.steps"] = 12
    size = run.checkpoint(4).stat().st_size
    for limit in [size // 10, size // 2, size - 1000]:
        full = limited(resource.RLIMIT_FSIZE, limit)
        failed = run_case(small_case, settings, "--resume", out=run.folder, preexec_fn=full, status=1)
        assert re.search(r"cannot write .*checkpoint_00000008.h5", failed.stderr)
        assert [path.name for path in (run.folder / "checkpoints").iterdir()] == [run.checkpoint(4).name]
    assert list(run_case(small_case, settings, "--resume", out=run.folder).history["step"]) == list(range(13))


@pytest.mark.parametrize("limit", [8_000, 30_000, 70_000, 110_000])
def test_a_full_disk_leaves_no_torn_snapshot(run_case, small_case, limit):
    settings = {"output.fields_every": 1, "output.particles_every": 1}
    failed = run_case(small_case, settings, preexec_fn=limited(resource.RLIMIT_FSIZE, limit), status=1)
    assert "data_00000000.h5" in failed.stderr
    assert not list((failed.folder / "openpmd").iterdir())


def test_a_full_disk_leaves_whole_rows(run_case, small_case):
    full = limited(resource.RLIMIT_FSIZE, 10_000)
    failed = run_case(small_case, {"time.steps": 200}, preexec_fn=full, status=1)
    assert "history.csv" in failed.stderr
    assert (failed.folder / "history.csv").read_text().endswith("\n")
    assert len(failed.history["residual"]) > 20


def test_a_plain_file_in_the_way_is_named_and_kept(run_case, small_case, tmp_path):
    (tmp_path / "taken").write_text("mine")
    assert "taken" in run_case(small_case, {}, "--overwrite", out=tmp_path / "taken", status=1).stderr
    assert (tmp_path / "taken").read_text() == "mine"


def test_a_failed_write_on_rank_0_ends_all_ranks(run_case, small_case, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/openpmd").write_text("mine")
    settings = {"output.fields_every": 1, "time.steps": 100_000}
    failed = run_case(small_case, settings, out=tmp_path / "out", ranks=2, status=1)
    assert len(re.findall(r"semipic: .*openpmd", failed.stderr)) == 1


def test_running_out_of_memory_gives_the_bytes_needed(semipic, run_case, small_case):
    megabyte = 2**20
    if semipic("--version", preexec_fn=limited(resource.RLIMIT_AS, 4096 * megabyte), status=None).returncode:
        pytest.skip("this build does not start under an address-space limit")
    settings = {"grid.cells": [16, 16, 16], "species.*.particles_per_cell": 40, "time.steps": 0}
    settings |= {"output.particles_every": 1, "output.fields_every": 1}

    def attempt(megabytes):
        return run_case(
            small_case, settings, preexec_fn=limited(resource.RLIMIT_AS, megabytes * megabyte), status=None
        )

    # Close in on the least memory that will do; just below it, only the output does not fit.
    too_little, enough, message = 0, 1024, ""
    while enough - too_little > 8:
        middle = (too_little + enough) // 2
        run = attempt(middle)
        if "done" in run.stdout:
            enough = middle
        else:
            too_little, message = middle, run.stderr
    needed = re.search(r"out of host memory: .*?(\d+) bytes are needed", message)
    assert needed, message
    assert too_little * megabyte < int(needed[1]) < 2 * enough * megabyte
