"""The folder that `semipic matrix` writes. The table needs only results.json."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from semipic.errors import BadInput
from semipic.run import Run, load_run
from semipic.table import Array, read_record
from semipic.text import is_number

if TYPE_CHECKING:
    import xarray as xr

Row = dict[str, Any]
"""One combination: the columns of results.csv by name. A figure that it lacks is None."""


def _named(path: str, value: object, keyed: bool) -> str:
    key = path.rpartition(".")[2]
    if not keyed and isinstance(value, str) and value != "auto" and key not in ("sort", "deposit"):
        return value
    return f"{path if key.isdigit() else key}={value if isinstance(value, str) else json.dumps(value)}"


@dataclass(frozen=True)
class Matrix:
    folder: Path
    name: str
    command: str
    machine: dict[str, Any]
    axes: dict[str, list[str]]  # the columns that each axis sets
    baseline: dict[str, Any]
    rows: list[Row]
    settings: dict[str, Any] = field(default_factory=dict)  # those that all rows share

    @property
    def paths(self) -> list[str]:
        """The columns that any axis sets."""
        return list(dict.fromkeys(path for paths in self.axes.values() for path in paths))

    def select(self, where: Mapping[str, Any] | None = None, status: str = "ok") -> list[Row]:
        """The rows of that status whose columns equal `where`."""
        wanted = {**(where or {}), "status": status}
        return [row for row in self.rows if all(row.get(key) == value for key, value in wanted.items())]

    def column(self, name: str, where: Mapping[str, Any] | None = None) -> Array:
        """A numeric column of the `ok` rows that match; NaN where a row lacks it."""
        return np.array([row.get(name) for row in self.select(where)], dtype=np.float64)

    def label(self, row: Row, without: str = "", keyed: bool = False) -> str:
        """The row's axis values, apart from one axis. Unless `keyed`, a word goes without its key."""
        paths = [
            path for path in self.paths if path not in self.axes.get(without, ()) and row[path] is not None
        ]
        return ", ".join(_named(path, row[path], keyed) for path in paths)

    def run(self, row: Row) -> Run:
        """The first repeat of a row."""
        return load_run(self.folder / row["folder"])

    def gather(
        self, measure: "Callable[[Run], xr.DataArray]", where: Mapping[str, Any] | None = None
    ) -> "xr.DataArray":
        """Measures each `ok` row that matches, and stacks the results along the dimension `row`.

        Its coordinates are the rows' labels, and the value of each path that an axis sets to numbers.
        Where the results have different coordinates, the gaps are NaN.
        """
        import xarray as xr

        if not (rows := self.select(where)):
            raise BadInput(f"{self.folder}: no finished row" + (f" matches {dict(where)}" if where else ""))
        results = [measure(self.run(row)).compute() for row in rows]
        stack = xr.concat(results, "row", coords="different", compat="equals", join="outer")
        numeric = [path for path in self.paths if all(is_number(row[path]) for row in rows)]
        coords = {path: ("row", [row[path] for row in rows]) for path in numeric}
        labels = [self.label(row, keyed=True) or self.name for row in rows]
        return stack.assign_coords(coords).assign_coords(row=labels)


def is_matrix(path: Path) -> bool:
    """True for a matrix's folder, and for a JSON file that is not a run's record."""
    return (path / "results.json").is_file() or (path.is_file() and "rows" in read_record(path))


def load_matrix(path: Path | str) -> Matrix:
    """Loads a matrix's folder, or a results.json under any name."""
    path = Path(path)
    file = path if path.is_file() else path / "results.json"
    keys = ("name", "command", "machine", "axes", "baseline", "rows")
    record = read_record(file, *keys)
    return Matrix(file.parent, **{key: record[key] for key in keys}, settings=record.get("set", {}))
