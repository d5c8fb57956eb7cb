"""TPIC section 7.1: a cold drifting plasma stays cold, while an explicit code heats it."""

import hashlib
import json
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from semipic import fits
from semipic.explicit_pic import Beam, ExplicitPic
from semipic.reproduce.checks import Check, at_most, near, scattered
from semipic.reproduce.physics.case_experiment import (
    ELECTRON_TIME,
    Analysis,
    case_experiment,
    energy_check,
    plasma_frequency,
)
from semipic.run import Run
from semipic.series import load_series
from semipic.style import COLORS, new_figure
from semipic.table import Array, Table, whole_file

SAMPLES = 1000
# Where the plasma lines are sought, in w_pe. Particles that cross cells add lines at 2 pi u / dx = 1.26.
BANDS = ((0.5, 1.15), (-1.15, -0.5))


def analyse(run: Run) -> Analysis:
    history, explicit = run.history, _cached_explicit_run(run)
    temperature = load_series(run, "temperature")
    speed = np.sqrt(temperature["electrons.temperature.x"] * run.input["constants"]["mu"])
    electric = history["energy_electric"].max() / history["energy_kinetic_electrons"][0]
    checks = [
        at_most("largest electric / electron kinetic energy", 1e-31, electric, 1e-13),
        at_most("largest electron thermal speed / c", "round-off", speed.max(), 1e-6),
        energy_check(run, "round-off"),
        *_oscillation_checks(run),
        scattered("explicit code: final Debye length / dx", 0.36, explicit["debye"][-1], 0.2),
        scattered("explicit code: growth rate / w_pe", 0.21, _explicit_growth(explicit), 0.05),
        scattered(
            "explicit code: % of electrons above c", 1.2, 100 * np.mean(np.abs(explicit["v"][-1]) > 1), 0.75
        ),
    ]
    debye = speed / _cell_size(run)
    figures = {
        "fig06_heating": _heating(run, temperature.time * plasma_frequency(run), debye, explicit),
        "fig07_08_electrons": _electrons(run, explicit),
    }
    return figures, checks


def _oscillation_checks(run: Run) -> list[Check]:
    """A plasma that no field acts on would stay cold too. A real one rings with its noise, at k u +- w_p."""
    if "oscillation" not in run.diagnostics:
        return []  # a folder from a release whose case did not record it
    wpe, constants, probe = plasma_frequency(run), run.input["constants"], load_series(run, "oscillation")
    k = 2 * np.pi * constants["mode"] / (run.input["grid"]["length"][0] * wpe)
    omega, power = fits.frequency_spectrum(probe.time * wpe, probe["E.x"][:, 0])
    up, down = (fits.peak_frequency(omega, power, *band) if power.all() else np.nan for band in BANDS)
    # The deposit and the gather each weaken the mode by the transform of the shape.
    expected = np.sqrt(1 + 1 / constants["mu"]) * np.sinc(k * _cell_size(run) / (2 * np.pi)) ** 2
    return [
        near("frequency of the noise in the drifting frame / w_pe", None, (up - down) / 2, expected, 0.005),
        near("speed of that frame / c", None, (up + down) / (2 * k), constants["u"], 0.05),
    ]


def _cell_size(run: Run) -> float:
    grid = run.input["grid"]
    return float(grid["length"][0] / grid["cells"][0] * plasma_frequency(run))


def _cached_explicit_run(run: Run) -> Table:
    """At the paper's size it takes about a minute, so it is kept for the next drawing of the same input."""
    key = hashlib.sha256(json.dumps(run.input).encode()).hexdigest()[:12]
    path = run.folder.parent / f"explicit_{key}.npz"
    if not path.exists():
        with whole_file(path) as file:
            np.savez(file, **_explicit_run(run))
    return dict(np.load(path))


def _explicit_run(run: Run) -> dict[str, Any]:
    """The same lattice, drift, noise level, cell and step. `x` and `v` are the electrons', first and last."""
    case, dx = run.input, _cell_size(run)
    constants, cells, steps = case["constants"], case["grid"]["cells"][0], case["time"]["steps"]
    count = cells * case["species"][0]["particles_per_cell"]
    lattice = (np.arange(count) + 0.5) * cells / count
    noise = constants["noise"] * np.random.default_rng(case["seed"]).standard_normal(count)
    electrons = Beam(-1, lattice.copy(), (constants["u"] + noise) / dx)
    ions = Beam(1 / constants["mu"], lattice.copy(), np.full(count, constants["u"] / dx))
    code = ExplicitPic(cells, case["time"]["dt"] * plasma_frequency(run), [electrons, ions])
    first_velocity, rows = electrons.velocity.copy(), []
    for step in range(steps):
        code.step()
        if step % max(steps // SAMPLES, 1) == 0:
            rows.append(
                (step * code.dt, code.electric_energy(), code.kinetic_energy(), electrons.velocity.std())
            )
    return {
        **dict(zip(("time", "electric", "kinetic", "debye"), np.array(rows).T, strict=True)),
        "x": dx * np.array([lattice, electrons.position % cells]),
        "v": dx * np.array([first_velocity, electrons.velocity]),
    }


def _explicit_growth(explicit: Table) -> float:
    """Fitted while the field's amplitude rises from 1e-5 to 1e-2 of its largest value."""
    time, amplitude = explicit["time"], np.sqrt(explicit["electric"])
    start, end = (time[np.argmax(amplitude > level * amplitude.max())] for level in (1e-5, 1e-2))
    return fits.growth_rate(time, amplitude, start, end) if end > start else float("nan")


def _heating(run: Run, time: Array, debye: Array, explicit: Table) -> Figure:
    figure, (left, right) = new_figure(1, 2)
    floor = 1e-17
    total = explicit["electric"] + explicit["kinetic"]
    ours = np.maximum(np.abs(run.energy_change), floor)
    left.semilogy(run.history["time"] * plasma_frequency(run), ours, label="semipic")
    left.semilogy(explicit["time"], np.maximum(np.abs(total / total[0] - 1), floor), label="explicit PIC")
    left.set(xlabel=ELECTRON_TIME, ylabel="$|W - W_0| / W_0$", title="Energy error (zero is drawn at 1e-17)")
    left.legend()
    right.semilogy(time, np.maximum(debye, floor))
    right.semilogy(explicit["time"], np.maximum(explicit["debye"], floor))
    right.axhline(1, color="black", linestyle=":", linewidth=1)
    right.set(xlabel=ELECTRON_TIME, ylabel=r"$\lambda_{De} / \Delta x$", title="Electron Debye length")
    return figure


def _electrons(run: Run, explicit: Table) -> Figure:
    wpe, phase = plasma_frequency(run), load_series(run, "phase_space")
    figure, panels = new_figure(2, 2, panel=(4.8, 2.8), sharey="row")
    x, v = np.meshgrid(phase.centres(0) * wpe, phase.centres(1), indexing="ij")
    edges = phase.edges(1)
    for sample, top, bottom in zip((0, -1), panels[:2], panels[2:], strict=True):
        shares, velocities = phase["electrons"][sample], explicit["v"][sample]
        theirs = np.histogram(velocities, edges)[0] / len(velocities)
        top.stairs(theirs / np.diff(edges), edges, color=COLORS[1], linewidth=2.5, label="explicit PIC")
        top.stairs(shares.sum(axis=0) / np.diff(edges), edges, color=COLORS[0], label="semipic")
        title = f"{ELECTRON_TIME} = {phase.time[sample] * wpe:.0f}"
        top.set(yscale="log", xlabel="$v_x / c$", ylabel="$f(v_x)$", title=title)
        bottom.scatter(explicit["x"][sample], velocities, s=1.5, color=COLORS[1], linewidths=0)
        bottom.scatter(x[shares > 0], v[shares > 0], s=5, color=COLORS[0], linewidths=0)
        bottom.set(xlabel="$x / d_e$", ylabel="$v_x / c$")
    panels[0].legend()
    return figure


EXPERIMENT = case_experiment(
    "finite_grid",
    "TPIC 7.1, Figures 6 to 8",
    "No finite-grid instability",
    analyse,
    "The paper's run is unseeded, and a current that cancels exactly cannot show stability. We add a "
    "velocity noise of 1e-10 c to the electrons of both codes, so our electric energy sits at that noise "
    "and not at 1e-31, and the explicit code saturates earlier. The stability is not general: a cold drift "
    "is stable only above u / (w_pe dx) of about 0.18, and the paper's 0.2 is just above. Try `--set "
    "constants.u=0.1`. It also needs a short step: at w_pe dt = 0.25 (`--set constants.steps=4000`) the "
    "noise grows at 0.017 w_pe.",
)
