"""The one list of experiments."""

from semipic.reproduce.experiment import Experiment

EXPERIMENTS: tuple[Experiment, ...] = ()
