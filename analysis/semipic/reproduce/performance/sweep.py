"""What the performance experiments share: running a shipped matrix at a scale, and reporting on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from semipic.errors import Unsupported
from semipic.matrix import Matrix, load_matrix
from semipic.reproduce.checks import Check
from semipic.reproduce.experiment import Findings, Job, assignments


@dataclass(frozen=True)
class Sweep:
    name: str
    """Of the file in matrices/, and of the folder that its results go to."""
    scales: Mapping[str, Mapping[str, Any]]
    """The `--set` values of each scale that departs from the file."""

    def run(self, job: Job) -> None:
        flags = job.flags(assignments(self.scales.get(job.scale, {})))
        flags += ["--launcher", " ".join(job.launcher)] if job.launcher else []
        job.call(
            "matrix", job.share / "matrices" / f"{self.name}.json", "--out", job.folder / self.name, *flags
        )

    def load(self, folder: Path) -> Matrix:
        matrix = load_matrix(folder / self.name)
        if not matrix.select():
            raise Unsupported(f"no combination of {self.name} could run here: {matrix.rows[0]['reason']}")
        return matrix


def findings(
    matrices: Sequence[Matrix], figures: dict[str, Figure], checks: list[Check], notes: list[str]
) -> Findings:
    """Adds a note for each reason that combinations were left out."""
    reasons = [row["reason"] or row["status"] for m in matrices for row in m.rows if row["status"] != "ok"]
    left_out = [f"Not run ({reasons.count(reason)}): {reason}." for reason in dict.fromkeys(reasons)]
    return Findings(figures, checks, matrices[0].machine, notes + left_out)
