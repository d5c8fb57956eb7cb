"""What stands behind a time: its samples, its interval, its error, and the build that made it."""

import json
import shutil
import socket
import statistics
import sys
from datetime import datetime, timezone

import pytest
from studies import PIPELINES

from semipic.timing import Estimate


def samples_of(folder):
    times = json.loads((folder / "run.json").read_text())["step_times"]
    return dict(zip(times["step"], times["seconds"], strict=True))


def set_times(study, row, times):
    """Puts chosen times in the place of a row's measured ones; the next `matrix` reads them back."""
    for repeat, seconds in enumerate(times, start=1):
        path = study.out / (row["folder"] + (f".{repeat}" if repeat > 1 else "")) / "run.json"
        record = json.loads(path.read_text())
        record["summary"]["seconds_per_step"] = seconds
        path.write_text(json.dumps(record))


@pytest.mark.parametrize("flags", [[], ["--measure=deposit"]])
def test_a_run_keeps_the_samples_of_its_median(run_case, small_case, flags):
    run = run_case(small_case, {"time.steps": 12}, *flags)
    samples, time = samples_of(run.folder), Estimate.of(run.summary)
    assert list(samples) == list(range(1, 13))
    assert time.low < time.value == statistics.median(samples.values()) < time.high


def test_the_samples_of_a_resumed_run_carry_their_own_steps(run_case, small_case):
    first = run_case(small_case, {"output.checkpoint_every": 4})
    run_case(small_case, {"time.steps": 7}, "--resume", out=first.folder)
    assert list(samples_of(first.folder)) == [5, 6, 7]


def test_the_record_says_where_when_and_with_what(run_case, small_case):
    machine = run_case(small_case, env={"SEMIPIC_SIMD": "avx2", "TZ": "XXX-9"}).record["machine"]
    assert machine["host"] == socket.gethostname()
    age = datetime.now(timezone.utc) - datetime.strptime(machine["date"], "%Y-%m-%dT%H:%M:%S%z")
    assert 0 <= age.total_seconds() < 600
    assert machine["build_type"]
    assert "-fopenmp" in machine["flags"]
    assert machine["simd"] in ("avx2", "portable")
    assert all(any(map(str.isdigit, machine["libraries"][name])) for name in ("MPI", "HDF5", "fmt"))


def test_a_speedup_within_the_noise_is_flagged_wherever_it_is_shown(study):
    matrix = {"axes": {"seed": [1, 2, 3]}, "repeats": 3, "baseline": {"seed": 1}}
    study(matrix)
    for row, times in zip(study.rows, ([2.0, 2.02, 1.98], [1.0, 1.01, 0.99], [1.8, 1.3, 2.4]), strict=True):
        set_times(study, row, times)
    lines = study(matrix).stdout.splitlines()
    base, clear, noisy = study.rows
    assert noisy["seconds_per_step_samples"] == [1.8, 1.3, 2.4]
    # 1% of scatter over three repeats: sqrt(4.30^2 + 1.48^2) / sqrt(3) per cent.
    assert clear["seconds_per_step_high"] == pytest.approx(1.0266, abs=2e-4)
    assert study.column("speedup_supported") == [None, True, False]
    for row in (clear, noisy):
        stored, derived = Estimate.of(row, "speedup"), Estimate.of(base) / Estimate.of(row)
        assert (stored.low, stored.high) == pytest.approx((derived.low, derived.high))
    assert ["x?" in line for line in lines if line.startswith("seed=")] == [False, False, True]
    study.semipic("report", study.out)
    assert (study.out / "report.html").read_text().count(", within the noise") == 1


@pytest.mark.parametrize("stage", ["deposit", "push"])
def test_a_state_too_large_for_the_reference_still_has_its_stage_error(study, stage):
    large = {
        "grid.cells": [40, 30, 6],
        "grid.boundaries.y": "pec",
        "species.*.particles_per_cell": 1,
        "time.steps": 1,
    }
    levels = [
        {"strategy.precision": "double", "ranks": 2},
        {"strategy.precision": "single-particles-moments-fields"},
    ]
    assert "stage error" in study({"measure": stage, "set": large, "axes": {"level": levels}}).stdout
    full, single = study.column("stage_error")
    assert 0 < full < 1e-13
    assert 1e-10 < single < 1e-4
    if stage == "deposit":
        study.semipic("report", study.out)
        assert (study.out / "figures/speed_against_error.png").exists()


def copy_of(semipic, path, suffix=b""):
    """The same revision as the program, but with `suffix` another file."""
    path.with_suffix(".new").write_bytes(semipic.path.read_bytes() + suffix)
    path.with_suffix(".new").chmod(0o755)
    path.with_suffix(".new").replace(path)
    return type(semipic)(path)


def test_a_rebuilt_program_times_its_rows_again(study, semipic, tmp_path):
    counts = []
    for suffix in (b"", b"", b"another kernel"):
        study.semipic = copy_of(semipic, tmp_path / "program", suffix)
        study({})
        counts.append(len(study.stamps()))
    assert counts == [1, 1, 2]


def test_a_program_that_is_rebuilt_under_a_matrix_stops_it(study, semipic, tmp_path):
    study.semipic = copy_of(semipic, tmp_path / "program")
    launcher = tmp_path / "launcher.py"
    launcher.write_text(
        "import os, shutil, subprocess, sys\nsubprocess.run(sys.argv[2:])\n"
        "os.replace(shutil.copy(sys.argv[2], sys.argv[2] + '.new'), sys.argv[2])"
    )
    done = study({"axes": {"seed": [1, 2]}}, f"--launcher={sys.executable} {launcher} {{ranks}}", status=1)
    assert "rebuilt" in done.stderr
    assert study.column("status") == ["ok", "pending"]


def test_two_matrices_are_compared_row_by_row(study, semipic, run_case, small_case, tmp_path):
    def tabulate(matrix, times):
        study(matrix, "--overwrite")
        for row, own in zip(study.rows, times, strict=False):
            set_times(study, row, own)
        study(matrix)

    def line(output, start):
        return next(text for text in output.splitlines() if text.startswith(start))

    tabulate({"axes": {"pipeline": PIPELINES}, "repeats": 2}, [[4.0, 4.01], [1.0, 1.5]])
    first = shutil.move(study.out, tmp_path / "first")
    more = [*reversed(PIPELINES), {"strategy.deposit": "moment"}]
    tabulate({"axes": {"kernel": more}, "repeats": 2}, [[1.0, 1.2], [2.0, 2.005]])
    output = semipic("compare", first, study.out, "--tolerance=1e-11").stdout
    assert " 2 (" in line(output, "sort=none")
    assert line(output, "sort=none").endswith("B is faster")
    assert line(output, "sort=full").endswith("within the noise")
    assert line(output, "deposit=moment").endswith("only in B")

    tabulate({"axes": {"pipeline": PIPELINES}, "set": {"seed": 5}}, [])
    assert line(semipic("compare", first, study.out, "--tolerance=1e-11", status=1).stdout, "seed").endswith(
        "5"
    )
    assert (
        "two runs or two matrices" in semipic("compare", run_case(small_case).folder, first, status=2).stderr
    )


def test_compare_names_a_case_that_changed_under_the_same_settings(study, semipic, tmp_path):
    study({"axes": {"pipeline": PIPELINES}})
    first = shutil.move(study.out, tmp_path / "first")
    study.case["time"]["dt"] = 0.0625
    study({"axes": {"pipeline": PIPELINES}})
    lines = semipic("compare", first, study.out).stdout.splitlines()
    assert [line.split()[-1] for line in lines if line.startswith("time.dt")] == ["0.0625"]
    shutil.rmtree(first / "runs")
    assert "Cases: not compared" in semipic("compare", first, study.out).stdout


def test_a_tolerance_judges_one_stage_by_its_error(study, semipic):
    study({"measure": "deposit", "set": {"strategy.precision": "single-particles-moments-fields"}})
    semipic("compare", study.out, study.out, "--tolerance=1e-4")
    assert "stage_error" in semipic("compare", study.out, study.out, "--tolerance=1e-11", status=1).stdout


def test_each_measure_has_its_figure_of_speed_against_error(study):
    study({"axes": {"measure": ["run", "deposit", "solve"], "pipeline": PIPELINES}})
    study.semipic("report", study.out)
    drawn = sorted(path.stem for path in study.out.glob("figures/speed_against_error*.png"))
    assert drawn == ["speed_against_error_deposit", "speed_against_error_run"]


def test_a_table_without_intervals_is_still_drawn_and_compared(study):
    study({"axes": {"seed": [1, 2], "pipeline": PIPELINES}, "baseline": {"seed": 1}})
    path = study.out / "results.json"
    record = json.loads(path.read_text())
    newer = ("_low", "_high", "_supported", "_samples", "host", "date")
    record["rows"] = [{key: row[key] for key in row if not key.endswith(newer)} for row in record["rows"]]
    path.write_text(json.dumps(record))
    assert study.semipic("report", study.out).stderr == ""
    assert study.semipic("compare", path, study.out).stdout.count("no interval") == 4
