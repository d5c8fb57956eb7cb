"""The physics of a matrix's rows, overlaid or side by side. Every function takes the runs by label."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from semipic import units
from semipic.datasets.coordinates import time_coordinates
from semipic.report.diagnostic_figure import (
    MOST_LINES,
    MOST_PANELS,
    decades,
    histories,
    magnitude,
    quantities,
    sample_panel,
)
from semipic.report.panels import Curves, Map, Panel, on_one_scale, panel_figure
from semipic.run import Run
from semipic.style import plain

MOST_MAPS = 8  # rows of a matrix that are shown side by side
_GROWTH = 100  # an energy that changes by this factor gets a logarithmic scale
_ENERGY_DECADES = 12


def overlaid(panels: Mapping[str, Sequence[Panel]]) -> list[Curves]:
    """A panel for each curve of the rows' panels, which holds that curve of every row. Zeros are left out."""
    merged: dict[str, Curves] = {}
    for row, own in panels.items():
        for panel in (panel for panel in own if isinstance(panel, Curves)):
            for label, curve in panel.curves.items():
                title = label or panel.title
                earlier = merged[title].curves if title in merged else {}
                merged[title] = replace(panel, title=title, curves={**earlier, plain(row): curve})
    return [panel for panel in merged.values() if any(np.nan_to_num(a.values).any() for a in panel.arrays)]


def overlay_figure(panels: Mapping[str, Sequence[Panel]]) -> Figure | None:
    merged = overlaid(panels)[:MOST_PANELS]
    return panel_figure(merged, one_legend=True) if merged else None


def side_by_side(panels: Mapping[str, Sequence[Panel]]) -> tuple[list[Panel], int]:
    """The maps that every row has, each on one scale for all the rows, and how many to put across."""
    maps = {row: {p.title: p for p in own if isinstance(p, Map)} for row, own in panels.items()}
    maps = dict([(row, own) for row, own in maps.items() if own][:MOST_MAPS])
    titles = [title for title in next(iter(maps.values()), {}) if all(title in own for own in maps.values())][
        :3
    ]
    columns = [
        on_one_scale([replace(own[title], title=f"{plain(row, 40)}\n{title}") for row, own in maps.items()])
        for title in titles
    ]
    return [panel for row in zip(*columns, strict=True) for panel in row], len(titles) * (len(titles) > 1)


def map_figure(panels: Mapping[str, Sequence[Panel]]) -> Figure | None:
    maps, across = side_by_side(panels)
    return panel_figure(maps, across) if maps else None


def energy_figure(runs: Mapping[str, Run]) -> Figure | None:
    """Each kind of energy. One that keeps its size is shown as its change, which an offset would hide."""
    kinds: dict[str, dict[str, xr.DataArray]] = defaultdict(dict)
    for label, run in runs.items():
        coords = time_coordinates(run.history["step"], run.history["time"])
        for name, values in run.history.items():
            if name in ("energy_electric", "energy_magnetic") or name.startswith("energy_kinetic_"):
                kind = name.removeprefix("energy_").replace("kinetic_", "kinetic, ", 1)
                curve = xr.DataArray(values, coords, "time", attrs={"units": units.ENERGY})
                kinds[kind][plain(label)] = units.relabelled(curve, run.input.get("units") == "electron")
    panels = []
    for kind, curves in kinds.items():
        positive = [curve.values[curve.values > 0] for curve in curves.values()]
        title = plain(kind[0].upper() + kind[1:], 40)
        if any(values.size and values.max() > _GROWTH * values.min() for values in positive):
            panels.append(Curves(title, curves, _ENERGY_DECADES))
        elif any(values.size for values in positive):
            changes = {
                label: curve.copy(data=curve.values - curve.values[0]) for label, curve in curves.items()
            }
            panels.append(Curves(f"{title}: change", changes))
    return panel_figure(panels[:MOST_PANELS], one_legend=True) if panels else None


def comparable_panels(dataset: xr.Dataset) -> list[Panel]:
    """Of a diagnostic: totals and single modes over time, and profiles and maps at the last sample."""
    panels: list[Panel] = []
    for title, data in quantities(dataset).items() if dataset.sizes["time"] else ():
        if data.ndim == 1:
            panels.append(Curves(title, {"": magnitude(data)}, decades(dataset, data)))
        elif math.prod(data.shape[1:]) <= MOST_LINES:
            # Boxes of different lengths share mode numbers, but not wavenumbers.
            modes = {
                dim: f"mode_{str(dim)[1:]}" for dim in data.dims if f"mode_{str(dim)[1:]}" in data.coords
            }
            curves = {f"{title}, {place}": curve for place, curve in histories(data.swap_dims(modes)).items()}
            panels.append(Curves(title, curves, decades(dataset, data)))
        else:
            panels.append(sample_panel(dataset, title, data, -1))
    return panels
