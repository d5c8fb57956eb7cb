"""What the physics experiments share: running a case at a scale, and the checks and plots common to all."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semipic.errors import BadInput
from semipic.reproduce.checks import Check, Published, at_most
from semipic.reproduce.experiment import LARGE, SCALES, Experiment, Findings, Job, assignments
from semipic.run import Run, load_run
from semipic.table import read_record, write_record

Analysis = tuple[dict[str, Figure], list[Check]]
MAIN_RUN = "run"
SCALE_RECORD = "scale.json"
ELECTRON_TIME = r"$\omega_{pe} t$"


def case_experiment(
    name: str,
    source: str,
    summary: str,
    analyse: Callable[[Run], Analysis],
    remark: str = "",
    *,
    has_large: bool = False,
) -> Experiment:
    """`remark` says where the case departs from the paper at every scale."""
    scales = (*SCALES, LARGE) if has_large else SCALES
    return Experiment(name, source, summary, partial(_run, name), partial(_analyse, analyse, remark), scales)


def runs_of(scale: dict[str, Any]) -> dict[str, list[str]]:
    """The PATH=VALUE settings of each run of a scale, by folder: the main run, then its variants."""
    changes = {MAIN_RUN: {}, **scale.get("variants", {})}
    return {folder: assignments({**scale["set"], **extra}) for folder, extra in changes.items()}


def _run(name: str, job: Job) -> None:
    cases = job.share / "cases"
    scale = read_record(cases / "scales" / f"{name}.json", job.scale)[job.scale]
    for folder, settings in runs_of(scale).items():
        flags = job.flags(settings)
        job.call("run", cases / f"{name}.json", "--out", job.folder / folder, *flags, launched=True)
    write_record(job.folder / SCALE_RECORD, scale)


def _finished_run(folder: Path) -> Run:
    run = load_run(folder)
    if run.summary.get("status") != "ok":
        raise BadInput(f"{folder}: the run has not finished; its status is {run.summary.get('status')}")
    return run


def variants_of(run: Run) -> dict[str, Run]:
    names = read_record(run.folder.parent / SCALE_RECORD).get("variants", {})
    return {name: _finished_run(run.folder.parent / name) for name in names}


def _analyse(analyse: Callable[[Run], Analysis], remark: str, folder: Path) -> Findings:
    run = _finished_run(folder / MAIN_RUN)
    figures, checks = analyse(run)
    notes = [f"{_size(run)} {read_record(folder / SCALE_RECORD, 'note')['note']}", remark]
    return Findings(figures, checks, run.machine, [note for note in notes if note])


def _size(run: Run) -> str:
    cells, strategy = " x ".join(map(str, run.input["grid"]["cells"])), run.input["strategy"]
    return (
        f"{cells} cells, {run.summary['particles']:.3g} particles, {run.summary['steps']} steps of "
        f"{1e3 * run.summary['seconds_per_step']:.3g} ms; backend `{strategy['backend']}`, deposit "
        f"`{strategy['deposit']}`, precision `{strategy['precision']}`."
    )


def plasma_frequency(run: Run) -> float:
    """w_pe / w_pi, which is also d_i / d_e, from the case's constant `mu`."""
    return float(np.sqrt(run.input["constants"]["mu"]))


def energy_check(run: Run, paper: Published, quantity: str = "largest relative energy change") -> Check:
    return at_most(quantity, paper, run.summary["energy_error"], 1e-13)


def plot_energy_change(axes: Axes, run: Run, frequency: float, time_label: str) -> None:
    axes.plot(run.history["time"] * frequency, run.energy_change)
    axes.set(xlabel=time_label, ylabel="$(W - W_0) / W_0$", title="Total energy")
