"""E and B where, and as, the particles feel them (docs/method.md)."""

import numpy as np
import xarray as xr

from semipic import units
from semipic.datasets.coordinates import AXES, CENTRES, axis_of, mesh_spacing, space_dims
from semipic.errors import BadInput
from semipic.plasma.calculus import mirror_signs, named, resampled, variable


def nodes_around(centres: xr.DataArray, closed: bool) -> xr.Variable:
    """The node below each centre, and one more if the box has it. Only a `closed` periodic axis has."""
    axis = axis_of(centres)
    stride = round(mesh_spacing(centres) / axis.cell)
    indices = round(float(centres[0]) / axis.cell - 0.5) + stride * np.arange(centres.size + 1)
    last = axis.cells - (axis.is_periodic and not closed)
    return axis.coordinate(axis.name, indices[indices <= last] * axis.cell)


def external_field(data: xr.Dataset, component: str) -> xr.DataArray | float:
    """A component of `B_external`: a profile on the nodes, or a number."""
    if f"B_external.{component}" in data:
        return data[f"B_external.{component}"]
    value = float(data.attrs.get("B_external", [0, 0, 0])[AXES.index(component)])
    if np.isnan(value):
        raise BadInput(
            "fields.B_external is a profile, and these data lack its values; use the snapshots' B_external, "
            "or pass external=False"
        )
    return value


def b_on_nodes(data: xr.Dataset, external: bool = True) -> xr.Dataset:
    """Each component of B that the data have, averaged from the cells around each node.

    `B_external` is added unless `external` is False.
    """
    result = {}
    for component in [axis for axis in AXES if f"B.{axis}" in data] or AXES:
        b = variable(data, name := f"B.{component}")
        targets = {
            axis: data[axis].variable if axis in data.coords else nodes_around(b[dim], closed=False)
            for axis, dim in space_dims(b).items()
            if dim != axis
        }
        # A plane is cut out first, so that the rest is never read.
        for axis in sorted(targets, key=lambda axis: targets[axis].size / b.sizes[CENTRES[axis]]):
            signs = mirror_signs(name, axis_of(b[CENTRES[axis]]))
            b = resampled(b, CENTRES[axis], axis, targets[axis], signs)
        result[name] = named(b + external_field(data, component) if external else b, name, units.FIELD)
    return xr.Dataset(result)


def _neighbours(field: xr.DataArray, name: str, axis: str) -> xr.DataArray:
    """The sum of the two along an axis. On an ignorable axis a node is its own neighbour."""
    if axis not in field.coords:
        return 2 * field
    along = axis_of(field[axis])
    if axis not in field.dims or field.sizes[axis] != along.cells + (not along.is_periodic):
        raise BadInput(
            f"the filter needs every node along {axis}; select after it is applied, write snapshots without "
            "output.field_stride, or pass filtered=False"
        )
    values = np.moveaxis(field.values, place := field.dims.index(axis), 0)
    low, high = mirror_signs(name, along)
    images = (values[-1], values[0]) if along.is_periodic else (low * values[1], high * values[-2])
    padded = np.concatenate([[images[0]], values, [images[1]]])
    return field.copy(data=np.moveaxis(padded[2:] + padded[:-2], 0, place))


def _smoothed(data: xr.Dataset, field: xr.DataArray, name: str) -> xr.DataArray:
    field = field.compute()
    for _ in range(data.attrs.get("smoothing_passes", 0)):
        if data.attrs["smoothing_stencil"] == 7:
            alpha, (x, y, z) = data.attrs["smoothing_alpha"], (_neighbours(field, name, a) for a in AXES)
            field = alpha * field + (1 - alpha) / 6 * (x + y + z)
        else:
            for axis in AXES:
                field = field / 2 + _neighbours(field, name, axis) / 4
    return field


def felt_fields(data: xr.Dataset, filtered: bool = True) -> xr.Dataset:
    """E and B on the nodes, with `B_external`, and with the run's filter on those that the run filters."""
    own = b_on_nodes(data, external=False)
    result: dict[str, xr.DataArray] = {}
    for axis in AXES:
        e, b = variable(data, f"E.{axis}"), variable(own, f"B.{axis}")
        if filtered:
            e = _smoothed(data, e, f"E.{axis}")
        if filtered and data.attrs.get("magnetic_field") == "filtered":
            b = _smoothed(data, b, f"B.{axis}")
        result |= {f"E.{axis}": e, f"B.{axis}": b + external_field(data, axis)}
    return xr.Dataset({name: named(result[name], name, units.FIELD) for name in sorted(result)})
