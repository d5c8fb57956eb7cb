"""`semipic compare`."""

import h5py

OUTPUT = {"output.fields_every": 2, "output.particles_every": 2}


def test_strategies_agree_and_their_inputs_are_told_apart(semipic, run_case, small_case):
    first = run_case(small_case, {**OUTPUT, "strategy.sort": "none", "strategy.deposit": "atomic"})
    second = run_case(small_case, {**OUTPUT, "strategy.sort": "full", "time.steps": 3})
    lines = semipic("compare", first.folder, second.folder, "--tolerance=1e-11").stdout.splitlines()
    assert ["strategy.sort", '"none"', '"full"'] in [line.split() for line in lines]
    assert not any("chosen_by_auto" in line for line in lines)
    assert any(line.startswith("Fields at step 2") for line in lines)
    assert any(line.startswith("Particles at step 2") for line in lines)


def test_a_planted_difference_is_named(semipic, run_case, small_case):
    first, second = run_case(small_case, OUTPUT), run_case(small_case, OUTPUT)
    assert "identical" in semipic("compare", first.folder, second.folder, "--tolerance=0").stdout
    with h5py.File(second.snapshot(4), "r+") as file:
        file["data/4/particles/ions/momentum/y"][7] += 1e-6
    output = semipic("compare", first.folder, second.folder, "--tolerance=1e-9", status=1).stdout
    assert "1.00e-06" in output
    assert output.endswith("in ions velocity.\n")


def test_runs_on_different_grids_are_told_so(semipic, run_case, small_case):
    first, second = run_case(small_case, OUTPUT), run_case(small_case, {**OUTPUT, "grid.cells": [4, 4, 3]})
    output = semipic("compare", first.folder, second.folder).stdout
    assert "shapes" in output
    assert "240 and 192 particles" in output


def test_a_folder_without_a_run_is_bad_input(semipic, tmp_path):
    assert "run.json" in semipic("compare", tmp_path, tmp_path, status=2).stderr


def test_an_interpreter_that_cannot_do_it_is_reported(semipic, tmp_path):
    done = semipic("compare", tmp_path, tmp_path, env={"SEMIPIC_PYTHON": "/absent/python"}, status=3)
    assert "/absent/python" in done.stderr
    assert "SEMIPIC_PYTHON" in done.stderr


def test_a_failed_run_passes_no_tolerance(semipic, run_case, small_case):
    failed = run_case(small_case, {"solver.max_iterations": 1}, status=1)
    output = semipic("compare", run_case(small_case).folder, failed.folder, "--tolerance=1", status=1).stdout
    assert "steps 0 to 0" in output
    assert "B did not finish" in output


def test_a_cold_beams_pressure_is_judged_against_its_whole_second_moment(semipic, run_case, root):
    case = root / "experiments/cases/two_stream.json"
    settings = {"time.steps": 2, "output.fields_every": 2, "species.*.particles_per_cell": 8}
    runs = [run_case(case, {**settings, "strategy.backend": name}) for name in ("cpu", "reference")]
    arguments = ["compare", runs[0].folder, runs[1].folder, "--tolerance=1e-11"]
    semipic(*arguments)
    with h5py.File(runs[1].snapshot(2), "r+") as file:
        name = next(name for name in file["data/2/meshes"] if name.startswith("Pxx"))
        file["data/2/meshes"][name][0, 0, 0] += 1e-9
    assert name in semipic(*arguments, status=1).stdout.splitlines()[-1]
