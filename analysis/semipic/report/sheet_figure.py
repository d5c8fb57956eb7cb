"""The reconnected flux and its rate, for a run that starts with a current sheet."""

import numpy as np
import xarray as xr

from semipic import plasma
from semipic.report.panels import Curves
from semipic.report.section import Section
from semipic.run import Run

_MOST_TIMES = 200
_POINTS_AT_ONCE = 2**22
# The mean field along a sheet must hold this share of the flux function's variance, which noise does not.
_SHARE_IN_SHEET = 0.9


def _sheet_plane(section: Section) -> str | None:
    """The plane's axes, with the one along the sheet first."""
    if (psi := section.psi) is None:
        return None
    for plane in (section.axes, section.axes[::-1]):
        profile = psi.mean(plane[0]).values
        # The field reverses where the profile turns back, which a uniform field's does not.
        turns = np.abs(np.diff(profile)).sum() > 1.2 * abs(profile[-1] - profile[0])
        if turns and profile.var() > _SHARE_IN_SHEET * psi.values.var():
            return plane
    return None


def sheet_panels(run: Run) -> list[Curves]:
    """Empty unless the run has a sheet and two or more snapshots of it."""
    if sum(cells > 1 for cells in run.input["grid"]["cells"]) < 2:
        return []
    if (count := sum(snapshot.mesh_time() is not None for snapshot in run.snapshots)) < 2:
        return []
    section = Section.of(run.fields)
    if not (plane := _sheet_plane(section.at(0))):
        return []
    samples = np.unique(np.linspace(0, count - 1, _MOST_TIMES).round().astype(int))
    points = samples.size * section.data["B.x"][0].size
    batches = np.array_split(samples, min(samples.size, 1 + points // _POINTS_AT_ONCE))
    fluxes = [
        plasma.reconnected_flux(plasma.flux_function(section.data.isel(time=b), plane)) for b in batches
    ]
    flux = xr.concat(fluxes, "time", coords="different", compat="equals")
    return [
        Curves("Flux between the X and O points", {"": flux}),
        Curves("Reconnection rate", {"": plasma.reconnection_rate(flux)}),
    ]
