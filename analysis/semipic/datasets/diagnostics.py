"""A diagnostic as a dataset: columns such as `B.z[4].re` and `e[3].vx` are gathered by their subscripts."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from semipic import units
from semipic.datasets.coordinates import case_attributes, time_coordinates
from semipic.datasets.lazy import lazy_variable
from semipic.datasets.meaning import Meaning
from semipic.datasets.rows import Rows
from semipic.table import Array, Table

_COLUMN = re.compile(r"([^[]+)\[(-?\d+(?:\]\[-?\d+)*)\]([^[]*)")
_ABSENT = -1

Columns = NDArray[np.intp]
"""The number of the column at each subscript."""
ReadColumns = Callable[[list[int], Columns], Array]


def _quantities(names: Sequence[str]) -> dict[str, dict[tuple[int, ...], int]]:
    """The column numbers by quantity and subscript. `e[3].vx` belongs to the quantity `e.vx`."""
    found: dict[str, dict[tuple[int, ...], int]] = defaultdict(dict)
    for number, name in enumerate(names[2:], start=2):
        parts = _COLUMN.fullmatch(name)
        subscript = tuple(map(int, parts[2].split("]["))) if parts else ()
        quantity = parts[1] + parts[3] if parts else name
        if len(next(iter(found[quantity]), subscript)) != len(subscript):
            quantity = f"{quantity} ({len(subscript)} subscripts)"
        found[quantity][subscript] = number
    return found


def _arranged(numbers: dict[tuple[int, ...], int]) -> tuple[list[list[int]], Columns]:
    """The rising values of each subscript, and the columns on the grid of these."""
    along = [sorted(set(values)) for values in zip(*numbers, strict=True)]
    places = [{value: place for place, value in enumerate(values)} for values in along]
    columns = np.full([len(values) for values in along], _ABSENT, dtype=np.intp)
    for subscript, number in numbers.items():
        columns[tuple(map(dict.__getitem__, places, subscript))] = number
    return along, columns


def _read(read: ReadColumns, parts: Columns, samples: list[int], box: tuple[slice, ...]) -> NDArray[Any]:
    """The first axis of `parts` has the real part's columns and, if there is one, the imaginary part's."""
    columns = parts[(slice(None), *box)]
    values = read(samples, np.maximum(columns, 0).ravel()).reshape(len(samples), *columns.shape)
    values[:, columns == _ABSENT] = np.nan
    return values[:, 0] if len(parts) == 1 else values[:, 0] + 1j * values[:, 1]


def _dataset(
    names: Sequence[str], read: ReadColumns, coords: dict[str, xr.Variable], meaning: Meaning
) -> xr.Dataset:
    quantities, variables = _quantities(names), {}
    for name, numbers in quantities.items():
        stem, _, part = name.rpartition(".")
        real, imaginary = (quantities.get(f"{stem}.{suffix}", {}) for suffix in ("re", "im"))
        is_complex = part in ("re", "im") and real.keys() == imaginary.keys()
        if is_complex and part == "im":
            continue
        along, columns = _arranged(numbers)
        parts = np.stack([columns, _arranged(imaginary)[1]] if is_complex else [columns])
        name = stem if is_complex else name
        sizes = {"time": coords["time"].size}
        dims = meaning.dimensions(name, along)
        for dim, coordinate in dims.items():
            if coordinate is not None:
                coords[dim], sizes[dim] = coordinate, coordinate.size
        parts = parts.reshape(len(parts), *list(sizes.values())[1:])
        attrs = meaning.attributes(name)
        dtype = np.complex128 if is_complex else np.float64
        variables[name] = lazy_variable(sizes, partial(_read, read, parts), attrs, dtype)
    coords |= meaning.further_coordinates(coords)
    # A species may be called x or time, but a variable cannot share its name with a coordinate.
    return xr.Dataset({name + "_" * (name in coords): value for name, value in variables.items()}, coords)


def open_diagnostic(path: Path, case: Mapping[str, Any], finished: bool = False) -> xr.Dataset:
    """`case` is the run's resolved input. A file that it does not list gets plain indices as coordinates."""
    rows = Rows(path, finished)
    request: dict[str, Any] = next((r for r in case.get("diagnostics", ()) if r["name"] == path.stem), {})
    meaning = Meaning(path, case, request)
    dataset = _dataset(rows.names, rows.read, time_coordinates(rows.steps, rows.times), meaning)
    dataset = units.relabelled(dataset, case.get("units") == "electron")
    return dataset.assign_attrs(case_attributes(case), type=request.get("type", ""))


def table_dataset(table: Table) -> xr.Dataset:
    """Of columns already in memory, with plain indices as coordinates."""
    values = np.stack(list(table.values()), axis=1).astype(np.float64)
    coords = time_coordinates(table["step"], table["time"])
    return _dataset(list(table), lambda rows, columns: values[rows][:, columns], coords, Meaning())
