"""Figures of a snapshot: fields as lines or maps, and particles in phase space."""

import numpy as np
from matplotlib.figure import Figure

from semipic.snapshot import Mesh, Snapshot
from semipic.style import draw_map, legend_below, line, new_figure, plain
from semipic.table import Array

_MOST_POINTS = 20000  # of each species in a scatter plot


def _length(axis: int) -> str:
    return f"${'xyz'[axis]}\\,/\\,d_i$"


def longest_axes(cells: list[int]) -> list[int]:
    """The one or two axes with the most cells, in order."""
    ranked = sorted(range(3), key=lambda axis: -cells[axis])
    return sorted(ranked[: 2 if cells[ranked[1]] > 1 else 1])


def _section(mesh: Mesh, kept: list[int]) -> Array:
    """Through the middle of the other axes."""
    index = tuple(slice(None) if axis in kept else count // 2 for axis, count in enumerate(mesh.values.shape))
    return np.asarray(mesh.values[index])


def _field_lines(snapshot: Snapshot, axis: int) -> Figure:
    figure, panels = new_figure(1, 2, panel=(4.8, 2.8))
    for axes, name in zip(panels, "EB", strict=True):
        for component in "xyz":
            mesh = snapshot.mesh(name, component)
            line(axes, mesh.axes[axis], _section(mesh, [axis]), label=f"${name}_{component}$")
        axes.set(xlabel=_length(axis), ylabel=f"${name}$")
        axes.legend(ncols=3, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    return figure


def field_figure(snapshot: Snapshot, cells: list[int]) -> Figure:
    kept = longest_axes(cells)
    if len(kept) == 1:
        return _field_lines(snapshot, kept[0])
    figure, panels = new_figure(2, 3, panel=(3.2, 2.6))
    for axes, (name, component) in zip(panels, [(n, c) for n in "EB" for c in "xyz"], strict=True):
        mesh = snapshot.mesh(name, component)
        draw_map(axes, mesh.axes[kept[0]], mesh.axes[kept[1]], _section(mesh, kept))
        axes.set(title=f"${name}_{component}$", xlabel=_length(kept[0]), ylabel=_length(kept[1]))
    return figure


def phase_space_figure(snapshot: Snapshot, cells: list[int]) -> Figure:
    axis = int(np.argmax(cells))
    figure, (axes,) = new_figure(panel=(9.6, 3.2))
    for species in snapshot.species:
        particles = snapshot.particles(species)
        count = particles.id.size
        chosen = np.random.default_rng(0).choice(count, min(count, _MOST_POINTS), replace=False)
        position, velocity = particles.position[chosen, axis], particles.velocity[chosen, axis]
        axes.plot(position, velocity, ".", markersize=1.5 if count > 500 else 5, label=plain(species, 30))
    axes.set(xlabel=_length(axis), ylabel=f"$v_{'xyz'[axis]}\\,/\\,c$")
    for handle in legend_below(figure, axes, columns=6).get_lines():
        handle.set_markersize(8)
    return figure
