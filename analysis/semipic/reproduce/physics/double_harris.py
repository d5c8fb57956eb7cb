"""The mass-matrix paper's section 4.2: two Harris sheets in a periodic box, on each deposit pipeline."""

import numpy as np
from matplotlib.figure import Figure

from semipic.reproduce.checks import Check, at_most
from semipic.reproduce.physics.case_experiment import (
    Analysis,
    case_experiment,
    energy_check,
    plot_energy_change,
    variants_of,
)
from semipic.reproduce.physics.current_sheet import (
    ION_TIME,
    draw_planes,
    flux_function,
    onset_check,
    reconnected_flux,
    reconnection_check,
)
from semipic.run import Run
from semipic.series import load_series
from semipic.style import new_figure

FIRST_FIELDS = "first_fields"
SHEETS = ("lower", "upper")
TIME = r"$\omega_{pi} t$"


def analyse(run: Run) -> Analysis:
    variants = variants_of(run)
    potentials = {f"{sheet} sheet: final flux": flux_function(run, sheet)[1] for sheet in SHEETS}
    checks = [
        *(check(*sheet) for sheet in potentials.items() for check in (onset_check, reconnection_check)),
        *(
            _field_check(run, name, other)
            for name, other in variants.items()
            if FIRST_FIELDS in other.diagnostics
        ),
        energy_check(run, "round-off"),
        *(energy_check(other, "round-off", f"the same, deposit {name}") for name, other in variants.items()),
    ]
    return {"fig11_sheets": draw_planes(run, "ions"), "fig12_energy": _energy(run, variants)}, checks


def _field_check(run: Run, name: str, other: Run) -> Check:
    """Energy cannot tell a wrong pipeline from a right one. The bound allows for FP32 positions."""
    ours, theirs = (load_series(one, FIRST_FIELDS) for one in (run, other))
    fields = [(ours.vector(field), theirs.vector(field)) for field in ("E", "B")]
    largest = max(np.abs(a - b).max() / np.abs(a).max() for a, b in fields)
    step = round(ours.time[0] / run.input["time"]["dt"])
    return at_most(f"deposit {name}: relative difference in E and B at step {step}", None, largest, 1e-5)


def _energy(run: Run, variants: dict[str, Run]) -> Figure:
    figure, (left, middle, right) = new_figure(1, 3, panel=(3.8, 3.1))
    for sheet in SHEETS:
        time, potential = flux_function(run, sheet)
        left.plot(time, reconnected_flux(potential), label=f"{sheet} sheet")
    left.set(xlabel=ION_TIME, ylabel=r"$\psi / (B_0 d_i)$", title="Reconnected flux")
    left.legend()
    plot_energy_change(middle, run, 1, TIME)
    initial = next(iter(variants.values())).history["energy_total"][0]
    for name, other in variants.items():
        right.plot(other.history["time"], (other.history["energy_total"] - initial) / initial, label=name)
    right.set(xlabel=TIME, ylabel="$(W - W_0) / W_0$", title="Each pipeline, from the first's $W_0$")
    right.legend()
    return figure


EXPERIMENT = case_experiment(
    "double_harris",
    "the mass-matrix paper 4.2, Figures 11 and 12",
    "Double Harris sheet",
    analyse,
    "The paper gives the box, grid, mass ratio, particle count and duration. The rest is our choice, after "
    "TPIC 7.7 and in pressure balance: sheet thickness, background, temperature ratio, perturbation and "
    "filter; B0 = 0.026, which reaches the same Omega_ci t; the time step; and `single-position`, since the "
    "paper's mix of types is none of the five levels.",
    has_large=True,
)
