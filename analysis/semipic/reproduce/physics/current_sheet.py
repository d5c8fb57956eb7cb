"""Measures and draws a current sheet that lies along x, for the two reconnection experiments."""

import numpy as np
from matplotlib.figure import Figure

from semipic.reproduce.checks import Check, at_least
from semipic.run import Run
from semipic.series import load_series
from semipic.style import new_figure
from semipic.table import Array

ION_TIME = r"$\Omega_{ci} t$"


def flux_function(run: Run, diagnostic: str) -> tuple[Array, Array]:
    """Omega_ci t, and A_z / (B0 d_i) along a sheet as [time, node along x, z], from a slice of B_y."""
    series, b0 = load_series(run, diagnostic), run.input["constants"]["B0"]
    dx = run.input["grid"]["length"][0] / run.input["grid"]["cells"][0]
    potential = np.cumsum(series["B.y"], axis=1) * -dx / b0
    return series.time * b0, np.pad(potential, ((0, 0), (1, 0), (0, 0)))


def reconnected_flux(potential: Array) -> Array:
    """Between the main X and O points, wherever they are, averaged over z."""
    return np.asarray(np.ptp(potential, axis=1).mean(axis=1))


def reconnection_check(quantity: str, potential: Array) -> Check:
    """The bound is 2.5 times the flux of the seed, 0.4 B0 d."""
    return at_least(f"{quantity} / (B0 d_i)", None, reconnected_flux(potential)[-1], 0.5)


def draw_planes(run: Run, species: str) -> Figure:
    """A species' density and the in-plane field lines, at each time of the diagnostic `plane`."""
    series, grid = load_series(run, "plane"), run.input["grid"]
    (width, height, _), (nx, ny, _) = grid["length"], grid["cells"]
    dx, dy = width / nx, height / ny
    density = 4 * np.pi * series[f"{species}.density"]
    figure, panels = new_figure(1, len(series.time), panel=(4.2, 4 * height / width + 0.8), sharey=True)
    for sample, axes in enumerate(panels):
        nodes = np.arange(density.shape[1]) * dx, np.arange(density.shape[2]) * dy
        image = axes.pcolormesh(*nodes, density[sample].T, cmap="YlOrBr", vmin=0, vmax=1.2)
        bx, by = series["B.x"][sample], series["B.y"][sample]
        potential = (np.cumsum(bx, axis=1) - bx / 2) * dy - np.cumsum(by[:, :1], axis=0) * dx
        centres = (np.arange(nx) + 0.5) * dx, (np.arange(ny) + 0.5) * dy
        axes.contour(*centres, potential.T, 18, colors="0.2", linewidths=0.5, linestyles="-")
        time = series.time[sample] * run.input["constants"]["B0"]
        axes.set(xlabel="$x / d_i$", aspect="equal", title=f"{ION_TIME} = {time:.1f}")
    panels[0].set(ylabel="$y / d_i$")
    figure.colorbar(image, ax=panels, label=f"{species.replace('_', ' ')}: $n / n_0$", shrink=0.8)
    return figure
