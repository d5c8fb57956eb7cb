"""The flux function of the magnetic field in a plane, and the flux and rate of reconnection."""

import numpy as np
import xarray as xr

from semipic import units
from semipic.datasets.coordinates import AXES, CENTRES, axis_of, mesh_spacing, space_dims
from semipic.errors import BadInput
from semipic.plasma.calculus import mirror_signs, named, resampled, variable
from semipic.plasma.fields import external_field, nodes_around


def _on_centres(data: xr.Dataset, component: str, external: bool) -> xr.DataArray:
    own = variable(data, f"B.{component}")
    added = external_field(data, component) if external else 0.0
    if isinstance(added, xr.DataArray):
        for axis in space_dims(added):
            added = resampled(added, axis, CENTRES[axis], own[CENTRES[axis]].variable, (1, 1))
    # Nodes that were selected say nothing of the centres, and would clash with the result's own.
    total = own + added
    return total.drop_vars([axis for axis in AXES if CENTRES[axis] in total.dims], errors="ignore")


def _integral(values: xr.DataArray, axis: str) -> xr.DataArray:
    """Of values on the centres, from the first node to each."""
    dim = CENTRES[axis]
    centres, spacing = values[dim], mesh_spacing(values[dim])
    sums = (spacing * values.drop_vars(dim)).cumsum(dim, skipna=False).pad({dim: (1, 0)}, constant_values=0)
    # With a stride, the sums end between the nodes that were kept.
    sums = sums.assign_coords({dim: float(centres[0]) + spacing * (np.arange(centres.size + 1) - 0.5)})
    sums = resampled(sums, dim, axis, nodes_around(centres, closed=True), None)
    return sums - sums.isel({axis: 0}, drop=True)


def _default_plane(data: xr.Dataset) -> str:
    axes = [axis for axis in AXES if CENTRES[axis] in data.dims]
    return "".join(axes) if len(axes) == 2 and all(f"B.{axis}" in data for axis in axes) else "xy"


def flux_function(data: xr.Dataset, plane: str | None = None, external: bool = True) -> xr.DataArray:
    """The psi whose contours are field lines: in the plane "xy", B_x = dpsi/dy and B_y = -dpsi/dx.

    It lies on the nodes, is 0 on the first, and includes both ends of a periodic axis. Data on a line along
    the plane's first axis need only the other component. `B_external` counts unless `external` is False.
    """
    plane = plane or _default_plane(data)
    if len(plane) != 2 or len(set(plane) & set(AXES)) != 2:
        raise BadInput(f'plane must be two different axes, such as "xy", and not {plane!r}')
    along, across = plane[0], plane[1]
    normal = _on_centres(data, across, external)
    if CENTRES[along] not in normal.dims:
        raise BadInput(f"the flux function in the plane {plane} needs B.{across} along {CENTRES[along]}")
    if CENTRES[across] in normal.dims:
        dim = CENTRES[across]
        # Only the plasma's own field has an image in a wall.
        own = _on_centres(data, across, external=False)
        nodes, signs = nodes_around(own[dim], closed=True), mirror_signs(f"B.{across}", axis_of(own[dim]))
        rows = resampled(own, dim, across, nodes, signs)
        rows = rows + resampled(normal - own, dim, across, nodes, None if own.sizes[dim] > 1 else (1, 1))
        psi = -_integral(rows, along)
        # The rows are joined by their means, which favours no path where div B in the plane is not 0.
        mean = psi.integrate(along) / float(psi[along][-1] - psi[along][0])
        parallel = _on_centres(data, along, external).mean(CENTRES[along], skipna=False)
        psi = psi - mean + _integral(parallel, across)
        psi = psi - psi.isel({along: 0, across: 0}, drop=True)
    else:
        psi = -_integral(normal, along)
    return named(psi, "psi", units.FLUX).assign_attrs(plane=plane)


def _neutral_line(psi: xr.DataArray, across: str, near: float | None) -> xr.DataArray:
    """psi along a sheet, which is the floor of a valley or the crest of a ridge, however it bends."""
    profile = psi.mean([dim for dim in psi.dims if dim != across]).values
    slope = np.diff(profile)
    moving = np.flatnonzero(np.abs(slope) > 1e-9 * np.abs(slope).max())
    turns = moving[1:][np.diff(np.sign(slope[moving])) != 0]
    if not turns.size:
        raise BadInput(
            f"there is no current sheet inside the box, as the mean field does not reverse along {across}; "
            f"for one on its edge, select that line with .sel({across}=...)"
        )
    bounds = [0, *turns, len(profile) - 1]
    if near is None:
        # A reversal in the noise has little flux on at least one side.
        depths = np.abs(np.diff(profile[bounds]))
        which = int(np.argmax(np.minimum(depths[:-1], depths[1:])))
    else:
        which = int(np.argmin(np.abs(psi[across].values[turns] - near)))
    basin = psi.isel({across: slice(bounds[which], bounds[which + 2] + 1)})
    return basin.min(across, skipna=False) if slope[turns[which]] > 0 else basin.max(across, skipna=False)


def reconnected_flux(psi: xr.DataArray, near: float | None = None) -> xr.DataArray:
    """The flux between the main X and O points of a sheet that lies along the first axis of psi's plane.

    Of several sheets it takes the one closest to the position `near`, or else the one with the most flux.
    """
    along, across = psi.attrs.get("plane", "xy")
    if along not in psi.dims:
        raise BadInput(f"the reconnected flux needs the flux function along {along}")
    line = _neutral_line(psi, across, near) if across in psi.dims else psi
    flux = line.max(along, skipna=False) - line.min(along, skipna=False)
    return named(flux, "reconnected flux", units.FLUX)


def reconnection_rate(
    flux: xr.DataArray, field: float | None = None, alfven_speed: float | None = None
) -> xr.DataArray:
    """d(flux)/dt, which is the electric field at the X point less that at the O point.

    With the upstream `field` it is divided by B v_A. By default v_A is that of ions of density 1, which is B.
    """
    if flux.sizes.get("time", 0) < 2:
        raise BadInput("a reconnection rate needs the flux at two or more times")
    if field is None and alfven_speed is not None:
        raise BadInput("alfven_speed needs the upstream field as well")
    rate = flux.differentiate("time")
    if field is None:
        return named(rate, "reconnection rate", units.FIELD)
    scale = abs(field * (field if alfven_speed is None else alfven_speed))
    if not scale > 0:
        raise BadInput("field and alfven_speed must not be 0")
    return named(rate / scale, "reconnection rate", "B v_A")
