"""Components, interpolation and derivatives on the mesh, with its boundaries."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from semipic import units
from semipic.datasets.coordinates import (
    AXES,
    CENTRES,
    ROUNDING,
    Axis,
    axis_of,
    mesh_spacing,
    spacing_of,
    wraps,
)
from semipic.errors import BadInput

# Whether the components of E along a face, and the one across it, are odd in it. In a wall B is the opposite.
_E_IS_ODD = {"pec": (True, False), "pmc": (False, True)}


def variable(data: xr.Dataset, name: str) -> xr.DataArray:
    if name not in data.data_vars:
        raise BadInput(
            f"the data have no {name}; they have: {', '.join(map(str, data.data_vars)) or 'nothing'}"
        )
    return data[name]


def vector(data: xr.Dataset, name: str) -> xr.DataArray:
    """NAME.x, NAME.y and NAME.z along the dimension `component`."""
    parts = [variable(data, f"{name}.{axis}").compute() for axis in AXES]
    stack = xr.concat(parts, "component", coords="minimal", compat="override", join="exact")
    return stack.assign_coords(component=list(AXES)).rename(name)


def named(data: xr.DataArray, name: str, unit: str) -> xr.DataArray:
    """Arithmetic hands on the attributes of its operands, which are not true of its result."""
    result = data.rename(name)
    result.attrs = {"units": unit}
    return units.relabelled(result, units.are_electrons(data) or units.are_electrons(result))


def mirror_signs(quantity: str, axis: Axis) -> list[int]:
    """Those of the images of `quantity`, such as "B.x", in the low and the high end of an axis."""
    field, _, component = quantity.partition(".")
    if unknown := set(axis.ends) - {"periodic", "open", *_E_IS_ODD}:
        raise BadInput(f"grid.boundaries.{axis.name}: the kind {unknown.pop()!r} is not known")
    across = component == axis.name
    return [-1 if end in _E_IS_ODD and _E_IS_ODD[end][across] == (field == "E") else 1 for end in axis.ends]


def _with_images(source: xr.DataArray, signs: Sequence[int]) -> list[tuple[float, int, int]]:
    """Each point's position, index and sign, with an image beyond each end of the box that they reach."""
    axis, first, last = axis_of(source), float(source[0]), float(source[-1])
    spacing = mesh_spacing(source)
    points = [(position, index, 1) for index, position in enumerate(source.values.tolist())]
    at_low, at_high = first < spacing * (1 - ROUNDING), axis.length - last < spacing * (1 + ROUNDING)
    if axis.is_periodic:
        before, after = (last - axis.length, source.size - 1, 1), (first + axis.length, 0, 1)
        return [before, *points, after] if at_low and at_high else points
    before, after = (-first, 0, signs[0]), (2 * axis.length - last, source.size - 1, signs[1])
    on_low, on_high = first < ROUNDING * spacing, axis.length - last < ROUNDING * spacing
    return [before] * (at_low and not on_low) + points + [after] * (at_high and not on_high)


def resampled(
    data: xr.DataArray, dim: str, name: str, target: xr.Variable, signs: Sequence[int] | None
) -> xr.DataArray:
    """Interpolates linearly from `dim` to `target`, which becomes the coordinate `name`.

    `signs` are those of the images in the two ends; with None there are no images. A target beyond the last
    point is extrapolated, or is NaN if it is over one spacing away.
    """
    plain = [(position, index, 1) for index, position in enumerate(data[dim].values.tolist())]
    points = plain if signs is None else _with_images(data[dim], signs)
    if len(points) < 2:
        raise BadInput(f"{dim} needs two or more points to be interpolated")
    positions, indices, sign = map(np.array, zip(*points, strict=True))
    below = np.clip(np.searchsorted(positions, target.values, side="right") - 1, 0, len(points) - 2)
    share = (target.values - positions[below]) / (positions[below + 1] - positions[below])
    share = np.where(np.abs(share - 0.5) <= 1.5, share, np.nan)
    # Only the points that are used are read.
    used, place = np.unique(indices[np.stack([below, below + 1])], return_inverse=True)
    values = data.variable.isel({dim: used}).compute()
    dims = (name,) * target.ndim
    low, high = (values.isel({dim: xr.Variable(dims, part)}) for part in place.reshape(2, *target.shape))
    result = low * xr.Variable(dims, (1 - share) * sign[below]) + high * xr.Variable(
        dims, share * sign[below + 1]
    )
    coords = {key: value.variable for key, value in data.coords.items() if dim not in value.dims}
    return xr.DataArray(result, coords | {name: target}, name=data.name, attrs=data.attrs)


def derivative(data: xr.DataArray, axis: str) -> xr.DataArray:
    """Along x, y, z or time, by central differences; one-sided at an end that is not periodic.

    It is zero along an ignorable axis, and along one that a diagnostic has averaged.
    """
    if axis not in (*AXES, "time"):
        raise BadInput(f"cannot differentiate along {axis!r}; the axes are x, y, z and time")
    dim = next((dim for dim in (axis, CENTRES.get(axis)) if dim in data.coords), None)
    if dim is None:
        result = xr.zeros_like(data)
    elif data[dim].size < 2:
        raise BadInput(f"a derivative along {axis} needs two or more points; select after it is taken")
    elif wraps(data[dim]):
        result = (data.roll({dim: -1}) - data.roll({dim: 1})) / (2 * spacing_of(data[dim]))
    else:
        result = data.differentiate(dim, edge_order=2 if data[dim].size > 2 else 1)
    per = data[dim].attrs.get("units", "1") if dim else units.LENGTH
    return named(result, f"d({data.name})/d{axis}", f"({data.attrs.get('units', '1')})/({per})")
