"""Where an open run's energy has come from, and what the accounts leave over."""

from matplotlib.figure import Figure

from semipic.run import Run
from semipic.style import THEORY, new_figure


def ledger_figure(run: Run, frequency: float, time_label: str) -> Figure:
    figure, (left, right) = new_figure(1, 2, panel=(4.2, 3.1))
    history = run.history
    time, energy = history["time"] * frequency, history["energy_total"]
    for name, values in history.items():
        if name.startswith("ledger_") and values.any():
            left.plot(time, values / energy[0], label=name.removeprefix("ledger_"))
    left.plot(time, energy / energy[0] - 1, label="change in the box", **THEORY)
    left.set(xlabel=time_label, ylabel="energy over $W_0$", title="The ledger")
    left.legend()
    right.plot(time, run.energy_change)
    right.set(xlabel=time_label, ylabel="share of the largest energy", title="What it leaves over")
    return figure
