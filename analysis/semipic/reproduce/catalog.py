"""The one list of experiments."""

from semipic.reproduce.experiment import Experiment
from semipic.reproduce.performance import breakdown, deposit_times, precision, scaling, solvers, tensor_cores
from semipic.reproduce.physics import (
    double_harris,
    expansion,
    finite_grid,
    flow,
    magnetosphere,
    pair_reconnection,
    reconnection,
    shock,
    turbulence,
    two_stream,
    weibel,
    whistler,
)

EXPERIMENTS: tuple[Experiment, ...] = (
    finite_grid.EXPERIMENT,
    two_stream.EXPERIMENT,
    expansion.EXPERIMENT,
    whistler.EXPERIMENT,
    weibel.EXPERIMENT,
    turbulence.EXPERIMENT,
    reconnection.EXPERIMENT,
    double_harris.EXPERIMENT,
    flow.EXPERIMENT,
    shock.EXPERIMENT,
    magnetosphere.EXPERIMENT,
    pair_reconnection.EXPERIMENT,
    deposit_times.EXPERIMENT,
    tensor_cores.EXPERIMENT,
    *breakdown.EXPERIMENTS,
    scaling.EXPERIMENT,
    precision.EXPERIMENT,
    solvers.EXPERIMENT,
)
