"""The coordinates of a dataset. Those of the mesh carry their axis, so a selection keeps its boundaries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from semipic import units
from semipic.errors import BadInput
from semipic.table import Array

AXES = ("x", "y", "z")
CENTRES = {axis: f"{axis}c" for axis in AXES}
"""The dimension of the cell centres along each axis; that of the nodes has the axis's own name."""
ROUNDING = 1e-9


@dataclass(frozen=True)
class Axis:
    name: str
    length: float
    cells: int
    ends: tuple[str, ...]

    @property
    def cell(self) -> float:
        return self.length / self.cells

    @property
    def is_periodic(self) -> bool:
        return self.ends[0] == "periodic"

    @property
    def is_ignorable(self) -> bool:
        return self.is_periodic and self.cells == 1

    def coordinate(self, dim: str, positions: ArrayLike) -> xr.Variable:
        attrs = {"long_name": self.name, "units": units.LENGTH, "length": self.length, "cells": self.cells}
        return xr.Variable((dim,) * np.ndim(positions), positions, attrs | {"ends": " ".join(self.ends)})


def axes_of_case(case: Mapping[str, Any]) -> list[Axis]:
    grid, axes = case["grid"], []
    for name, length, cells in zip(AXES, grid["length"], grid["cells"], strict=True):
        ends = grid.get("boundaries", {}).get(name, "periodic")
        axes.append(Axis(name, length, cells, (ends, ends) if isinstance(ends, str) else tuple(ends)))
    return axes


def axis_of(coordinate: xr.DataArray) -> Axis:
    attrs = coordinate.attrs
    if "ends" not in attrs:
        raise BadInput(f"the coordinate {coordinate.name} has no attribute `ends`; take it from a run's data")
    return Axis(attrs["long_name"], attrs["length"], attrs["cells"], tuple(attrs["ends"].split()))


def spacing_of(coordinate: xr.DataArray) -> float:
    """Of points that must rise in equal steps."""
    steps: Array = np.diff(coordinate.values)
    if not steps.size or steps.min() <= 0 or np.ptp(steps) > 1e-6 * steps[0]:
        raise BadInput(f"{coordinate.name} must have two or more points, rising in equal steps")
    return float(steps[0])


def mesh_spacing(coordinate: xr.DataArray) -> float:
    """The same, but a lone point stands for its cell."""
    return spacing_of(coordinate) if coordinate.size > 1 else axis_of(coordinate).cell


def wraps(coordinate: xr.DataArray) -> bool:
    """True if the points go once round a periodic axis, in equal steps."""
    if "ends" not in coordinate.attrs or coordinate.size < 2 or not (axis := axis_of(coordinate)).is_periodic:
        return False
    return bool(np.allclose(np.diff(coordinate.values), axis.length / coordinate.size, rtol=ROUNDING, atol=0))


def space_dims(data: xr.DataArray | xr.Dataset) -> dict[str, str]:
    """The dimension, of nodes or else of centres, of each axis along which the data vary."""
    dims = {axis: axis if axis in data.dims else CENTRES[axis] for axis in AXES}
    return {axis: dim for axis, dim in dims.items() if dim in data.dims}


def time_coordinates(steps: ArrayLike, times: ArrayLike) -> dict[str, xr.Variable]:
    return {
        "time": xr.Variable("time", np.asarray(times, float), {"long_name": "t", "units": units.TIME}),
        "step": xr.Variable("time", np.asarray(steps).astype(np.int64)),
    }


def wavenumbers(dim: str, values: ArrayLike) -> xr.Variable:
    return xr.Variable(dim, values, {"long_name": dim, "units": units.WAVENUMBER})


def case_attributes(case: Mapping[str, Any]) -> dict[str, Any]:
    """What `semipic.plasma` needs to know of the run. netCDF can store these values."""
    attrs = {f"smoothing_{key}": value for key, value in case.get("smoothing", {}).items()}
    scheme = case.get("scheme", {})
    attrs["magnetic_field"] = scheme.get("magnetic_field", "step")
    if scheme.get("relativistic") and attrs["magnetic_field"] == "centred":
        attrs["magnetic_field"] = "filtered"  # which is what a relativistic run makes of it
    external = case.get("fields", {}).get("B_external", [0, 0, 0])
    # NaN stands for a profile, whose values only a snapshot has.
    parts = external if isinstance(external, list) else [None] * 3
    attrs["B_external"] = [float(part) if isinstance(part, int | float) else np.nan for part in parts]
    return attrs
