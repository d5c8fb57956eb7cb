"""`semipic matrix`: its table, its refusals, and going on after a change, a crash or a signal."""

import json
import os
import resource
import shutil
import signal
import statistics
import sys

import pytest
from saved import flip, limited
from studies import PIPELINES, wait_for


def test_each_combination_runs_what_its_row_says(study):
    study({"axes": {"shape": ["cic", "tsc"], "pipeline": PIPELINES}, "set": {"time.steps": 3}})
    assert study.column("shape") == ["cic", "cic", "tsc", "tsc"]
    assert study.column("strategy.deposit") == ["atomic", "sorted"] * 2
    for row, cells in zip(study.rows, study.cells, strict=True):
        record = study.record(row["folder"])
        assert (row["status"], row["steps"], row["particles"]) == ("ok", 3, 420)
        assert record["input"]["shape"] == row["shape"]
        assert record["input"]["strategy"]["deposit"] == row["strategy.deposit"] == row["resolved.deposit"]
        assert row["stage_seconds.solve"] == record["summary"]["stage_seconds"]["solve"]
        assert row["bytes_per_particle"] == record["summary"]["peak_memory_bytes"] / 420
        assert list(cells) == list(row)
        assert float(cells["seconds_per_step"]) == record["summary"]["seconds_per_step"]


def test_repeats_give_median_and_spread_and_the_baseline_follows_the_other_axes(study):
    axes = {"seed": [1, 2], "pipeline": PIPELINES}
    study({"axes": axes, "repeats": 3, "baseline": {"strategy.deposit": "sorted"}})
    for row in study.rows:
        times = [study.record(row["folder"] + n)["summary"]["seconds_per_step"] for n in ("", ".2", ".3")]
        assert row["seconds_per_step"] == statistics.median(times)
        assert row["seconds_per_step_spread"] == max(times) - min(times)
    seconds = study.column("seconds_per_step")
    assert study.column("speedup") == [seconds[1] / seconds[0], 1, seconds[3] / seconds[2], 1]


def test_the_baseline_within_an_axis_is_its_most_similar_value(study):
    kernels = [{"shape": shape, **pipeline} for shape in ("cic", "tsc") for pipeline in PIPELINES]
    study({"axes": {"kernel": kernels}, "baseline": {"strategy.deposit": "sorted"}})
    seconds = study.column("seconds_per_step")
    assert study.column("speedup")[2] == seconds[3] / seconds[2]


def test_the_reference_error_tells_a_loose_solve_from_a_tight_one(study):
    axes = {"solver.tolerance": [1e-14, 1e-3]}
    study({"axes": axes, "reference": "auto", "set": {"guards.energy_drift": "off"}})
    tight, loose = study.column("reference_error")
    assert tight < 1e-12 < 1e-9 < loose
    assert len(study.stamps()) == 3  # one reference serves both


def test_skipped_and_failed_combinations_leave_the_others_running(study):
    variants = [
        {"strategy.deposit": "mma"},
        {"solver.max_iterations": 1, "solver.preconditioner": "none"},
        {},
    ]
    study({"axes": {"variant": variants}}, status=1)
    assert study.column("status") == ["skipped", "failed", "ok"]
    skipped, failed, _ = study.column("reason")
    assert "mma" in skipped
    assert "converge" in failed
    assert study.cells[1]["seconds_per_step"] == ""


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        ({"axes": {"time.dt": [0.1, -1]}}, "time.dt"),
        ({"axes": {"strategy.deposit": ["sorted", "sortd"]}}, "sortd"),
        ({"axes": {"time.step": [1]}}, "steps"),
        ({"axes": {"species.0.density": [1, "x - 0.5"]}}, "density"),
        ({"axes": {"seed": [1], "other": [{"seed": 2}]}}, "also sets seed"),
        ({"axes": {"seed": [1, 2]}, "baseline": {"seed": 3}}, "baseline"),
        ({"axes": {"seed": [1, 2]}, "baseline": {"sed": 1}}, "baseline.sed"),
        ({"axes": {name: list(range(101)) for name in ("seed", "time.steps")}}, "10000 combinations"),
        (
            {"axes": {"species.0.density": [2, 4], "species.*.density": [8]}},
            "species.0.density cannot take effect",
        ),
        ({"axes": {"species.ions.density": [2], "other": [{"species.1.density": 8}]}}, "cannot take effect"),
        ({"axes": {"grid.cells.0": [2, 4], "grid.cells": [[3, 3, 3]]}}, "grid.cells.0 cannot take effect"),
        (
            {"set": {"constants.mu": 1}, "axes": {"constants.mu": [100, 1836]}},
            "constants.mu cannot take effect",
        ),
        ({"quantities": "mass"}, "quantities"),
        ({"repeat": 2}, "repeats"),
        ({"case": "absent.json"}, "absent.json"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(study, matrix, words):
    assert words in study(matrix, status=2).stderr
    assert not study.out.exists()


def test_a_dry_run_lists_the_work_and_writes_nothing(study):
    listing = study({"axes": {"strategy.deposit": ["sorted", "mma"]}}, "--dry-run").stdout
    assert "run   deposit=sorted" in listing
    assert "skip  deposit=mma" in listing
    assert not study.out.exists()


def test_set_changes_the_case_or_the_matrix_and_is_never_ignored(study):
    matrix = {"axes": {"strategy.sort": ["full"]}, "set": {"time.steps": 3}}
    assert "axes.strategy.sort" in study(matrix, "--set=strategy.sort=none", status=2).stderr
    study(matrix, "--set=time.steps=2", "--set=repeats=2", '--set=axes.strategy.sort=["none"]')
    assert [(row["steps"], row["repeats"], row["resolved.sort"]) for row in study.rows] == [(2, 2, "none")]


def test_a_setting_that_an_axis_overwrites_is_refused_however_it_is_spelt(study):
    matrix = {"axes": {"species.*.particles_per_cell": [2, 4]}}
    refusal = study(matrix, "--set=species.ions.particles_per_cell=100", status=2).stderr
    assert "species.ions.particles_per_cell cannot take effect" in refusal


def test_the_last_step_counts_in_the_reference_error(study):
    loose = {"solver.tolerance": 1e-2, "guards.energy_drift": "off"}
    study({"axes": {"output.history_every": [1, 100, 0]}, "reference": True, "set": loose})
    every, *others = study.column("reference_error")
    assert every > 1e-7
    assert all(every / 1000 < error < 1.001 * every for error in others)


@pytest.mark.parametrize("damaged", [False, True])
def test_a_row_that_met_a_full_disk_goes_on_if_it_can(study, damaged):
    matrix = {"set": {"time.steps": 800, "output.checkpoint_every": 300, "output.checkpoints_kept": 1}}
    study(matrix, preexec_fn=limited(resource.RLIMIT_FSIZE, 100_000), status=1)
    folder = study.out / study.rows[0]["folder"]
    (checkpoint,) = folder.glob("checkpoints/*")
    if damaged:
        flip(checkpoint, 5000)
    assert ("starts afresh" in study(matrix).stderr) == damaged
    assert study.column("steps") == [800]
    assert study.record(folder)["summary"].get("resumed_step") == (None if damaged else 300)


def test_with_a_launcher_the_runs_say_what_they_ran_on(study):
    study(
        {"axes": {"strategy.backend": ["auto", "cuda"]}}, "--launcher=env CUDA_VISIBLE_DEVICES= RANKS={ranks}"
    )
    assert study.column("status") == ["ok", "skipped"]
    assert study.rows[0]["resolved.backend"] == "cpu"
    assert study.rows[0]["device"] == study.record(study.rows[0]["folder"])["machine"]["device"]


def test_running_again_redoes_only_what_is_missing_or_changed(study):
    study({"axes": {"seed": [1, 2]}})
    before, rows = study.stamps(), study.rows
    study({"axes": {"seed": [1, 2]}})
    assert (study.stamps(), study.rows) == (before, rows)

    shutil.rmtree(study.out / rows[1]["folder"])
    kept = study.stamps()
    study({"axes": {"shape": ["cic"], "seed": [3, 2, 1]}})
    assert len(study.stamps()) == 3
    assert kept.items() < study.stamps().items()

    kept, rows = study.stamps(), study.rows
    study({"axes": {"seed": [1]}, "set": {"time.steps": 2}})
    assert study.column("steps") == [2]
    assert kept.items() < study.stamps().items()
    assert json.loads(max(study.out.glob("previous/*.json")).read_text())["rows"] == rows


def test_other_results_are_replaced_only_with_overwrite(study):
    study({})
    (study.out / "notes.txt").write_text("mine")
    assert "--overwrite" in study({"name": "another"}, status=2).stderr
    before = study.stamps()
    study({"name": "another"}, "--overwrite")
    assert study.stamps().keys() == before.keys()
    assert study.stamps() != before
    assert (study.out / "notes.txt").read_text() == "mine"


def test_names_stay_inside_the_folder_and_cells_stay_text(study, tmp_path):
    names = ["../../outside", "=SUM(A1)", '@a,"b"\nc', "$(touch made)", "é" * 300]
    study({"axes": {"name": names, "species.0.charge_to_mass": [-16]}}, cwd=tmp_path)
    assert study.column("name") == names
    assert [cells["name"] for cells in study.cells] == [names[0], "'" + names[1], "'" + names[2], *names[3:]]
    assert {cells["species.0.charge_to_mass"] for cells in study.cells} == {"-16"}
    assert {(study.out / folder).resolve().parent for folder in study.column("folder")} == {
        study.out / "runs"
    }
    assert {path.name for path in tmp_path.iterdir()} == {"case_0.json", study.out.name}


@pytest.mark.skipif(shutil.which("mpiexec") is None, reason="mpiexec is not installed")
def test_ranks_and_threads_reach_the_runs_without_any_mpi_settings(study):
    unset = {name: None for name in study.semipic.environment() if name.startswith(("OMPI_", "PRTE_"))}
    study({"axes": {"layout": [{"ranks": 1, "threads": 2}, {"ranks": 3, "threads": 1}]}}, env=unset)
    machines = [study.record(folder)["machine"] for folder in study.column("folder")]
    assert [(machine["ranks"], machine["threads"]) for machine in machines] == [(1, 2), (3, 1)]


def test_a_crash_fails_one_row_and_is_tried_again(study, tmp_path):
    launcher = tmp_path / "launcher.py"
    launcher.write_text(
        "import os, sys\nif 'seed_1' in sys.argv[4]: os.kill(os.getpid(), 9)\n"
        "os.execv(sys.argv[2], sys.argv[2:])"
    )
    study({"axes": {"seed": [1, 2]}}, f"--launcher={sys.executable} {launcher} {{ranks}}", status=1)
    assert study.column("status") == ["failed", "ok"]
    assert "signal 9" in study.rows[0]["reason"]
    study({"axes": {"seed": [1, 2]}})
    assert study.column("status") == ["ok", "ok"]


def test_a_combination_too_large_for_the_machine_is_skipped_without_a_run(study):
    study({"set": {"grid.cells": [900, 900, 900], "species.*.particles_per_cell": 1}})
    assert study.column("status") == ["skipped"]
    assert not study.stamps()


def test_a_cluster_of_ranks_is_not_started_on_one_machine(study):
    matrix = {"set": {"grid.cells": [256, 256, 256]}, "axes": {"ranks": [8192]}}
    assert "--launcher" in study(matrix, "--dry-run").stdout
    assert "run   ranks=8192" in study(matrix, "--dry-run", f"--launcher={sys.executable} {{ranks}}").stdout


def test_a_missing_launcher_skips_its_rows(study):
    study({"axes": {"ranks": [2]}}, "--launcher=/absent/mpiexec -n {ranks}")
    assert study.column("status") == ["skipped"]
    assert "/absent/mpiexec" in study.rows[0]["reason"]


def test_the_measured_stage_and_its_quantities_reach_the_run(study, tmp_path):
    launcher = tmp_path / "launcher.py"
    launcher.write_text("import os, sys\nprint(*sys.argv, flush=True)\nos.execv(sys.argv[2], sys.argv[2:])")
    matrix = {"measure": "deposit", "axes": {"quantities": ["all", "mass", "scalar-mass"]}}
    study(matrix, f"--launcher={sys.executable} {launcher} {{ranks}}")
    for row in study.rows:
        assert row["seconds_per_step"] == row["stage_seconds.deposit"] > 0
        assert f"--quantities {row['quantities']}\n" in (study.out / row["folder"] / "log.txt").read_text()


def test_a_shared_process_gives_the_same_histories_and_survives_a_failure(study):
    matrix = {"axes": {"variant": [{"seed": 1}, {"solver.max_iterations": 1}, {"seed": 2}, {"seed": 3}]}}
    histories = []
    for isolate in (True, False):
        study({**matrix, "isolate": isolate}, "--overwrite", status=1)
        assert study.column("status") == ["ok", "failed", "ok", "ok"]
        histories.append([(study.out / f / "history.csv").read_text() for f in study.column("folder")])
    assert histories[0] == histories[1]


@pytest.mark.parametrize("isolate", [True, False])
def test_a_signal_stops_with_a_checkpoint_that_the_next_start_takes_up(study, isolate):
    matrix = {"axes": {"time.steps": [2, 10**7]}, "isolate": isolate}

    def stop_in_the_long_run(beyond):
        def is_beyond():
            histories = study.out.glob("runs/steps_10000000-*/history.csv")
            return any(path.read_text().count("\n") > beyond + 2 for path in histories)

        with study.semipic.start(*study.arguments(matrix)) as process:
            try:
                wait_for(is_beyond)
                assert "another semipic matrix" in study(matrix, status=2).stderr
            finally:
                os.kill(process.pid, signal.SIGTERM)
                process.communicate(timeout=60)
        assert process.returncode == 4
        assert study.column("status") == ["ok", "pending"]
        return study.record(study.rows[1]["folder"])["summary"]["steps"]

    first = stop_in_the_long_run(0)
    assert stop_in_the_long_run(first) > first
    assert f"step {first}" in (study.out / study.rows[1]["folder"] / "log.txt").read_text()


SAMPLES = {
    "name": (["free text"], [3]),
    "case": ([], [3, None]),
    "set": ([{"seed": 2, "ranks": 1}], [[], {"threads": 0}]),
    "axes": (
        [{}, {"a": [{"seed": 1}, {}]}],
        [[], {"seed": []}, {"seed": 1}, {"seed": [1, 1]}, {"ranks": [0]}],
    ),
    "measure": (["run", "deposit", "sort", "push", "solve"], ["field"]),
    "quantities": (["all", "mass", "scalar-mass"], ["current"]),
    "repeats": ([1000, 2.0], [0, 1001, 1.5]),
    "baseline": ([{"seed": 1}], ["seed"]),
    "reference": (["auto", True, False], ["yes"]),
    "isolate": ([True, False], [1]),
    "frozen_at": ([0, 2], [-1, 1.5]),
}


def test_the_schema_and_the_parser_agree(semipic, write_case, small_case, root):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads((root / "docs/matrix.schema.json").read_text())
    base = {"case": small_case, "axes": {"seed": [1]}, "measure": "deposit"}
    refusal = semipic("matrix", write_case({**base, "unknown": 1}), "--dry-run", status=2).stderr
    assert (
        refusal.rpartition("valid: ")[2].strip(")\n").split(", ")
        == list(schema["properties"])
        == list(SAMPLES)
    )
    for key, (good, bad) in SAMPLES.items():
        for value, valid in [(value, True) for value in good] + [(value, False) for value in bad]:
            matrix = {**base, key: value}
            assert jsonschema.Draft202012Validator(schema).is_valid(matrix) == valid, (key, value)
            semipic("matrix", write_case(matrix), "--dry-run", status=0 if valid else 2)


def test_every_shipped_matrix_is_valid(semipic, root):
    files = sorted((root / "experiments/matrices").glob("*.json"))
    assert files
    for file in files:
        # research.json has the same cases, and surveying the large ones for every option takes half a minute.
        fewer = ['--set=axes.case=["../cases/workloads/small.json"]'] * (file.stem == "research_options")
        semipic("matrix", file, "--dry-run", *fewer)


def test_an_axis_goes_over_case_files(semipic, write_case, small_case, tmp_path):
    other = {**small_case, "grid": {"cells": [2, 2, 2], "length": [1, 1, 1]}}
    files = [write_case(case).name for case in (small_case, other)]
    matrix = {"axes": {"case": files}, "set": {"time.steps": 2}, "reference": False}
    semipic("matrix", write_case(matrix), "--out", tmp_path / "out")
    rows = json.loads((tmp_path / "out/results.json").read_text())["rows"]
    assert [(row["case"], row["particles"], row["steps"]) for row in rows] == [
        (files[0], 420, 2),
        (files[1], 56, 2),
    ]

    missing = write_case({"axes": {"case": [files[0], "absent.json"]}})
    assert "absent.json" in semipic("matrix", missing, "--dry-run", status=2).stderr
    partly = write_case({"axes": {"size": [{"case": files[0]}, {"time.steps": 1}]}})
    assert "case: this required key is missing" in semipic("matrix", partly, "--dry-run", status=2).stderr
