"""The code units, as the `units` attribute of an xarray object spells them."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import xarray as xr

Data = TypeVar("Data", "xr.DataArray", "xr.Dataset")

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
HEAT_FLUX = f"{MASS_DENSITY} c^3"
POWER = f"{PRESSURE} {FREQUENCY}"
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
    (0, 1, -3, 0): HEAT_FLUX,
    (-1, 1, -3, 0): POWER,
}


def of_dimension(powers: Sequence[float]) -> str:
    """From openPMD's `unitDimension`, which starts with the powers of length, mass, time and current."""
    return _BY_DIMENSION.get(tuple(powers[:4]), UNKNOWN)


def of_electrons(unit: str) -> str:
    """The same unit in a case whose `units` are the electron's."""
    return re.sub(r"\b(d_|w_p|m_)i\b", r"\1e", unit)


def is_length(unit: object) -> bool:
    return unit in (LENGTH, of_electrons(LENGTH))


def are_electrons(data: "xr.DataArray") -> bool:
    """Whether its own unit, or that of a coordinate, is one of the electron's."""
    given = (str(part.attrs.get("units", "")) for part in (data, *data.coords.values()))
    return any(re.search(r"\b(d_|w_p|m_)e\b", unit) for unit in given)


def relabelled(data: Data, electrons: bool) -> Data:
    """With every unit the electron's, if `electrons`. No value changes."""
    if not electrons:
        return data
    data = data.copy(deep=False)
    for part in (data, *data.coords.values(), *getattr(data, "data_vars", {}).values()):
        if "units" in part.attrs:
            part.attrs["units"] = of_electrons(part.attrs["units"])
    return data
