"""Every mesh of a run's snapshots, as one dataset over time."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from semipic import units
from semipic.datasets.coordinates import CENTRES, axes_of_case, case_attributes, time_coordinates
from semipic.datasets.lazy import lazy_variable, whole_box
from semipic.errors import BadInput
from semipic.snapshot import Layout, Snapshot
from semipic.table import Array


def _read(
    snapshots: Sequence[Snapshot],
    layout: Layout,
    kept: list[bool],
    samples: list[int],
    box: tuple[slice, ...],
) -> Array:
    return np.stack([snapshots[sample].part(layout, whole_box(box, kept)) for sample in samples])


def open_fields(snapshots: Sequence[Snapshot], case: Mapping[str, Any] | None = None) -> xr.Dataset:
    """The meshes that the last of the snapshots has. Those with particles alone are passed over.

    Without the run's resolved `case`, nothing is known of its species, its filter and a uniform `B_external`.
    """
    times = {snapshot: time for snapshot in snapshots if (time := snapshot.mesh_time()) is not None}
    if not times:
        where = f"{snapshots[0].path.parent}: " if snapshots else ""
        raise BadInput(f"{where}no snapshot holds fields; set output.fields_every")
    snapshots = list(times)
    case = case or {"grid": snapshots[-1].grid()}
    axes = axes_of_case(case)
    kept = [not axis.is_ignorable for axis in axes]
    coords = time_coordinates([snapshot.step for snapshot in snapshots], list(times.values()))
    charges = {f"rho_{one['name']}": one["charge_to_mass"] for one in case.get("species", ())}
    variables = {}
    for layout in snapshots[-1].layouts():
        sizes = {"time": len(snapshots)}
        for axis, positions in zip(axes, layout.axes, strict=True):
            if not axis.is_ignorable:
                dim = CENTRES[axis.name] if positions[0] > 0 else axis.name
                coords[dim], sizes[dim] = axis.coordinate(dim, positions), len(positions)
        attrs = {"units": units.of_dimension(layout.dimension), "unitSI": layout.unit_si}
        if layout.record in charges:
            attrs["charge_to_mass"] = charges[layout.record]
        name = f"{layout.record}.{layout.component}" if layout.component else layout.record
        variables[name] = lazy_variable(sizes, partial(_read, snapshots, layout, kept), attrs)
    return units.relabelled(
        xr.Dataset(variables, coords, case_attributes(case)), snapshots[-1].in_electron_units
    )
