"""The code units, as the `units` attribute of an xarray object spells them."""

from collections.abc import Sequence

LENGTH = "d_i"
TIME = "1/w_pi"
WAVENUMBER = "1/d_i"
FREQUENCY = "w_pi"
SPEED = "c"
SPECIFIC_ENERGY = "m c^2"
FIELD = "m_i c w_pi/e"
FLUX = "m_i c^2/e"
DENSITY = "n_0"
TEMPERATURE = "m_i c^2"
# A density of n_0 is the number 1 / (4 pi), so the unit of every moment has a factor of 4 pi.
CHARGE_DENSITY = "4 pi n_0 e"
CURRENT = f"{CHARGE_DENSITY} c"
MASS_DENSITY = "4 pi n_0 m_i"
PRESSURE = f"{MASS_DENSITY} c^2"
ENERGY = f"{PRESSURE} {LENGTH}^3"
MOMENTUM_DENSITY = f"{MASS_DENSITY} c"
MOMENTUM = f"{MASS_DENSITY} c {LENGTH}^3"
NONE = "1"
UNKNOWN = "code units"

_BY_DIMENSION: dict[tuple[float, ...], str] = {
    (0, 0, 0, 0): NONE,
    (1, 1, -3, -1): FIELD,
    (0, 1, -2, -1): FIELD,
    (-3, 0, 1, 1): CHARGE_DENSITY,
    (-2, 0, 0, 1): CURRENT,
    (-1, 1, -2, 0): PRESSURE,
    (-2, 1, -1, 0): MOMENTUM_DENSITY,
    (0, 1, -3, 0): f"{MASS_DENSITY} c^3",
    (-1, 1, -3, 0): f"{PRESSURE} {FREQUENCY}",
}


def of_dimension(powers: Sequence[float]) -> str:
    """From openPMD's `unitDimension`, which starts with the powers of length, mass, time and current."""
    return _BY_DIMENSION.get(tuple(powers[:4]), UNKNOWN)
