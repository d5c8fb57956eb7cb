"""A 1D explicit, momentum-conserving electrostatic PIC code, to show the finite-grid instability.

CIC shapes, a second-order finite-difference Poisson solver and a leapfrog mover, on a periodic box, with
lengths in cells and times in units of 1 / w_p of a species of unit density and unit |q/m|.
"""

from dataclasses import dataclass

import numpy as np

from semipic.table import Array


@dataclass
class Beam:
    """Particles of equal weight and unit mean density."""

    charge_to_mass: float
    position: Array
    velocity: Array


class ExplicitPic:
    """The velocities are half a step behind the positions."""

    def __init__(self, cells: int, dt: float, beams: list[Beam]) -> None:
        self.cells, self.dt, self.beams = cells, dt, beams
        # E = -(phi[i + 1] - phi[i - 1]) / 2 with phi[i + 1] - 2 phi[i] + phi[i - 1] = -rho, mode by mode.
        half_k = np.pi * np.arange(1, cells // 2 + 1) / cells
        self._field_per_charge = np.concatenate([[0], -0.5j / np.tan(half_k)])
        self.field: Array = np.zeros(cells)

    def step(self) -> None:
        places = []
        charge = np.zeros(self.cells)
        for beam in self.beams:
            left = np.floor(beam.position)
            cell, offset = left.astype(np.intp) % self.cells, beam.position - left
            right_share = np.bincount(cell, offset, self.cells)
            count = np.bincount(cell, minlength=self.cells) - right_share + np.roll(right_share, 1)
            charge += np.sign(beam.charge_to_mass) * self.cells / len(cell) * count
            places.append((cell, offset))
        self.field = np.fft.irfft(np.fft.rfft(charge) * self._field_per_charge, self.cells)
        for beam, (cell, offset) in zip(self.beams, places, strict=True):
            kick = beam.charge_to_mass * self.dt * self.field
            beam.velocity += kick[cell] + offset * (np.roll(kick, -1) - kick)[cell]
            beam.position = cell + offset + self.dt * beam.velocity

    def electric_energy(self) -> float:
        """Per cell, like `kinetic_energy`."""
        return float(np.mean(self.field**2) / 2)

    def kinetic_energy(self) -> float:
        return float(sum(np.mean(beam.velocity**2) / abs(2 * beam.charge_to_mass) for beam in self.beams))
