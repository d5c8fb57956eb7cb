"""Snapshots and checkpoints that several ranks write at once."""

import re
import shutil

import h5py
import numpy as np
import pytest
from saved import assert_same_state, checkpoint_steps, contents_of, flip
from test_snapshots import assert_valid, starting_from, viewer_of


@pytest.fixture
def case(small_case):
    small_case["grid"]["boundaries"] = {"y": ["pec", "pmc"]}
    small_case["time"]["steps"] = 6
    small_case["output"] = {"fields_every": 2, "particles_every": 2, "checkpoint_every": 2, "writers": 2}
    return small_case


def pieces_of(path):
    return sorted(path.with_suffix(".pieces").glob("*"))


def test_one_node_keeps_single_files_of_format_1(run_case, case):
    run = run_case(case, {"output.writers": "auto"}, ranks=3)
    assert not list(run.folder.rglob("*.pieces"))
    with h5py.File(run.checkpoint(6)) as file:
        assert file.attrs["format_version"] == 1


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {
            "output.writers": 9,
            "parallel.overlap": False,
            "output.field_stride": [4, 3, 1],
            "output.particle_stride": 3,
        },
        {"species.*.density": "x > 0.8 ? 1 : 0", "parallel.ranks": [3, 1, 1]},
    ],
    ids=["two writers", "every rank, thinned", "an empty piece"],
)
def test_a_snapshot_in_pieces_reads_like_one_file_wherever_it_is_moved(run_case, case, settings, tmp_path):
    whole = run_case(case, {**settings, "output.writers": 1}, ranks=3)
    pieced = run_case(case, settings, ranks=3)
    pieced.folder = pieced.folder.rename(tmp_path / "100% moved")
    assert len(pieces_of(pieced.snapshot(6))) == min(3, settings.get("output.writers", 2))
    assert_same_state(whole.snapshot(6), pieced.snapshot(6))
    assert_valid(pieced.snapshot(6))
    first, second = viewer_of(whole), viewer_of(pieced)
    assert list(second.iterations) == [0, 2, 4, 6]
    np.testing.assert_array_equal(*(viewer.get_field("E", "y", iteration=4)[0] for viewer in (first, second)))
    np.testing.assert_array_equal(
        *(viewer.get_particle(["x", "uy"], "ions", iteration=4) for viewer in (first, second))
    )


def test_a_snapshot_in_pieces_starts_a_run_unless_one_is_missing(semipic, run_case, case):
    first = run_case(case, ranks=2)
    later = starting_from(case, first.snapshot(4))
    assert_same_state(first.snapshot(6), run_case(later, {"time.steps": 2}).snapshot(2), 1e-11)
    pieces_of(first.snapshot(4))[1].unlink()
    assert "piece_00001.h5" in run_case(later, status=2).stderr
    pieces_of(first.snapshot(6))[1].unlink()
    assert "piece_00001.h5" in semipic("compare", first.folder, first.folder, status=2).stderr


def test_pieces_resume_exactly_and_on_any_rank_count(run_case, case):
    unbroken = run_case(case, {"output.checkpoints_kept": 9}, ranks=3)
    for ranks, tolerance in [(3, 0), (1, 1e-11), (2, 1e-11), (4, 1e-11)]:
        copy = shutil.copytree(unbroken.folder, unbroken.folder.with_name(f"on_{ranks}"))
        resumed = run_case(case, {}, "--resume-step=2", out=copy, ranks=ranks)
        assert_same_state(unbroken.snapshot(6), resumed.snapshot(6), tolerance)
        assert checkpoint_steps(resumed) == [4, 6]
        assert len(list(copy.glob("checkpoints/*.pieces"))) == (2 if ranks > 1 else 0)


def test_a_missing_stale_or_damaged_piece_falls_back(run_case, case):
    run = run_case(case, ranks=2)
    harms = {
        "No such file": lambda piece: piece.unlink(),
        "is stale": lambda piece: shutil.copy(pieces_of(run.checkpoint(4))[1], piece),
        "is damaged": lambda piece: flip(piece, -100),
    }
    history = (run.folder / "history.csv").read_text()
    for cause, harm in harms.items():
        harm(pieces_of(run.checkpoint(6))[1])
        resumed = run_case(case, {}, "--resume", out=run.folder, ranks=2)
        assert re.search(f"piece_00001.h5.*{cause}.*falling back", resumed.stderr)
        assert resumed.summary["resumed_step"] == 4
        assert (run.folder / "history.csv").read_text() == history


def test_overwrite_removes_the_pieces_and_nothing_of_the_users(run_case, case):
    run = run_case(case, ranks=2)
    note = run.snapshot(2).with_suffix(".pieces") / "notes.txt"
    note.write_text("mine")
    run_case(case, {}, "--overwrite", out=run.folder)
    assert list(run.folder.rglob("*.pieces/*")) == [note]


@pytest.mark.parametrize(("writers", "full_rank"), [(1, 0), (3, 0), (3, 2)])
@pytest.mark.parametrize("overlap", [True, False])
def test_a_full_disk_gives_one_message_and_spares_the_last_checkpoint(
    semipic, run_case, case, tmp_path, writers, full_rank, overlap
):
    case["output"] = {"checkpoint_every": 6, "checkpoints_kept": 1, "writers": writers}
    case["parallel"] = {"overlap": overlap}
    run = run_case(case, ranks=3)
    before = contents_of(run.folder / "checkpoints")
    # MPI's shared memory would meet the limit too.
    limit = f'[ "$OMPI_COMM_WORLD_RANK" != {full_rank} ] || ulimit -f 24'
    program = tmp_path / "limited"
    program.write_text(f'#!/bin/bash\n{limit}\nexec "{semipic.path}" "$@"\n')
    program.chmod(0o755)
    arguments = ["run", run.folder / "run.json", "--out", run.folder, "--resume", "--set=time.steps=18"]
    failed = type(semipic)(program)(
        *arguments, ranks=3, status=1, env={"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_pml": "ob1"}
    )
    assert re.search(r"cannot write .*checkpoint_00000012", failed.stderr)
    assert failed.stderr.count("semipic:") == 1
    assert "HDF5" not in failed.stderr
    assert checkpoint_steps(run) == [6]
    assert before.items() <= contents_of(run.folder / "checkpoints").items()

    assert list(run_case(case, {"time.steps": 18}, "--resume", out=run.folder).history["step"]) == list(
        range(19)
    )
    assert list((run.folder / "checkpoints").iterdir()) == [run.checkpoint(18)]
