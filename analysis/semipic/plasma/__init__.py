"""Physical quantities derived from a run's datasets. See docs/plasma.md."""

from semipic.plasma.calculus import derivative, vector
from semipic.plasma.fields import b_on_nodes, felt_fields
from semipic.plasma.flux import flux_function, reconnected_flux, reconnection_rate
from semipic.plasma.ohm import ohms_law
from semipic.plasma.populations import electrons, ions, moments
from semipic.plasma.spectra import fourier_modes, k_spectrum, omega_k_spectrum

__all__ = [
    "b_on_nodes",
    "derivative",
    "electrons",
    "felt_fields",
    "flux_function",
    "fourier_modes",
    "ions",
    "k_spectrum",
    "moments",
    "ohms_law",
    "omega_k_spectrum",
    "reconnected_flux",
    "reconnection_rate",
    "vector",
]
