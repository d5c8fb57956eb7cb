"""Times semipic and WarpX's energy-conserving implicit solver on the same plasma, on one core.

    python experiments/peers/warpx.py --warpx PATH/warpx.3d

Each code runs twice, for few and for more steps. The difference leaves out start-up and loading,
and is taken both by the clock and in CPU time, which other programs on the machine disturb less.
"""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
CASE = HERE.parent / "cases" / "uniform.json"
CELLS = 16**3
SPECIES = ("electrons", "ions")
# WarpX loads on a lattice, given by its points along each axis of a cell.
LATTICES = {64: "4 4 4", 256: "8 8 4"}


@dataclass(frozen=True)
class Outcome:
    wall_seconds: float
    cpu_seconds: float
    energy_error: float


def timed(command: Sequence[str], folder: Path) -> tuple[float, float]:
    """The wall and CPU seconds of a command on one thread."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    wall = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{command[0]} ended with status {done.returncode}:\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run_semipic(program: Path, per_cell: int, steps: int, folder: Path) -> Outcome:
    command = [str(program), "run", str(CASE), "--out", "run", "--set", "strategy.backend=cpu"]
    command += ["--set", f"time.steps={steps}", "--set", f"species.*.particles_per_cell={per_cell}"]
    wall, cpu = timed(command, folder)
    summary = json.loads((folder / "run" / "run.json").read_text())["summary"]
    return Outcome(wall, cpu, summary["energy_error"])


def total_column(table: Path) -> list[float]:
    """The totals of one of WarpX's reduced diagnostics, by step."""
    return [float(line.split()[2]) for line in table.read_text().splitlines()[1:]]


def run_warpx(program: Path, per_cell: int, steps: int, folder: Path) -> Outcome:
    command = [str(program), str(HERE / "warpx_uniform.in"), f"max_step={steps}"]
    command += [f"{name}.num_particles_per_cell_each_dim={LATTICES[per_cell]}" for name in SPECIES]
    wall, cpu = timed(command, folder)
    tables = folder / "diags" / "reducedfiles"
    kinetic, field = total_column(tables / "kinetic.txt"), total_column(tables / "field.txt")
    energies = [math.fsum(parts) for parts in zip(kinetic, field, strict=True)]
    return Outcome(wall, cpu, max(abs(energy / energies[0] - 1) for energy in energies))


def per_step(run: Callable[[int, Path], Outcome], few: int, more: int) -> Outcome:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        short, long = run(few, Path(first)), run(few + more, Path(second))
    wall = long.wall_seconds - short.wall_seconds
    return Outcome(
        wall / more if wall > 0 else math.nan,  # other programs held up the shorter run
        (long.cpu_seconds - short.cpu_seconds) / more,
        long.energy_error,
    )


def print_rows(per_cell: int, ours: Outcome, theirs: Outcome) -> None:
    to_nanoseconds = 1e9 / (CELLS * len(SPECIES) * per_cell)
    for code, step in (("WarpX", theirs), ("semipic", ours)):
        print(
            f"| {per_cell} | {code} | {step.wall_seconds * to_nanoseconds:.1f} "
            f"| {step.cpu_seconds * to_nanoseconds:.1f} "
            f"| {theirs.wall_seconds / step.wall_seconds:.0f} "
            f"| {theirs.cpu_seconds / step.cpu_seconds:.0f} | {step.energy_error:.0e} |",
            flush=True,
        )


def existing_file(name: str) -> Path:
    if not Path(name).is_file():
        raise argparse.ArgumentTypeError(f"{name} is not a file")
    return Path(name).absolute()


def step_count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("at least one step is needed")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--warpx", type=existing_file, required=True, help="the warpx.3d program")
    parser.add_argument("--semipic", type=existing_file, default="build/bin/semipic")
    parser.add_argument("--per-cell", type=int, nargs="+", choices=LATTICES, default=[64, 256])
    parser.add_argument("--warpx-steps", type=step_count, default=3, help="steps that are timed")
    parser.add_argument("--semipic-steps", type=step_count, default=100)
    options = parser.parse_args()

    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(
        "| Per cell and species | Code | ns per particle-step, wall | CPU "
        "| Speed-up, wall | CPU | Energy error |\n" + "| --- " * 7 + "|"
    )
    for per_cell in options.per_cell:
        theirs = per_step(partial(run_warpx, options.warpx, per_cell), 1, options.warpx_steps)
        ours = per_step(partial(run_semipic, options.semipic, per_cell), 10, options.semipic_steps)
        print_rows(per_cell, ours, theirs)


if __name__ == "__main__":
    main()
