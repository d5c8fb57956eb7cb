"""Gathers the columns of a diagnostic, such as `B.z[4].re`, into one array for each quantity."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semipic.errors import BadInput
from semipic.run import Run
from semipic.table import Array


def bin_edges(spec: dict[str, Any]) -> Array:
    """Of one entry in a histogram's `axes`."""
    low, high = spec["range"]
    return np.asarray((np.geomspace if spec.get("log") else np.linspace)(low, high, spec["bins"] + 1))


def bin_centres(spec: dict[str, Any]) -> Array:
    edges = bin_edges(spec)
    return np.sqrt(edges[1:] * edges[:-1]) if spec.get("log") else (edges[1:] + edges[:-1]) / 2


@dataclass(frozen=True)
class Series:
    time: Array
    values: dict[str, NDArray[Any]]
    """By quantity: time first, then an axis for each subscript. Fourier modes are complex."""
    request: dict[str, Any]
    """Its entry in the resolved case."""

    def __getitem__(self, quantity: str) -> NDArray[Any]:
        return self.values[quantity]

    def vector(self, quantity: str) -> NDArray[Any]:
        """The components x, y and z along a last axis."""
        return np.stack([self[f"{quantity}.{axis}"] for axis in "xyz"], axis=-1)

    def edges(self, axis: int) -> Array:
        """Of a histogram's bins."""
        return bin_edges(self.request["axes"][axis])

    def centres(self, axis: int) -> Array:
        return bin_centres(self.request["axes"][axis])


def load_series(run: Run, name: str) -> Series:
    table = run.diagnostic(name)
    if not len(table.get("time", ())):
        raise BadInput(f"{run.folder}: the diagnostic {name!r} holds no samples")
    columns = defaultdict(list)
    for column in list(table)[2:]:
        columns[column.partition("[")[0]].append(column)
    values = {
        quantity: _shaped(np.stack([table[column] for column in names], axis=-1), names)
        for quantity, names in columns.items()
    }
    request = next(entry for entry in run.input["diagnostics"] if entry["name"] == name)
    return Series(table["time"], values, request)


def _shaped(flat: Array, names: list[str]) -> NDArray[Any]:
    if names[0].endswith("].re"):
        values, names = flat[:, 0::2] + 1j * flat[:, 1::2], names[0::2]
    else:
        values = flat
    subscripts = (name.split("[")[1:] for name in names)
    return values.reshape(len(flat), *(len(set(axis)) for axis in zip(*subscripts, strict=True)))
