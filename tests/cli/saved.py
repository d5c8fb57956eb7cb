"""Reads and compares what runs leave on disk."""

import resource
import time
import zlib
from pathlib import Path

import h5py
import numpy as np

SEAL_BYTES = 512


def state_of(path):
    """Every mesh and particle array of a snapshot by name, with the particles in the order of their ids."""
    arrays = {}

    def keep(name, item):
        if isinstance(item, h5py.Dataset) and "particlePatches" not in name:
            arrays[name] = item[...]

    with h5py.File(path, "r") as file:
        (step,) = file["data"].values()
        step.visititems(keep)
    for ids in [name for name in arrays if name.endswith("/id")]:
        order = np.argsort(arrays[ids])
        for name in arrays:
            if name.startswith(ids.removesuffix("id")):
                arrays[name] = arrays[name][order]
    return arrays


def assert_same_state(first, second, tolerance=0.0):
    """Relative to each array's largest value. With no tolerance, the arrays are equal bit for bit."""
    expected, found = state_of(first), state_of(second)
    assert expected.keys() == found.keys()
    for name, values in expected.items():
        if tolerance == 0 or name.endswith("/id"):
            np.testing.assert_array_equal(found[name], values, err_msg=name)
        else:
            scale = np.abs(values).max(initial=0)
            np.testing.assert_allclose(found[name], values, rtol=0, atol=tolerance * scale, err_msg=name)


def contents_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def checkpoint_steps(run):
    return sorted(int(path.stem.split("_")[1]) for path in run.folder.glob("checkpoints/*.h5"))


def reseal(path):
    """Makes an edited checkpoint whole again, by the recipe in docs/checkpoints.md."""
    body = path.read_bytes()[SEAL_BYTES:]
    line = f"semipic checkpoint bytes={SEAL_BYTES + len(body)} crc32={zlib.crc32(body):08x}\n"
    path.write_bytes(line.encode().ljust(SEAL_BYTES, b"\0") + body)


def wait_until(condition, process, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline, "the run did not get there"
        time.sleep(0.002)


def history_rows(folder):
    path = folder / "history.csv"
    return path.read_bytes().count(b"\n") - 1 if path.exists() else 0


def flip(path, place):
    data = bytearray(path.read_bytes())
    data[place] ^= 0x10
    path.write_bytes(data)


def limited(kind, size):
    return lambda: resource.setrlimit(kind, (size, size))


def children_of(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rsplit(")", 1)[1].split()[1]) == pid:
                found.append(int(stat.parent.name))
        except OSError:
            continue
    return found


def warnings_of(done):
    return [line for line in done.stderr.splitlines() if "warning:" in line]


def kill_after(semipic, rows, folder, *arguments):
    """Starts a run in `folder`, and kills it once its history has so many rows."""
    with semipic.start("run", *arguments, "--out", folder) as process:
        wait_until(lambda: history_rows(folder) >= rows, process)
        process.kill()
