"""The mass-matrix paper's section 4.2: two Harris sheets in a periodic box, on each deposit pipeline."""

from matplotlib.figure import Figure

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
    reconnected_flux,
    reconnection_check,
)
from semipic.run import Run
from semipic.style import new_figure

SHEETS = ("lower", "upper")
TIME = r"$\omega_{pi} t$"


def analyse(run: Run) -> Analysis:
    variants = variants_of(run)
    checks = [
        *(reconnection_check(f"{sheet} sheet: final flux", flux_function(run, sheet)[1]) for sheet in SHEETS),
        energy_check(run, "round-off"),
        *(energy_check(other, "round-off", f"the same, deposit {name}") for name, other in variants.items()),
    ]
    return {"fig11_sheets": draw_planes(run, "ions"), "fig12_energy": _energy(run, variants)}, checks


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
)
