"""A uniform flow is an exact equilibrium. This maps where each scheme keeps it one."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from semipic.matrix import Matrix, Row
from semipic.reproduce.checks import Check, at_least, at_most
from semipic.reproduce.experiment import Experiment, Findings, Job
from semipic.reproduce.performance.sweep import Sweep, findings
from semipic.run import Run
from semipic.series import load_series
from semipic.style import new_figure
from semipic.text import markdown_table

_FEW_SAMPLES = {"diagnostics.*.every": 200}  # only the first and the last count, and the map has 384 runs
MAP = Sweep(
    "flow_map",
    {
        "quick": {"axes.geometry": [{"name": "1D"}], "axes.constants.D": [3, 50], "time.steps": 600},
        "gpu": _FEW_SAMPLES,
        "paper": _FEW_SAMPLES,
    },
)
PLASMAS = Sweep("flow_plasmas", {"quick": {"axes.plasma": [{"name": "2D"}], "time.steps": 600}})
DRIFT_BOUND, HEATING_BOUND = 0.05, 0.2
CURE = "displace, filtered"
SAFE_DRIFT, SAFE_PLASMA_STEP = 0.2, 10


@dataclass(frozen=True)
class Outcome:
    """Last values over first ones. Of several kinds of electron, the first counts."""

    drift: float
    electron_heating: float
    ion_heating: float

    @property
    def excess(self) -> float:
        """The largest change, over its bound. The flow has held if this is at most 1."""
        heating = max(abs(self.electron_heating - 1), abs(self.ion_heating - 1))
        return max(abs(self.drift - 1) / DRIFT_BOUND, heating / HEATING_BOUND)

    def __str__(self) -> str:
        text = f"{self.drift:.3f} / {self.electron_heating:.2f} / {self.ion_heating:.2f}"
        return f"**{text}**" if self.excess <= 1 else text


def outcome_of(run: Run) -> Outcome:
    series = load_series(run, "temperature")
    drift = series.vector("ions.drift")
    electrons, ions = (series.vector(f"{name}.temperature").sum(axis=1) for name in ("electrons", "ions"))
    return Outcome(
        drift[-1] @ drift[0] / (drift[0] @ drift[0]), electrons[-1] / electrons[0], ions[-1] / ions[0]
    )


def _method(row: Row) -> str:
    off, passes = row["scheme.gauss"] == "off", row["smoothing.passes"]
    scheme = "papers'" if off else f"{row['scheme.gauss']}, {row['scheme.magnetic_field']}"
    return scheme + {0: ", no filter", 4: ""}.get(passes, f", {passes} passes")


Point = tuple[float, float, float]
"""D, Ct and C."""
Maps = dict[tuple[str, str], dict[Point, float]]
"""Each point's excess, by geometry and method."""


def _maps(matrix: Matrix) -> Maps:
    maps: Maps = {}
    for row in matrix.select():
        point = (row["constants.D"], row["constants.Ct"], row["constants.C"])
        maps.setdefault((row["name"], _method(row)), {})[point] = outcome_of(matrix.run(row)).excess
    return maps


def _draw_map(axes: Axes, excess: dict[Point, float]) -> AxesImage:
    plasmas, drifts = sorted({point[:2] for point in excess}), sorted({point[2] for point in excess})
    values = np.array([[excess.get((*plasma, drift), np.nan) for drift in drifts] for plasma in plasmas])
    image = axes.imshow(values, cmap="RdBu_r", norm=LogNorm(0.01, 100), origin="lower", aspect="auto")
    lost_rows, lost_columns = np.nonzero(values > 1)
    axes.plot(lost_columns, lost_rows, "x", color="black")
    axes.set_xticks(range(len(drifts)), [f"{drift:g}" for drift in drifts])
    axes.set_yticks(range(len(plasmas)), [f"{debye:g}, {debye * thermal:g}" for debye, thermal in plasmas])
    axes.set(xlabel=r"$u \Delta t / \Delta x$", ylabel=r"$\Delta x / \lambda_D$, $\omega_{pe} \Delta t$")
    axes.label_outer()
    return image


def _figure(maps: Maps) -> Figure:
    geometries = len({geometry for geometry, _ in maps})
    figure, panels = new_figure(geometries, -(-len(maps) // geometries), panel=(2.5, 3.4))
    for axes, ((geometry, method), excess) in zip(panels, maps.items(), strict=False):
        image = _draw_map(axes, excess)
        axes.set(title=f"{geometry}: {method}")
    figure.colorbar(image, ax=panels, label="largest change over its bound", shrink=0.6)
    return figure


def _checks(maps: Maps, matrices: list[Matrix]) -> list[Check]:
    checks = []
    for (geometry, method), excess in maps.items():
        held = sum(value <= 1 for value in excess.values())
        checks.append(Check(f"{geometry}, {method}: flows that hold, of {len(excess)}", None, held))
    advised = [
        value <= 1
        for (_, method), excess in maps.items()
        for (debye, thermal, drift), value in excess.items()
        if method == CURE and drift <= SAFE_DRIFT and debye * thermal <= SAFE_PLASMA_STEP
    ]
    within = f"{CURE}: % that hold at u dt/dx <= {SAFE_DRIFT} and w_pe dt <= {SAFE_PLASMA_STEP}"
    errors = [
        row["energy_error"] for matrix in matrices for row in matrix.select({"resolved.precision": "double"})
    ]
    return [
        *checks,
        at_least(within, None, 100 * sum(advised) / max(len(advised), 1), 85),
        at_most("largest relative energy change in FP64", None, max(errors, default=0), 1e-12),
    ]


def _plasma_table(matrix: Matrix) -> str:
    table: dict[str, dict[str, str]] = {}
    for row in matrix.select():
        table.setdefault(row["name"], {})[_method(row)] = str(outcome_of(matrix.run(row)))
    methods = list(dict.fromkeys(method for own in table.values() for method in own))
    rows = [[name, *(own.get(method, "-") for method in methods)] for name, own in table.items()]
    return markdown_table([["Plasma", *methods], *rows])


def run(job: Job) -> None:
    MAP.run(job)
    PLASMAS.run(job)


def analyse(folder: Path) -> Findings:
    matrices = [MAP.load(folder), PLASMAS.load(folder)]
    maps = _maps(matrices[0])
    steps = matrices[0].run(matrices[0].select()[0]).diagnostic("temperature")["step"][-1]
    notes = [
        f"A uniform plasma flows across B for {steps:.0f} steps. It holds if the ions' drift stays within "
        f"{DRIFT_BOUND:.0%} and both temperatures within {HEATING_BOUND:.0%}; the map crosses out the "
        "others. A method is the papers' scheme, or the values of `scheme.gauss` and "
        "`scheme.magnetic_field`, with four passes of stencil 27 unless it says otherwise. In 2D the flow "
        "is oblique to the mesh.",
        "The next table varies a 2D solar wind with dx = 80 Debye lengths, w_pe dt = 10 and u dt/dx = 0.14. "
        "An entry is the drift, the electrons' temperature and the ions', each over its first value. Those "
        "that hold are bold.",
        _plasma_table(matrices[1]),
    ]
    return findings(matrices, {"flow_map": _figure(maps)}, _checks(maps, matrices), notes)


EXPERIMENT = Experiment("flow", "", "Where a uniform flow keeps flowing", run, analyse)
