"""Cases that conserve energy and still mislead."""


def flow(length, dt, steps, u, b, speeds, **ions):
    """A uniform flow across B, which is an exact equilibrium."""
    drift = [u, 0, 0]
    return {
        "grid": {"cells": [32, 1, 1], "length": [length, 1, 1]},
        "time": {"dt": dt, "steps": steps},
        "fields": {"B": [0, 0, b], "E": [0, u * b, 0]},
        "species": [
            {"name": "e", "charge_to_mass": -100, "particles_per_cell": 64, "thermal_speed": speeds[0],
             "drift": drift},
            {"name": "i", "charge_to_mass": 1, "thermal_speed": speeds[1], "drift": drift,
             **(ions or {"positions_from": "e"})},
        ],
    }  # fmt: skip


WIND = flow(8, 1, 2000, 0.04, 0.005, (0.035355, 0.0035355))
RESOLVED_FLOW = flow(0.128, 0.05, 4000, 0.02, 0.01, (0.02, 0.002))
NOISY_FLOW = flow(16, 0.5, 400, 0.02, 0.01, (0.02, 0.002), particles_per_cell=64)
AT_REST = flow(6.4, 0.5, 4000, 0, 0, (0.02, 0.002), particles_per_cell=64)
