"""The roofline of the CIC FP64 mass-matrix deposits: measured times and ceilings, counted work."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from semipic.errors import SemipicError
from semipic.matrix import Row
from semipic.reproduce.experiment import Job
from semipic.style import COLORS, legend_below, new_figure, plain
from semipic.table import read_record
from semipic.text import markdown_table

# A multiply and an add for each product that a particle needs: 36 node pairs, the whole 8 x 8 tile, or 27
# moments, for each of the 9 components. Weights, the response and padding are left out.
OPERATIONS = {"atomic": 2 * 36 * 9, "sorted": 2 * 64 * 9, "mma": 2 * 64 * 9, "moment": 2 * 27 * 9}
PARTICLE_BYTES = 4 * 8  # its offset and charge
CELL_BYTES = (2 * 72 + 3) * 8  # the mass matrix read and written, and B
ROOFS = {"vector_flops": "FP64 vector", "matrix_flops": "FP64 matrix"}


@dataclass(frozen=True)
class Point:
    deposit: str
    per_cell: float
    operations: int
    bytes_per_second: float
    flops: float


def point(row: Row, cells: int) -> Point:
    deposit, particles, seconds = row["strategy.deposit"], row["particles"], row["seconds_per_step"]
    traffic = particles * PARTICLE_BYTES + cells * CELL_BYTES
    # The CPU's `sorted` sums the upper triangle alone, as `atomic` does.
    operations = OPERATIONS["atomic" if (deposit, row["resolved.backend"]) == ("sorted", "cpu") else deposit]
    return Point(deposit, particles / cells, operations, traffic / seconds, particles * operations / seconds)


def measure_ceilings(job: Job, backend: str) -> None:
    done = subprocess.run(
        [job.program, "ceilings", "--backend", backend], stdout=subprocess.PIPE, check=False
    )
    if done.returncode != 0:
        raise SemipicError(f"`semipic ceilings` ended with status {done.returncode}")
    (job.folder / "ceilings.json").write_bytes(done.stdout)


def load_ceilings(folder: Path) -> dict[str, Any]:
    return read_record(folder / "ceilings.json", "device", "bytes_per_second", "vector_flops")


def figure(points: Sequence[Point], ceilings: dict[str, Any]) -> Figure:
    drawing, (axes,) = new_figure(panel=(6.4, 3.8))
    intensity = np.geomspace(0.5, 100, 200)
    for (key, name), style in zip(ROOFS.items(), ("-", "--"), strict=True):
        if key in ceilings:
            roof = np.minimum(intensity * ceilings["bytes_per_second"], ceilings[key]) / 1e9
            axes.plot(intensity, roof, style, color="black", linewidth=1, label=f"{name} roof")
    for deposit, color in zip(OPERATIONS, COLORS, strict=False):
        if own := [p for p in points if p.deposit == deposit]:
            x, y = [p.flops / p.bytes_per_second for p in own], [p.flops / 1e9 for p in own]
            axes.scatter(x, y, s=[2.2 * p.per_cell**0.5 for p in own], color=color, alpha=0.85, label=deposit)
    axes.set(xscale="log", yscale="log", xlim=(0.5, 100), ylabel="GFLOP/s")
    axes.set_xlabel("FLOP per byte of least traffic (larger dots: more particles per cell)")
    axes.set_title(f"Roofline on {plain(ceilings['device'])}")
    axes.grid()
    legend_below(drawing, axes, columns=3)
    return drawing


def notes(points: Sequence[Point], ceilings: dict[str, Any]) -> list[str]:
    bandwidth = ceilings["bytes_per_second"]
    roofs = ", ".join(
        f"{name} {ceilings[key] / 1e9:.0f} GFLOP/s" for key, name in ROOFS.items() if key in ceilings
    )
    rows = [
        [
            p.deposit,
            f"{p.per_cell:g}",
            f"{p.flops / p.bytes_per_second:.1f}",
            f"{p.flops / 1e9:.4g}",
            f"{100 * p.bytes_per_second / bandwidth:.1f}%",
        ]
        for p in points
    ]
    counts = ", ".join(dict.fromkeys(f"`{p.deposit}` {p.operations}" for p in points))
    return [
        f"Measured ceilings: memory {bandwidth / 1e9:.0f} GB/s, {roofs}. The paper reads hardware "
        f"counters; here the work is counted from the formulas. FLOP per particle: {counts}. Traffic is the "
        f"least possible, {PARTICLE_BYTES} bytes per particle and {CELL_BYTES} per cell, so `atomic`, whose "
        "real traffic is far larger, lies to the right of the paper's point.",
        markdown_table([["Deposit", "Per cell", "FLOP/byte", "GFLOP/s", "Of the memory ceiling"], *rows]),
    ]
