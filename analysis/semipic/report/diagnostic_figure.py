"""Any diagnostic, by the dimensions of its quantities."""

import math
from collections import defaultdict

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from semipic import plasma, units
from semipic.datasets import table_dataset
from semipic.datasets.coordinates import space_dims
from semipic.report.labels import at, axis_name, symbol
from semipic.report.panels import Curves, Map, Panel, panel_figure, thinned
from semipic.report.section import Section
from semipic.table import Table

MOST_PANELS = 9
MOST_LINES = 8
_MOST_TIMES = 5  # of a profile, drawn as curves
_FEWEST_FOR_DISPERSION = 32  # samples in time
_MOST_FOR_DISPERSION = 4096
_CURVE_DECADES = 14
_MAP_DECADES = 5


def quantities(dataset: xr.Dataset) -> dict[str, xr.DataArray]:
    """By title, without dimensions of one point. A Fourier mode keeps its own, which labels it."""
    found = {}
    for name, data in dataset.items():
        is_complex = data.dtype.kind == "c"
        single = [
            dim for dim in data.dims[1:] if data.sizes[dim] == 1 and not (is_complex and data[0].size == 1)
        ]
        found[f"|{symbol(name)}|" if is_complex else symbol(name)] = data.squeeze(single)
    return found


def magnitude(data: xr.DataArray) -> xr.DataArray:
    return abs(data).assign_attrs(data.attrs) if data.dtype.kind == "c" else data.compute()


def decades(dataset: xr.Dataset, data: xr.DataArray, of_map: bool = False) -> float:
    """Spectra in k, in velocity and in energy are logarithmic, and so are the energies of growing fields."""
    kind = dataset.attrs.get("type")
    of_velocity = any(not units.is_length(data[dim].attrs.get("units")) for dim in data.dims if dim != "time")
    is_spectrum = data.dtype.kind == "c" or (kind == "histogram" and of_velocity) or kind == "field_energy"
    return (_MAP_DECADES if of_map else _CURVE_DECADES) * is_spectrum


def histories(data: xr.DataArray) -> dict[str, xr.DataArray]:
    """A curve over time for each point, labelled by its coordinates."""
    values, dims = magnitude(data), data.dims[1:]
    curves = (values.isel(dict(zip(dims, index, strict=True))) for index in np.ndindex(data.shape[1:]))
    return {", ".join(at(curve[dim]) for dim in dims): curve for curve in curves}


def sample_panel(dataset: xr.Dataset, title: str, data: xr.DataArray, sample: int) -> Panel:
    """One time of a quantity that has further dimensions."""
    now, scale, psi = data.isel(time=sample), decades(dataset, data, data.ndim > 2), None
    if dataset.attrs.get("type") == "average" and now.ndim > 1:
        section = Section.of(dataset.isel(time=sample))
        cut = [dim for axis, dim in space_dims(now).items() if axis not in section.axes]
        now, psi = now.isel({dim: now.sizes[dim] // 2 for dim in cut}), section.psi
        title += "".join(f", {at(now[dim])}" for dim in cut)
    now = magnitude(now)
    if now.ndim > 2:
        title += f", summed over {' and '.join(axis_name(now[dim]) for dim in now.dims[2:])}"
        now = now.sum(now.dims[2:], keep_attrs=True)
    return Curves(title, {"": now}, scale) if now.ndim == 1 else Map(title, thinned(now), scale, psi)


def _dispersion(dataset: xr.Dataset, name: str, data: xr.DataArray) -> list[Panel]:
    """Of the first samples that are evenly spaced."""
    if dataset.attrs.get("type") not in ("average", "modes") or data.sizes["time"] < _FEWEST_FOR_DISPERSION:
        return []
    steps = np.diff(data["step"].values[:_MOST_FOR_DISPERSION])
    count = 1 + int(np.argmax(np.append(steps != steps[0], True)))
    if count < _FEWEST_FOR_DISPERSION:
        return []
    power = plasma.omega_k_spectrum(data.isel(time=slice(count)).compute())
    # A real field's waves of negative k are those of positive k again.
    power = power.sel({power.dims[1]: slice(0, None)}) if data.dtype.kind != "c" else power
    # Thinning would lose a narrow peak.
    power = power.coarsen(omega=math.ceil(count / 512), boundary="trim").reduce(np.max, keep_attrs=True)
    return [Map(f"Power of {name.strip('|')}", power.T, 2 * _MAP_DECADES - 2)]


def _panels_of(dataset: xr.Dataset, title: str, data: xr.DataArray) -> list[Panel]:
    times, is_histogram = data.sizes["time"], dataset.attrs.get("type") == "histogram"
    if math.prod(data.shape[1:]) <= MOST_LINES and (times > 1 or data.dtype.kind == "c"):
        return [Curves(title, histories(data), decades(dataset, data))]
    if data.ndim > 2:
        return [sample_panel(dataset, f"{title} at {at(data['time'][-1])}", data, -1)]
    if times <= _MOST_TIMES or is_histogram:
        samples = np.unique(np.linspace(0, times - 1, _MOST_TIMES).round().astype(int))
        return [
            Curves(title, {at(data["time"][i]): magnitude(data[i]) for i in samples}, decades(dataset, data))
        ]
    history = Map(title, magnitude(thinned(data)).T, decades(dataset, data, of_map=True))
    return [history, *_dispersion(dataset, title, data)]


def diagnostic_panels(dataset: xr.Dataset) -> tuple[list[Panel], int]:
    """The panels, and how many quantities found no room. Totals that share a unit share a panel."""
    totals: dict[tuple[str, float], dict[str, xr.DataArray]] = defaultdict(dict)
    panels: list[Panel] = []
    left_out = 0
    for title, data in quantities(dataset).items() if dataset.sizes["time"] else ():
        if data.ndim == 1:
            totals[data.attrs["units"], decades(dataset, data)][title] = magnitude(data)
        elif len(panels) < MOST_PANELS:
            panels += _panels_of(dataset, title, data)
        else:
            left_out += 1
    return [*(Curves("", curves, scale) for (_, scale), curves in totals.items()), *panels], left_out


def diagnostic_figure(table: Table) -> Figure | None:
    """Of bare columns, so against their subscripts. None if the table has no sample."""
    panels = diagnostic_panels(table_dataset(table))[0] if len(table) > 2 else []
    return panel_figure(panels) if panels else None
