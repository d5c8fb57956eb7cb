"""The emulated GPU agrees with the reference, and stops agreeing when a fault is planted in a kernel."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# The source that is compiled again with each fault.
KERNEL = "strategies/deposit/moment/moment_gpu.cpp"
MOMENT = ["--set=strategy.deposit=moment", "--set=strategy.solver=gmres", "--set=strategy.precision=double"]


@pytest.fixture(params=[32, 64])
def lanes(request):
    return request.param


@pytest.fixture
def build(lanes):
    folder = ROOT / f"build-emulated{lanes}"
    if not (folder / "bin/semipic").exists():
        pytest.skip(f"the preset emulated{lanes} is not built")
    return folder


def verify(program, lanes, *settings):
    backend = {32: "cuda", 64: "hip"}[lanes]
    command = [program, "verify", "--quick", f"--set=strategy.backend={backend}", *settings]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert f"emulated GPU of {lanes} lanes" in done.stdout, done.stderr
    return done


def with_fault(build, folder, header, right, wrong):
    """Links a copy of the program whose KERNEL has seen a changed header."""
    text = (ROOT / header).read_text()
    assert text.count(right) == 1
    (folder / header).parent.mkdir(parents=True)
    (folder / header).write_text(text.replace(right, wrong))

    commands = subprocess.check_output(
        ["ninja", "-t", "commands", "semipic"], cwd=build, text=True
    ).splitlines()
    (compiling,) = (shlex.split(line) for line in commands if line.endswith(KERNEL))
    for option, name in (("-o", "fault.o"), ("-MF", "fault.d")):
        compiling[compiling.index(option) + 1] = folder / name
    subprocess.run([*compiling, "-iquote", folder], cwd=build, check=True)
    linking = shlex.split(commands[-1].split("&&")[1])
    linking[linking.index("-o") + 1] = folder / "semipic"
    subprocess.run([linking[0], folder / "fault.o", *linking[1:]], cwd=build, check=True)
    return folder / "semipic"


def test_every_kernel_agrees_with_the_reference(build, lanes):
    done = verify(build / "bin/semipic", lanes)
    assert done.returncode == 0, done.stdout + done.stderr
    for name in (
        "partial",
        "incremental",
        "packed",
        "atomic",
        "sorted",
        "mma",
        "moment",
        "fused",
        "stream",
        "chebyshev",
        "fourier",
        "lines",
        "tiles",
    ):
        assert re.search(rf"^ok .*[ /]{name} ", done.stdout, re.MULTILINE)
    assert ("skipped deposit=mma-tf32" in done.stdout) == (lanes == 64)


def test_one_block_solves_small_systems(build, lanes):
    method = ("strategy.solver=bicgstab", "solver.preconditioner=none", "solver.inner_precision=double")
    done = verify(
        build / "bin/semipic", lanes, "--set=strategy.deposit=atomic", *(f"--set={one}" for one in method)
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_integer_sums_and_ordered_arrivals_agree_with_the_reference(build, lanes):
    done = verify(
        build / "bin/semipic", lanes, "--set=strategy.repeatable=true", "--set=strategy.solver=gmres"
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_warps_that_share_a_cell_agree_with_the_reference(build, lanes):
    done = verify(build / "bin/semipic", lanes, "--set=strategy.deposit=fused", "--set=strategy.solver=gmres")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"^ok .*column", done.stdout, re.MULTILINE)


def test_a_wrong_lane_index_is_caught(build, lanes, tmp_path):
    right = "const int row = Lanes::a_row(warp::lane());"
    # At 64 lanes this is NVIDIA's row, a slip that no NVIDIA card would show.
    wrong = "const int row = warp::lane() / 4 % 8;" if lanes == 64 else "const int row = warp::lane() % 8;"
    program = with_fault(build, tmp_path, "strategies/deposit/moment/moment_tiles.hpp", right, wrong)
    done = verify(program, lanes, *MOMENT)
    assert done.returncode == 1
    assert "disagree with the reference" in done.stderr


def test_a_removed_sync_is_caught(build, lanes, tmp_path):
    right = "warp::sync();\n    if (count == warp::size)"
    header = "strategies/deposit/moment/moment_sums.hpp"
    done = verify(with_fault(build, tmp_path, header, right, "if (count == warp::size)"), lanes, *MOMENT)
    assert done.returncode == 1
    assert "disagree with the reference" in done.stderr


def test_a_sync_that_only_some_lanes_reach_is_named(build, lanes, tmp_path):
    right = "tiles_.unpack(moments);\n"
    header = "strategies/deposit/moment/moment_sums.hpp"
    done = verify(with_fault(build, tmp_path, header, right, right + "if (warp::lane() > 0)"), lanes, *MOMENT)
    assert done.returncode == 1
    assert "is at warp::sync, but lane 0 is at" in done.stdout
