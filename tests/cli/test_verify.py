"""`semipic verify` as a user runs it."""

import csv
import json

import pytest

STAGES = {
    "sort",
    "mass",
    "scalar mass",
    "current",
    "charge",
    "operator",
    "solve",
    "fields",
    "push v",
    "push x",
    "selection",
    "second add",
    "repeat",
}
ONE_PIPELINE = [
    "--set=strategy.backend=cpu",
    "--set=strategy.sort=full",
    "--set=strategy.deposit=sorted",
    "--set=strategy.solver=gmres",
    "--set=strategy.precision=double",
]


def table(folder):
    with (folder / "verify.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def values(rows, column):
    return {row[column] for row in rows}


def test_every_available_strategy_agrees_with_the_reference(semipic, tmp_path):
    done = semipic("verify", "--out", tmp_path, timeout=600)
    rows = table(tmp_path)
    assert all(float(row["error"]) <= float(row["tolerance"]) for row in rows)
    assert values(rows, "stage") == STAGES | {"totals", "steps", "shift", "inflow", "held charge"}
    offers = json.loads(semipic("list", "--json").stdout)
    for axis in ("backend", "sort", "deposit", "precision", "solver"):
        for offer in offers[axis]:
            if offer["name"] == "reference":
                continue
            assert (offer["name"] in values(rows, axis)) == offer["available"]
            assert (f"skipped {axis}={offer['name']}:" in done.stdout) != offer["available"]


def test_settings_narrow_the_sweep_and_results_are_kept(semipic, tmp_path):
    arguments = ["verify", *ONE_PIPELINE, "--set=shape=tsc", "--quick", "--out", tmp_path]
    semipic(*arguments)
    rows = table(tmp_path)
    assert [values(rows, axis) for axis in ("sort", "deposit", "shape")] == [{"full"}, {"sorted"}, {"tsc"}]
    assert "--overwrite" in semipic(*arguments, status=2).stderr
    semipic(*arguments, "--overwrite")


def test_a_case_is_tried_with_every_strategy(semipic, small_case, write_case, tmp_path):
    small_case["strategy"]["deposit"] = "atomic"
    semipic("verify", write_case(small_case), "--quick", "--out", tmp_path)
    assert values(table(tmp_path), "scenario") == {"case"}
    assert values(table(tmp_path), "deposit") >= {"atomic", "sorted", "moment", "fused"}


def test_it_says_what_it_did_not_try(semipic, small_case, write_case):
    def untried(*arguments):
        return semipic("verify", *ONE_PIPELINE, *arguments).stdout.partition("Not tried:")[2]

    of_case = untried(write_case(small_case), "--quick")
    for words in ("walls", "open faces", "scheme.relativistic", "shape=tsc", "Several ranks", "--quick"):
        assert words in of_case
    assert "60 cells, 120 bins or 420 particles" in of_case
    built_in = untried(
        "--set=shape=cic", "--set=solver.preconditioner=none", "--set=solver.inner_precision=double"
    )
    assert "shape=tsc" in built_in
    assert not any(words in built_in for words in ("walls", "open faces", "relativistic", "--quick"))


def test_a_case_may_start_from_a_file(semipic, small_case, run_case, write_case):
    earlier = run_case(small_case, {"output.fields_every": 4, "output.particles_every": 4})
    species = [{key: one[key] for key in ("name", "charge_to_mass")} for one in small_case["species"]]
    case = {**small_case, "species": species, "fields": {}, "initial_state": str(earlier.snapshot(4))}
    assert "or 420 particles" in semipic("verify", write_case(case), *ONE_PIPELINE, "--quick").stdout
    absent = write_case({**case, "initial_state": "absent.h5"})
    assert "absent.h5" in semipic("verify", absent, status=2).stderr


def test_a_failed_stage_gives_status_1(semipic):
    done = semipic("verify", *ONE_PIPELINE, "--quick", "--set=solver.max_iterations=1", status=1)
    assert "no convergence" in done.stdout
    assert "disagree" in done.stderr


def test_three_ranks_agree_with_the_reference(semipic):
    done = semipic("verify", "--quick", "--set=strategy.solver=gmres", ranks=3)
    assert done.stdout.count("trials agree") == 1


@pytest.mark.parametrize(
    ("settings", "status", "named"),
    [
        (["strategy.deposit=sortd"], 2, "strategy.deposit"),
        (["strategy.depsit=sorted"], 2, "depsit"),
        (["time.dt=1"], 2, "time.dt"),
        (["strategy.backend=cpu", "strategy.deposit=mma"], 3, "matrix cores"),
        (["strategy.backend=reference"], 3, "backend=cpu"),
    ],
)
def test_refusals(semipic, settings, status, named):
    assert named in semipic("verify", *(f"--set={setting}" for setting in settings), status=status).stderr


def test_a_case_too_large_for_the_reference_is_refused(semipic, small_case, write_case):
    done = semipic("verify", write_case(small_case), "--set=grid.cells=[512,512,512]", status=3)
    assert "grid.cells" in done.stderr
