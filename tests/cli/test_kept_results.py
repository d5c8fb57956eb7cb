"""A command checks everything before it changes a file, and removes results only when it is told to."""

import json
import shutil

import pytest
from saved import checkpoint_steps, contents_of, kill_after, warnings_of

HISTOGRAM = {
    "name": "v",
    "type": "histogram",
    "species": ["electrons"],
    "axes": [{"of": "vx", "bins": 4, "range": [-0.1, 0.1]}],
}


@pytest.fixture
def case(small_case):
    small_case["output"] = {"checkpoint_every": 2, "checkpoints_kept": 10, "fields_every": 2}
    return {**small_case, "diagnostics": [HISTOGRAM]}


@pytest.fixture
def refusal(run_case):
    """The message of a command that must end with status 2 and leave the folder as it was."""

    def refuse(case, folder, settings=None, flag="--resume"):
        before = contents_of(folder)
        done = run_case(case, settings, flag, out=folder, status=2)
        assert contents_of(folder) == before
        return done.stderr

    return refuse


def test_a_killed_run_without_checkpoints_is_judged_by_its_own_record(
    semipic, write_case, small_case, refusal, tmp_path
):
    kill_after(semipic, 5, tmp_path / "out", write_case(small_case), "--set=time.steps=1e7")
    assert "no checkpoint" in refusal(small_case, tmp_path / "out", {"output.checkpoint_every": 1000})


@pytest.mark.parametrize("emptied", [False, True])
def test_a_long_run_that_lost_its_checkpoints_is_not_started_again(
    semipic, write_case, case, refusal, tmp_path, emptied
):
    kill_after(
        semipic,
        12,
        tmp_path / "out",
        write_case(case),
        "--set=time.steps=1e7",
        "--set=parallel.overlap=false",
    )
    shutil.rmtree(tmp_path / "out/checkpoints")
    if emptied:
        (tmp_path / "out/checkpoints").mkdir()
    assert "no checkpoint" in refusal(case, tmp_path / "out")


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("axes.0.bins", 5, "axes.0.bins"),
        ("axes.0.of", "vy", "axes.0.of"),
        ("axes.0.range", [0, 1], "axes.0.range"),
        ("species", ["ions"], "species"),
    ],
)
def test_a_table_never_takes_a_second_meaning(run_case, case, refusal, key, value, words):
    run = run_case(case)
    assert words in refusal(case, run.folder, {f"diagnostics.0.{key}": value}, "--resume-step=2")


def test_a_table_keeps_its_meaning_while_its_diagnostic_is_left_out(run_case, case, refusal):
    run = run_case(case)
    run_case(case, {"diagnostics": [], "time.steps": 6}, "--resume", out=run.folder)
    assert "axes.0.of" in refusal(case, run.folder, {"diagnostics.0.axes.0.of": "vy", "time.steps": 8})
    run_case(case, {"diagnostics.0.every": 2, "time.steps": 8}, "--resume", out=run.folder)
    steps = [line.split(",")[0] for line in (run.folder / "diagnostics/v.csv").read_text().splitlines()[1:]]
    assert steps == ["0", "1", "2", "3", "4", "8"]


EDITS = {
    "a blank line": lambda text: text.replace("\n2,", "\n\n2,"),
    "quotes": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
    "no last newline": str.rstrip,
    "a spreadsheet's": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_history_keeps_its_rows(semipic, run_case, case, edit):
    run = run_case(case)
    path = run.folder / "history.csv"
    path.write_bytes(EDITS[edit](path.read_text()).encode())
    assert not warnings_of(run_case(case, {"time.steps": 6}, "--resume", out=run.folder))
    compared = semipic("compare", run.folder, run_case(case, {"time.steps": 6}).folder, "--tolerance=0")
    assert "7 row(s) of the history, steps 0 to 6" in compared.stdout


def test_a_history_that_lost_its_end_gets_a_warning_and_a_stray_line_is_named(run_case, case, refusal):
    run = run_case(case)
    path = run.folder / "history.csv"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*lines[:2], "look here\n", *lines[2:]]))
    assert "history.csv: line 3" in refusal(case, run.folder, {"time.steps": 6})
    path.write_text("".join(lines[:3]) + lines[3][:20])
    (warning,) = warnings_of(run_case(case, {"time.steps": 6}, "--resume", out=run.folder))
    assert "from step 2 to 4 are missing" in warning
    assert list(run.history["step"]) == [0, 1, 5, 6]


def test_a_second_resume_goes_on_from_the_end(run_case, small_case):
    run = run_case(small_case, {}, "--time-limit=1e-6", status=4)
    run_case(small_case, {}, "--resume", out=run.folder)
    assert run_case(small_case, {"time.steps": 6}, "--resume", out=run.folder).summary["resumed_step"] == 4


def test_going_back_from_a_finished_run_must_be_asked_for(run_case, case, refusal):
    run = run_case(case)
    run.checkpoint(4).unlink()
    assert "--resume-step 2" in refusal(case, run.folder)
    run_case(case, {}, "--resume-step=2", out=run.folder)
    assert checkpoint_steps(run) == [2, 4]


def test_a_resumed_timeline_holds_each_step_once(run_case, case):
    case["output"]["timeline"] = True
    run = run_case(case)
    run_case(case, {"time.steps": 6}, "--resume-step=2", out=run.folder)
    events = json.loads((run.folder / "timeline.json").read_text())["traceEvents"]
    solves = [event for event in events if event["name"] == "solve"]
    assert [event["args"]["step"] for event in solves] == [1, 2, 3, 4, 5, 6]
    assert [event["ts"] for event in solves] == sorted(event["ts"] for event in solves)


def test_overwrite_never_removes_its_own_input(run_case, case, refusal):
    run = run_case(case, {"output.particles_every": 2})
    assert "initial_state" in refusal(
        case, run.folder, {"initial_state": str(run.snapshot(2))}, "--overwrite"
    )
    mine = shutil.copy(run.snapshot(2), run.folder / "start.h5")
    run_case(case, {"initial_state": str(mine)}, "--overwrite", out=run.folder)
    assert mine.exists()
