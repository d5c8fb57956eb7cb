"""The line or plane of a snapshot that a report shows, and the quantities on it."""

from dataclasses import dataclass
from functools import cached_property

import xarray as xr

from semipic import plasma
from semipic.datasets import open_fields
from semipic.datasets.coordinates import AXES, CENTRES, space_dims, wraps
from semipic.errors import BadInput
from semipic.plasma.calculus import variable
from semipic.plasma.populations import PAIRS, charges_to_mass, total
from semipic.report.labels import symbol
from semipic.report.panels import Curves, Map, Panel, thinned
from semipic.run import Run

_FEWEST_FOR_SPECTRUM = 16  # points along an axis
_SPECTRUM_DECADES = 12


def longest_axes(cells: list[int]) -> list[int]:
    """The one or two axes with the most cells, in order."""
    ranked = sorted(range(3), key=lambda axis: -cells[axis])
    return sorted(ranked[: 2 if cells[ranked[1]] > 1 else 1])


def field_lines(data: xr.Dataset, plane: str) -> xr.DataArray | None:
    """The flux function of one time, if the data have the field in that plane."""
    try:
        psi = plasma.flux_function(data, plane)
    except BadInput:
        return None
    return thinned(psi.transpose(*plane)) if set(psi.dims) == set(plane) else None


@dataclass(frozen=True)
class Section:
    """Along the one or two longest axes, through the middle of the others."""

    data: xr.Dataset
    axes: str
    is_cut: bool
    """True if the box has a further axis along which the fields vary."""

    @classmethod
    def of(cls, data: xr.Dataset, cells: list[int] | None = None) -> "Section":
        points = cells or [data.sizes.get(CENTRES[axis], data.sizes.get(axis, 0)) for axis in AXES]
        axes = "".join(AXES[axis] for axis in longest_axes(points))
        others = [
            dim for axis in AXES if axis not in axes for dim in (axis, CENTRES[axis]) if dim in data.dims
        ]
        return cls(data.isel({dim: data.sizes[dim] // 2 for dim in others}), axes, bool(others))

    def at(self, sample: int) -> "Section":
        return Section(self.data.isel(time=sample), self.axes, self.is_cut)

    @property
    def is_plane(self) -> bool:
        return len(self.axes) == 2

    @property
    def normal(self) -> str:
        return [axis for axis in AXES if axis not in self.axes][-1]

    @cached_property
    def psi(self) -> xr.DataArray | None:
        return field_lines(self.data, self.axes) if self.is_plane else None

    def vector(self, name: str) -> dict[str, xr.DataArray]:
        """By label. J is the current of all the species together, and is empty if they were not written."""
        if name != "J":
            return {symbol(f"{name}.{axis}"): variable(self.data, f"{name}.{axis}") for axis in AXES}
        currents = {
            axis: [self.data[f"J_{one}.{axis}"] for one in charges_to_mass(self.data)] for axis in AXES
        }
        return {
            symbol(f"J.{axis}"): total(parts).assign_attrs(parts[0].attrs)
            for axis, parts in currents.items()
            if parts
        }

    @cached_property
    def populations(self) -> dict[str, xr.Dataset]:
        electrons, ions = plasma.electrons(self.data), plasma.ions(self.data)
        others = [name for name in charges_to_mass(self.data) if name not in electrons + ions]
        groups = {"electron": electrons, "ion": ions, "negative ion": others}
        return {kind: plasma.moments(self.data, species) for kind, species in groups.items() if species}

    def moment(self, name: str) -> dict[str, xr.DataArray]:
        return {f"{kind.capitalize()} {name}": merged[name] for kind, merged in self.populations.items()}

    def further_meshes(self) -> dict[str, xr.DataArray]:
        """Those that are neither E, B nor a species' density, current, momentum or pressure."""
        prefixes = ("rho_", "J_", "momentum_", *(f"P{pair}_" for pair in PAIRS))
        usual = {
            "E",
            "B",
            *["J"] * bool(self.vector("J")),
            *(prefix + one for prefix in prefixes for one in charges_to_mass(self.data)),
        }
        return {
            symbol(name): mesh for name, mesh in self.data.items() if str(name).partition(".")[0] not in usual
        }

    def profile(self, data: xr.DataArray) -> xr.DataArray:
        """A box of one cell has no dimension, and is shown as a point."""
        return data.compute() if data.ndim else data.compute().expand_dims(x=[0.0])

    def panels(self, title: str, quantities: dict[str, xr.DataArray], lines: bool = True) -> list[Panel]:
        """A map of each quantity, or one panel of curves."""
        if self.is_plane:
            return [
                Map(name, thinned(data), psi=self.psi if lines else None) for name, data in quantities.items()
            ]
        return [Curves(title, {name: self.profile(data) for name, data in quantities.items()})] * bool(
            quantities
        )

    def spectra(self) -> list[Curves]:
        """Of E and B, over the periodic axes if there are any. A field that is uniform has none."""
        panels = []
        for name, title in (("E", "Electric spectrum"), ("B", "Magnetic spectrum")):
            field = plasma.vector(self.data, name)
            dims = {
                a: dim for a, dim in space_dims(field).items() if field.sizes[dim] >= _FEWEST_FOR_SPECTRUM
            }
            along = "".join(axis for axis, dim in dims.items() if wraps(field[dim])) or "".join(dims)
            if along and ((power := plasma.k_spectrum(field, along)) > 0).any():
                power["k"].attrs["long_name"] = f"k{along}" if len(along) == 1 else "k"
                panels.append(Curves(title, {"": power}, _SPECTRUM_DECADES, log_x=True))
        return panels


def last_section(run: Run) -> Section | None:
    """It opens no earlier snapshot than the last that has fields."""
    last = next((s for s in reversed(run.snapshots) if {"E", "B"} <= set(s.meshes)), None)
    return Section.of(open_fields([last], run.input)).at(0) if last else None
