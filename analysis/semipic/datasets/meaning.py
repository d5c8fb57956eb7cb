"""What the subscripts and the values of each type of diagnostic stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from semipic import units
from semipic.datasets.coordinates import CENTRES, axes_of_case, wavenumbers
from semipic.errors import BadInput
from semipic.series import bin_centres, bin_edges

Dimensions = dict[str, xr.Variable | None]
"""The coordinate of each subscript, in order; None for an ignorable axis, which is dropped."""

_PARTICLE_UNITS = {
    **dict.fromkeys(("x", "y", "z", "r"), units.LENGTH),
    **dict.fromkeys(("vx", "vy", "vz", "vr", "speed", "ux", "uy", "uz"), units.SPEED),
    **dict.fromkeys(("v_parallel", "v_perpendicular"), units.SPEED),
    "energy": units.SPECIFIC_ENERGY,
}
_SPECIES_UNITS = {
    "density": units.CHARGE_DENSITY,
    "current": units.CURRENT,
    "pressure": units.PRESSURE,
    "momentum": units.MOMENTUM_DENSITY,
    "heat_flux": units.HEAT_FLUX,
    "JdotE": units.POWER,
    "drift": units.SPEED,
    "temperature": units.TEMPERATURE,
    "centre": units.LENGTH,
    "width": units.LENGTH,
}
_TYPE_UNITS = {
    "field_energy": units.ENERGY,
    "work": units.ENERGY,
    "momentum": units.MOMENTUM,
    "histogram": units.NONE,
}
_TOTALS = {"JdotE": units.POWER, **{f"J.{axis}": units.CURRENT for axis in "xyz"}}
_FIELDS = [f"{field}.{axis}" for field in "EB" for axis in "xyz"]


@dataclass(frozen=True)
class Meaning:
    path: Path = Path()
    case: Mapping[str, Any] = field(default_factory=dict)
    request: Mapping[str, Any] = field(default_factory=dict)
    """The diagnostic's entry in the case."""

    @property
    def type(self) -> str:
        return str(self.request.get("type", ""))

    def attributes(self, quantity: str) -> dict[str, str]:
        described = {"long_name": "share of the species"} if self.type == "histogram" else {}
        return {"units": self._unit(quantity), **described}

    def _unit(self, quantity: str) -> str:
        kind = quantity.partition(".")[2].partition(".")[0]
        if self.type == "tracks":
            return _PARTICLE_UNITS.get(kind, units.UNKNOWN)
        if self.type in ("average", "modes") and quantity in _TOTALS:
            return _TOTALS[quantity]
        if self.type in ("average", "modes", "temperature", "width"):
            return units.FIELD if quantity in _FIELDS else _SPECIES_UNITS.get(kind, units.UNKNOWN)
        return _TYPE_UNITS.get(self.type, units.UNKNOWN)

    def dimensions(self, quantity: str, subscripts: list[list[int]]) -> Dimensions:
        try:
            if self.type in ("average", "modes"):
                return self._of_mesh(quantity in _FIELDS[3:], subscripts)
            if self.type == "histogram":
                return self._of_bins(subscripts)
            if self.type == "tracks":
                (ids,), dim = subscripts, f"{quantity.partition('.')[0]}_id"
                return {dim: xr.Variable(dim, np.array(ids, np.uint64), {"long_name": "id"})}
        except (ValueError, IndexError) as error:
            raise BadInput(f"{self.path}: the columns of {quantity} are not those of run.json") from error
        dims = [f"{quantity}_{place}" for place in range(len(subscripts))]
        return {
            dim: xr.Variable(dim, values, {"long_name": f"subscript {place + 1}"})
            for place, (dim, values) in enumerate(zip(dims, subscripts, strict=True))
        }

    def _of_mesh(self, on_centres: bool, subscripts: list[list[int]]) -> Dimensions:
        axes, dims = axes_of_case(self.case), Dimensions()
        if self.type == "modes":
            probed = [axis for axis in axes if axis.name in self.request["modes"]]
            for axis, modes in zip(probed, subscripts, strict=True):
                dims[f"k{axis.name}"] = wavenumbers(
                    f"k{axis.name}", 2 * np.pi / axis.length * np.array(modes)
                )
            return dims
        reduced = [*self.request.get("over", ()), *self.request.get("at", ())]
        for axis, indices in zip([a for a in axes if a.name not in reduced], subscripts, strict=True):
            dim = CENTRES[axis.name] if on_centres else axis.name
            positions = (np.array(indices) + on_centres / 2) * axis.cell
            dims[dim] = None if axis.is_ignorable else axis.coordinate(dim, positions)
        return dims

    def _of_bins(self, subscripts: list[list[int]]) -> Dimensions:
        dims = Dimensions()
        for spec, bins in zip(self.request["axes"], subscripts, strict=True):
            dim = spec["of"]
            while dim in dims:
                dim += "_"
            unit = _PARTICLE_UNITS.get(spec["of"], units.UNKNOWN)
            attrs = {"long_name": spec["of"], "units": unit, "edges": bin_edges(spec)}
            attrs |= {"scale": "log"} if spec.get("log") else {}
            dims[dim] = xr.Variable(dim, bin_centres(spec)[bins], attrs)
        return dims

    def further_coordinates(self, coords: Mapping[str, xr.Variable]) -> dict[str, xr.Variable]:
        """Where a slice was taken, and the mode number beside each wavenumber."""
        further = {}
        for axis in axes_of_case(self.case) if self.type in ("average", "modes") else ():
            if axis.name in self.request.get("at", ()) and not axis.is_ignorable:
                further[axis.name] = axis.coordinate(axis.name, self.request["at"][axis.name])
            if (dim := f"k{axis.name}") in coords:
                modes = np.rint(coords[dim].values * axis.length / (2 * np.pi)).astype(int)
                further[f"mode_{axis.name}"] = xr.Variable(dim, modes)
        return further
