"""Run folders written from formulas, for what has an exact answer or cannot be made by a small run."""

import json

import h5py
import numpy as np

from semipic import load_run

DIMENSIONS = {"E": [1, 1, -3, -1], "B": [0, 1, -2, -1], "rho": [-3, 0, 1, 1], "J": [-2, 0, 0, 1]}
PAIRS = ("xx", "xy", "xz", "yy", "yz", "zz")


def made_run(folder, cells, length, meshes=None, boundaries=None, times=(0,), stride=1, **case):
    """`meshes` has a function of x, y, z and t, or a number, for each name such as "B.x"."""
    grid = {"cells": cells, "length": length, "boundaries": boundaries or {}}
    (folder / "openpmd").mkdir(parents=True)
    (folder / "run.json").write_text(json.dumps({"input": {"grid": grid, **case}}))
    for step, time in enumerate(times if meshes else ()):
        with h5py.File(folder / f"openpmd/data_{step:08}.h5", "w") as file:
            file.create_group(f"data/{step}").attrs["time"] = time
            for name, formula in meshes.items():
                _write(file.require_group(f"data/{step}/meshes"), name, formula, grid, time, stride)
    return load_run(folder)


def _write(meshes, name, formula, grid, time, stride):
    record = name.partition(".")[0]
    shift, cell = 0.5 * (record == "B"), np.divide(grid["length"], grid["cells"])
    counts = [
        n + (axis in grid["boundaries"] and not shift) for axis, n in zip("xyz", grid["cells"], strict=True)
    ]
    axes = [(np.arange(0, count, stride) + shift) * size for count, size in zip(counts, cell, strict=True)]
    x, y, z = np.meshgrid(*axes, indexing="ij")
    values = 0 * x + (formula(x, y, z, time) if callable(formula) else formula)
    data = meshes.create_dataset(name.replace(".", "/"), data=values)
    data.attrs.update(position=[shift / stride] * 3, unitSI=2.0)
    dimension = DIMENSIONS.get(record.partition("_")[0], [-1, 1, -2, 0])
    meshes[record].attrs.update(
        gridSpacing=cell * stride, gridGlobalOffset=[0, 0, 0], unitDimension=dimension
    )


def vector(name, x=0, y=0, z=0):
    return {f"{name}.x": x, f"{name}.y": y, f"{name}.z": z}


def fluid(name, rho, current=(0, 0, 0), **pressure):
    """The ten meshes of a species."""
    pressures = {f"P{pair}_{name}": pressure.get(pair, 0) for pair in PAIRS}
    return {f"rho_{name}": rho, **vector(f"J_{name}", *current), **pressures}


def species(**charges_to_mass):
    return [{"name": name, "charge_to_mass": ratio} for name, ratio in charges_to_mass.items()]


def write_diagnostic(run, name, time, columns):
    path = run.folder / "diagnostics" / f"{name}.csv"
    path.parent.mkdir(exist_ok=True)
    table = {"step": np.arange(len(time)), "time": time, **columns}
    rows = np.stack([np.broadcast_to(values, len(time)) for values in table.values()], axis=1)
    np.savetxt(path, rows, fmt="%.17g", delimiter=",", header=",".join(table), comments="")
    return path


def tracks_run(folder):
    """Particle 3 crosses the periodic end of x at t = 4, and particle 17 is gone after t = 5."""
    request = {"name": "paths", "type": "tracks"}
    run = made_run(folder, [8, 8, 1], [4, 4, 1], diagnostics=[request])
    time = np.arange(10.0)
    paths = {3: [(2 + time / 2) % 4, 1, 0, 0.3, 0, 0.4], 17: np.where(time > 5, np.nan, [1 + time / 8] * 6)}
    parts = ("x", "y", "z", "vx", "vy", "vz")
    columns = {f"e[{i}].{part}": v for i, path in paths.items() for part, v in zip(parts, path, strict=True)}
    write_diagnostic(run, "paths", time, columns)
    return run
