"""The paths of tracked particles."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from semipic.datasets.coordinates import Axis
from semipic.plasma.calculus import variable
from semipic.report.labels import axis_label
from semipic.report.panels import WIDTH
from semipic.report.section import longest_axes
from semipic.style import COLORS, line, new_figure, plain
from semipic.table import Array

MOST_TRACKS = 16  # of each species
_MOST_SPECIES = 4


def _wraps(positions: Array, axis: Axis) -> Array:
    """The samples before which the particle has left by one periodic end and come in by the other."""
    return np.asarray(np.flatnonzero((np.abs(np.diff(positions)) > axis.length / 2) & axis.is_periodic) + 1)


def tracked_species(tracks: xr.Dataset) -> list[str]:
    """Those that are drawn."""
    return [str(dim).removesuffix("_id") for dim in tracks.dims if dim != "time"][:_MOST_SPECIES]


def track_figure(tracks: xr.Dataset, box: Sequence[Axis]) -> Figure:
    """For each species: the paths in the plane, or in phase space in 1D; a coordinate; and the speed.

    Speeds near c all look alike, so a relativistic run shows that of gamma v.
    """
    shown = [box[axis] for axis in longest_axes([axis.cells for axis in box])]
    first = shown[0].name
    second = shown[1].name if len(shown) == 2 else f"v{first}"
    species, time = tracked_species(tracks), tracks["time"]
    figure, grid = new_figure(len(species), 3, panel=(WIDTH / 3, 2.7))
    for row, name in enumerate(species):
        path, place, speed = grid[3 * row : 3 * row + 3]
        letter = "u" if f"{name}.ux" in tracks else "v"
        own = {
            part: variable(tracks, f"{name}.{part}")[:, :MOST_TRACKS].compute().assign_attrs(long_name=part)
            for part in dict.fromkeys((first, second, *(letter + axis for axis in "xyz")))
        }
        ids = own[first][f"{name}_id"].values
        for number, particle in enumerate(ids):
            values = {part: data.values[:, number] for part, data in own.items()}
            values |= {"t": time.values, "speed": np.sqrt(sum(values[letter + axis] ** 2 for axis in "xyz"))}
            breaks = np.unique(np.concatenate([_wraps(values[axis.name], axis) for axis in shown])).astype(
                int
            )
            cut = {part: np.insert(data, breaks, np.nan) for part, data in values.items()}
            color = COLORS[number % len(COLORS)]
            style = {"color": color, "linestyle": "-" if number < len(COLORS) else "--", "linewidth": 0.9}
            line(path, cut[first], cut[second], **style)
            start = np.flatnonzero(np.isfinite(values[first]))[:1]
            path.plot(values[first][start], values[second][start], "o", color=color, markersize=3)
            line(place, cut["t"], cut[first], **style)
            line(speed, values["t"], values["speed"], label=str(particle), **style)
        path.set(title=plain(name, 30), xlabel=axis_label(own[first]), ylabel=axis_label(own[second]))
        place.set(xlabel=axis_label(time), ylabel=axis_label(own[first]))
        size = own[f"{letter}x"].assign_attrs(long_name="speed" if letter == "v" else "|u|")
        speed.set(xlabel=axis_label(time), ylabel=axis_label(size))
        speed.set_ylim(0, 1.05 * speed.get_ylim()[1])
        speed.legend(title="id", loc="upper left", bbox_to_anchor=(1, 1.1), fontsize=7, labelspacing=0.15)
    return figure
