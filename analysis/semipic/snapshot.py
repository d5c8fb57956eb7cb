"""One openPMD snapshot. Values are in code units, and are read from the file on demand."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from semipic.errors import BadInput
from semipic.table import Array

_BETWEEN_THE_MASSES = 1e-28  # kg: above an electron's, and below a proton's


@dataclass(frozen=True)
class Mesh:
    """One component: `values[i, j, k]` lies at `(axes[0][i], axes[1][j], axes[2][k])`."""

    values: Array
    axes: tuple[Array, ...]


@dataclass(frozen=True)
class Layout:
    """All that is known of one component of a mesh, but its values."""

    record: str
    component: str
    axes: tuple[Array, ...]
    dimension: tuple[float, ...]  # openPMD's unitDimension
    unit_si: float


@dataclass(frozen=True)
class Particles:
    """One species, ordered by id."""

    id: NDArray[np.uint64]
    position: Array  # (count, 3), at step n + 1/2
    velocity: Array  # (count, 3), at step n
    charge: Array  # signed macro-charge
    charge_to_mass: float
    lorentz_factor: Array | float = 1.0  # of each particle, in a relativistic run

    @property
    def momentum(self) -> Array:
        """Per mass: gamma v, or v in a classical run."""
        return np.asarray(self.velocity * np.reshape(self.lorentz_factor, (-1, 1)))

    @property
    def energy(self) -> Array:
        """Kinetic, per mass: gamma - 1, or v^2 / 2 in a classical run."""
        return np.asarray(np.sum(self.momentum**2, axis=1) / (1 + self.lorentz_factor))


def _shape(component: h5py.HLObject) -> tuple[int, ...]:
    return tuple(map(int, component.attrs["shape"] if isinstance(component, h5py.Group) else component.shape))


def _components(record: h5py.HLObject) -> dict[str, h5py.HLObject]:
    return dict(record) if isinstance(record, h5py.Group) and len(record) else {"": record}


def _axes(record: h5py.HLObject, component: h5py.HLObject) -> tuple[Array, ...]:
    origin, spacing = record.attrs["gridGlobalOffset"], record.attrs["gridSpacing"]
    position = component.attrs["position"]
    return tuple(
        origin[axis] + (np.arange(count) + position[axis]) * spacing[axis]
        for axis, count in enumerate(_shape(component))
    )


def _values(component: h5py.HLObject) -> Array:
    """openPMD stores a constant component as a group that holds its value and shape."""
    if isinstance(component, h5py.Group):
        return np.full(_shape(component), component.attrs["value"], dtype=np.float64)
    return np.asarray(component, dtype=np.float64)


def _vectors(record: h5py.Group) -> Array:
    return np.stack([_values(record[axis]) for axis in "xyz"], axis=-1)


@dataclass(frozen=True)
class Snapshot:
    path: Path
    step: int

    @contextmanager
    def _iteration(self) -> Iterator[h5py.Group]:
        try:
            with h5py.File(self.path, "r") as file:
                for number in range(int(file.attrs.get("pieces", 0))):
                    # HDF5 would fill the place of a missing one without a word.
                    (self.path.with_suffix(".pieces") / f"piece_{number:05}.h5").stat()
                yield file["data"][str(self.step)]
        except (OSError, KeyError) as error:
            raise BadInput(f"{self.path}: {error}") from error

    @property
    def time(self) -> float:
        with self._iteration() as iteration:
            return float(iteration.attrs["time"])

    @property
    def in_electron_units(self) -> bool:
        with self._iteration() as iteration:
            return bool(iteration.file.attrs.get("referenceMass", np.inf) < _BETWEEN_THE_MASSES)

    @property
    def meshes(self) -> list[str]:
        """The names of the mesh records, such as "E"."""
        with self._iteration() as iteration:
            return list(iteration.get("meshes", ()))

    @property
    def species(self) -> list[str]:
        """The species whose particles were written."""
        with self._iteration() as iteration:
            return list(iteration.get("particles", ()))

    def components(self, name: str) -> list[str]:
        """Those of a mesh record; a scalar has the one component, whose name is empty."""
        with self._iteration() as iteration:
            return list(_components(iteration["meshes"][name]))

    def mesh(self, name: str, component: str = "") -> Mesh:
        """`mesh("E", "x")`; a scalar record takes no component."""
        with self._iteration() as iteration:
            record = iteration["meshes"][name]
            data = record[component] if component else record
            return Mesh(_values(data), _axes(record, data))

    def mesh_time(self) -> float | None:
        """The time, or None if the file holds no mesh."""
        with self._iteration() as iteration:
            return float(iteration.attrs["time"]) if len(iteration.get("meshes", ())) else None

    def layouts(self) -> list[Layout]:
        with self._iteration() as iteration:
            return [
                Layout(
                    name,
                    part,
                    _axes(record, data),
                    tuple(record.attrs["unitDimension"]),
                    data.attrs["unitSI"],
                )
                for name, record in iteration.get("meshes", {}).items()
                for part, data in _components(record).items()
            ]

    def part(self, layout: Layout, box: tuple[slice | int, ...]) -> Array:
        """Reads a box of one component, which must have the layout that is given."""
        with self._iteration() as iteration:
            record = iteration["meshes"][layout.record]
            data = record[layout.component] if layout.component else record
            if _shape(data) != tuple(map(len, layout.axes)):
                raise BadInput(f"{self.path}: {layout.record} has another shape than in the last snapshot")
            return np.asarray((_values(data) if isinstance(data, h5py.Group) else data)[box], np.float64)

    def grid(self) -> dict[str, Any]:
        """A case's `grid` with B's points as its cells. It is the run's, unless there is a stride."""
        with self._iteration() as iteration:
            meshes = iteration["meshes"]
            cells = _shape(meshes["B/x"])
            ends = meshes.attrs["fieldBoundaryParameters"].astype(str).reshape(3, 2).tolist()
            length = (meshes["B"].attrs["gridSpacing"] * cells).tolist()
            return {"cells": list(cells), "length": length, "boundaries": dict(zip("xyz", ends, strict=True))}

    def particles(self, species: str) -> Particles:
        with self._iteration() as iteration:
            group = iteration["particles"][species]
            ids = np.asarray(group["id"] if isinstance(group["id"], h5py.Dataset) else [], dtype=np.uint64)
            order = np.argsort(ids)
            u = _vectors(group["momentum"])[order]
            gamma = np.sqrt(1 + np.sum(u**2, axis=1)) if group.attrs.get("relativistic") else 1.0
            return Particles(
                id=ids[order],
                position=(_vectors(group["position"]) + _vectors(group["positionOffset"]))[order],
                velocity=u / np.reshape(gamma, (-1, 1)),
                charge=_values(group["weighting"])[order] * group.attrs["macroChargePerWeighting"],
                charge_to_mass=float(group.attrs["chargeToMass"]),
                lorentz_factor=gamma,
            )
