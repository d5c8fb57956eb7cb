"""What an experiment is: a way to run it, and a way to draw and judge what the run left."""

import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from semipic.errors import SemipicError
from semipic.reproduce.checks import Check

SCALES = ("quick", "gpu", "paper")
LARGE = "large"
"""A further scale, for an experiment whose `paper` scale is beyond one GPU."""


def assignments(values: Mapping[str, Any]) -> list[str]:
    """Each as PATH=VALUE."""
    return [f"{path}={json.dumps(value)}" for path, value in values.items()]


@dataclass(frozen=True)
class Job:
    """One request to run an experiment."""

    program: Path
    share: Path
    """Holds `cases/` and `matrices/`."""
    folder: Path
    scale: str
    settings: Sequence[str] = ()
    """The user's PATH=VALUE, to be applied after the scale's own."""
    overwrite: bool = False
    launcher: Sequence[str] = ()
    """What starts a simulation on many ranks, such as `mpirun -n 8`."""

    def flags(self, own_settings: Sequence[str]) -> list[str]:
        """Those that `run` and `matrix` both take. The user's settings come last, and so win."""
        flags = [f"--set={setting}" for setting in (*own_settings, *self.settings)]
        return [*flags, "--overwrite"] if self.overwrite else flags

    def call(self, *arguments: str | Path, launched: bool = False) -> None:
        """Runs the semipic program, which prints its own progress and errors, and passes on its status."""
        command = [*(self.launcher if launched else ()), self.program, *arguments]
        status = subprocess.run(command, check=False).returncode
        if status != 0:
            error = SemipicError(f"`semipic {arguments[0]}` ended with status {status}")
            error.status = status if status in (2, 3, 4) else 1
            raise error


@dataclass
class Findings:
    figures: dict[str, Figure]
    """By the stem of the file."""
    checks: list[Check]
    machine: dict[str, Any]
    """The `machine` section of a run.json."""
    notes: list[str] = field(default_factory=list)
    """Markdown paragraphs: the size that was run, and where it departs from the paper."""


@dataclass(frozen=True)
class Experiment:
    name: str
    source: str
    """The paper, section and figures; empty for an experiment of our own."""
    summary: str
    run: Callable[[Job], None]
    analyse: Callable[[Path], Findings]
    """Takes the job's folder. It reads only files, so it works on another machine than the run."""
    scales: tuple[str, ...] = SCALES
