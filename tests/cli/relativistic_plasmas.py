"""Relativistic cases in electron units, and the moments of the Maxwell-Juettner distribution."""

import os

import numpy as np
from scipy.special import kve

BACKEND = os.environ.get("SEMIPIC_TEST_BACKEND", "cpu")


def speed_of(gamma):
    return float(np.sqrt(1 - gamma**-2))


def enthalpy(temperature):
    return kve(3, 1 / temperature) / kve(2, 1 / temperature)


def case(cells, spacing, dt, steps, species, **more):
    return {
        "grid": {"cells": cells, "length": [spacing * n for n in cells]},
        "time": {"dt": dt, "steps": steps},
        "scheme": {"relativistic": True},
        "species": species,
        "strategy": {"backend": BACKEND},
        **more,
    }


def pairs(per_cell, temperature, drift=(0, 0, 0)):
    both = {"thermal_speed": temperature**0.5, "drift": list(drift), "density": 0.5}
    return [
        {"name": "e", "charge_to_mass": -1, "particles_per_cell": per_cell, **both},
        {"name": "p", "charge_to_mass": 1, "positions_from": "e", **both},
    ]
