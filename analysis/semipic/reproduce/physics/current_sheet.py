"""Measures and draws a current sheet that lies along x, for the two reconnection experiments."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from semipic import plasma
from semipic.reproduce.checks import Check, at_least, scattered
from semipic.run import Run
from semipic.style import new_figure
from semipic.table import Array

ION_TIME = r"$\Omega_{ci} t$"


def sheet_potential(run: Run, diagnostic: str) -> xr.DataArray:
    """A_z along a sheet as [time, x, z], from a slice of B_y."""
    psi = plasma.flux_function(run.dataset(diagnostic), "xy")
    return psi if "zc" in psi.dims else psi.expand_dims("zc", axis=-1)


def flux_function(run: Run, diagnostic: str) -> tuple[Array, Array]:
    """Omega_ci t, and A_z / (B0 d_i) along a sheet as [time, node along x, z]."""
    psi, b0 = sheet_potential(run, diagnostic), run.input["constants"]["B0"]
    return psi["time"].values * b0, psi.values / b0


def reconnected_flux(potential: Array) -> Array:
    """Between the main X and O points, wherever they are, averaged over z."""
    return plasma.reconnected_flux(xr.DataArray(potential, dims=("time", "x", "z"))).mean("z").values


def reconnection_check(quantity: str, potential: Array) -> Check:
    return scattered(f"{quantity} / (B0 d_i)", None, reconnected_flux(potential)[-1])


def onset_check(quantity: str, potential: Array) -> Check:
    """Holds at every scale: the flux ends well above that of the seed, 0.4 B0 d = 0.2 B0 d_i."""
    return at_least(f"{quantity} / that of the seed", None, reconnected_flux(potential)[-1] / 0.2, 4)


def draw_planes(run: Run, species: str) -> Figure:
    """A species' density and the in-plane field lines, at each time of the diagnostic `plane`."""
    plane, (width, height, _) = run.dataset("plane"), run.input["grid"]["length"]
    density, psi = 4 * np.pi * plane[f"{species}.density"], plasma.flux_function(plane)
    figure, panels = new_figure(1, plane.sizes["time"], panel=(4.2, 4 * height / width + 0.8), sharey=True)
    for sample, axes in enumerate(panels):
        image = axes.pcolormesh(plane["x"], plane["y"], density[sample].T, cmap="YlOrBr", vmin=0, vmax=1.2)
        axes.contour(psi["x"], psi["y"], psi[sample].T, 18, colors="0.2", linewidths=0.5, linestyles="-")
        time = float(plane["time"][sample]) * run.input["constants"]["B0"]
        axes.set(xlabel="$x / d_i$", aspect="equal", title=f"{ION_TIME} = {time:.1f}")
    panels[0].set(ylabel="$y / d_i$")
    figure.colorbar(image, ax=panels, label=f"{species.replace('_', ' ')}: $n / n_0$", shrink=0.8)
    return figure
