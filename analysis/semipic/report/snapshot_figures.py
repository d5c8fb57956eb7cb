"""Figures of a snapshot: the plasma and its fields as lines or maps, and particles in phase space."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from semipic import units
from semipic.datasets import open_fields
from semipic.report.panels import Curves, Panel, panel_figure
from semipic.report.section import Section, longest_axes
from semipic.snapshot import Snapshot
from semipic.style import plain

__all__ = [
    "field_figure",
    "key_panels",
    "longest_axes",
    "phase_space_figure",
    "phase_space_panel",
    "section_figure",
]

_MOST_POINTS = 20000  # of each species in a scatter plot


def section_figure(section: Section) -> Figure:
    """The densities and the current, where the snapshot has them, and E and B."""
    moments = section.panels("Density", section.moment("density"))
    if section.is_plane and moments:
        # Temperatures fill the row, so that each vector has one of its own.
        moments += section.panels("", section.moment("temperature"))[: 3 - len(moments)]
        moments += section.panels("", section.moment("charge"))[: 3 - len(moments)]
    return panel_figure(
        moments
        + section.panels("Current", section.vector("J"))
        + section.panels("Electric field", section.vector("E"), lines=False)
        + section.panels("Magnetic field", section.vector("B"))
    )


def key_panels(section: Section) -> list[Panel]:
    """The few that a movie or a comparison of runs has room for."""
    densities = section.moment("density")
    if not section.is_plane:
        fields = section.panels("Electric field", section.vector("E"))
        return (
            section.panels("Density", densities)
            + fields
            + section.panels("Magnetic field", section.vector("B"))
        )
    normal = "xyz".index(section.normal)
    current = list((section.vector("J") or section.vector("E")).items())[normal]
    name, b = list(section.vector("B").items())[normal]
    # A guide field would hide the rest.
    varying = (f"{name} less its mean", (b - b.mean()).assign_attrs(b.attrs))
    return section.panels("", dict([*list(densities.items())[:1], current, varying]))


def field_figure(snapshot: Snapshot, cells: list[int]) -> Figure:
    """E and B of a snapshot alone; `cells` chooses the line or plane."""
    return section_figure(Section.of(open_fields([snapshot]), cells).at(0))


def phase_space_panel(snapshot: Snapshot, cells: list[int]) -> Curves:
    axis, curves, most = int(np.argmax(cells)), {}, 0
    for species in snapshot.species:
        particles = snapshot.particles(species)
        count, name = particles.id.size, "xyz"[axis]
        chosen = np.random.default_rng(0).choice(count, min(count, _MOST_POINTS), replace=False)
        position = xr.Variable(name, particles.position[chosen, axis], {"units": units.LENGTH})
        letter = "u" if np.ndim(particles.lorentz_factor) else "v"
        attrs = {"long_name": f"{letter}{name}", "units": units.SPEED}
        curve = xr.DataArray(particles.momentum[chosen, axis], {name: position}, attrs=attrs)
        curves[plain(species, 30)] = units.relabelled(curve, snapshot.in_electron_units)
        most = max(most, count)
    style = {"linestyle": "", "marker": ".", "markersize": 1.5 if most > 500 else 5, "rasterized": True}
    return Curves("Phase space", curves, style=style)


def phase_space_figure(snapshot: Snapshot, cells: list[int]) -> Figure:
    return panel_figure([phase_space_panel(snapshot, cells)], one_legend=True)
