"""The folder that `semipic run` writes."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from semipic.errors import BadInput
from semipic.snapshot import Snapshot
from semipic.table import Array, Table, read_record, read_table

# xarray takes half a second to import, so it is brought in by the methods that return its objects.
if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Run:
    """`input`, `machine` and `summary` are the sections of run.json; the rest is read on first use."""

    folder: Path
    input: dict[str, Any]
    machine: dict[str, Any]
    summary: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.input.get("name") or self.folder.resolve().name)

    @property
    def has_ended(self) -> bool:
        """True if it finished or was stopped in good order, so that no file was cut off."""
        return self.summary.get("status") in ("ok", "stopped")

    @cached_property
    def history(self) -> Table:
        """The columns of history.csv; empty if the run wrote none."""
        path = self.folder / "history.csv"
        return read_table(path, self.has_ended) if path.exists() else {}

    @cached_property
    def convergence(self) -> Table:
        """The columns of convergence.csv; empty if the run wrote none."""
        path = self.folder / "convergence.csv"
        return read_table(path, self.has_ended) if path.exists() else {}

    @property
    def energy_change(self) -> Array:
        """(W(t) - W(0)) / W(0) for each row of the history; the plain change where W(0) is 0.

        W is the total energy. If the run keeps a ledger, what that has booked is taken off, and the divisor
        is the largest energy that the box has held.
        """
        booked = sum(values for name, values in self.history.items() if name.startswith("ledger_"))
        energy = self.history.get("energy_total", np.empty(0)) - booked
        if not energy.size:
            return energy
        most = energy[0] + max(np.max(booked), self.summary.get("ledger", {}).get("peak", 0))
        return np.asarray((energy - energy[0]) / (most or 1))

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        """In order of step."""
        names = (re.fullmatch(r"data_(\d+)\.h5", path.name) for path in self.folder.glob("openpmd/*.h5"))
        found = [Snapshot(self.folder / "openpmd" / name[0], int(name[1])) for name in names if name]
        return sorted(found, key=lambda snapshot: snapshot.step)

    @cached_property
    def fields(self) -> "xr.Dataset":
        """Every mesh of the snapshots, over time. Values are read when they are used."""
        from semipic.datasets import open_fields

        if not self.snapshots:
            raise BadInput(f"{self.folder}: no snapshot holds fields; set output.fields_every")
        return open_fields(self.snapshots, self.input)

    @property
    def diagnostics(self) -> list[str]:
        """The names that `diagnostic` takes."""
        return sorted(path.stem for path in self.folder.glob("diagnostics/*.csv"))

    def diagnostic(self, name: str) -> Table:
        """The columns of diagnostics/NAME.csv."""
        return read_table(self._diagnostic_path(name), self.has_ended)

    def dataset(self, name: str) -> "xr.Dataset":
        """The same, gathered into quantities on physical coordinates. Values are read when they are used."""
        from semipic.datasets import open_diagnostic

        return open_diagnostic(self._diagnostic_path(name), self.input, self.has_ended)

    def _diagnostic_path(self, name: str) -> Path:
        if name not in self.diagnostics:
            known = ", ".join(self.diagnostics) or "none"
            raise BadInput(f"{self.folder}: no diagnostic named {name!r}; it has: {known}")
        return self.folder / "diagnostics" / f"{name}.csv"


def load_run(folder: Path | str) -> Run:
    """Loads a finished, failed, stopped or still running simulation."""
    folder = Path(folder)
    record = read_record(folder / "run.json", "input")
    return Run(folder, record["input"], record.get("machine", {}), record.get("summary", {}))
