"""The moments of several species, merged as if they were one."""

from collections.abc import Iterable
from itertools import combinations_with_replacement

import numpy as np
import xarray as xr

from semipic import units
from semipic.datasets.coordinates import AXES
from semipic.errors import BadInput
from semipic.plasma.calculus import named, variable

PAIRS = ["".join(pair) for pair in combinations_with_replacement(AXES, 2)]


def charges_to_mass(fields: xr.Dataset) -> dict[str, float]:
    """Of the species whose moments the snapshots hold."""
    return {
        str(name).removeprefix("rho_"): float(values.attrs["charge_to_mass"])
        for name, values in fields.variables.items()
        if "charge_to_mass" in values.attrs and str(name).startswith("rho_")
    }


def electrons(fields: xr.Dataset) -> list[str]:
    """The negative species with at least half the largest |q/m| among those, as for `scheme.gauss`."""
    ratios = charges_to_mass(fields)
    return [name for name, ratio in ratios.items() if ratio < 0 and ratio <= min(ratios.values()) / 2]


def ions(fields: xr.Dataset) -> list[str]:
    """The positive species."""
    return [name for name, ratio in charges_to_mass(fields).items() if ratio > 0]


def total(parts: Iterable[xr.DataArray]) -> xr.DataArray:
    first, *others = parts
    return sum(others, first)


def _chosen(fields: xr.Dataset, species: str | Iterable[str] | None) -> dict[str, float]:
    known = charges_to_mass(fields)
    names = list(known if species is None else [species] if isinstance(species, str) else species)
    if not known:
        raise BadInput(
            "the data hold no species' moments; they are in snapshots, unless output.moments is false"
        )
    if unknown := [name for name in names if name not in known]:
        raise BadInput(f"no species is named {unknown[0]!r}; there are: {', '.join(known)}")
    if not names:
        raise BadInput(f"no species was chosen; there are: {', '.join(known)}")
    return {name: known[name] for name in names}


def moments(fields: xr.Dataset, species: str | Iterable[str] | None = None) -> xr.Dataset:
    """Of the named species together, or of all.

    The velocity is that of the centre of mass, and the pressure is taken about it, so it includes the
    populations' drift through each other. Velocity and temperature are NaN where there is no particle.
    A relativistic run also gives `momentum`, the mean of gamma v. Its temperature is that of the rest frame.
    """
    ratios = _chosen(fields, species)
    charge = {name: fields[f"rho_{name}"].compute() for name in ratios}
    current = {a: {name: variable(fields, f"J_{name}.{a}").compute() for name in ratios} for a in AXES}
    mass = total(charge[name] / ratio for name, ratio in ratios.items())
    number = total(map(abs, charge.values()))
    result = {
        "density": (4 * np.pi * number, units.DENSITY),
        "charge": (total(charge.values()), units.CHARGE_DENSITY),
        "mass": (mass, units.MASS_DENSITY),
    }
    relativistic = all(f"momentum_{name}.x" in fields for name in ratios)
    drift, carried = {}, {}
    for a in AXES:
        velocity = total(current[a][name] / ratio for name, ratio in ratios.items()) / mass.where(mass != 0)
        result[f"current.{a}"] = (total(current[a].values()), units.CURRENT)
        result[f"velocity.{a}"] = (velocity, units.SPEED)
        for name, rho in charge.items():
            drift[name, a] = (current[a][name] / rho.where(rho != 0) - velocity).where(rho != 0, 0)
            carried[name, a] = rho / ratios[name] * drift[name, a]
        if relativistic:
            own = {name: fields[f"momentum_{name}.{a}"].compute() for name in ratios}
            momentum = total(own.values()) / mass.where(mass != 0)
            result[f"momentum.{a}"] = (momentum, units.SPEED)
            for name, rho in charge.items():
                carried[name, a] = (own[name] - rho / ratios[name] * momentum).where(rho != 0, 0)
    for pair in PAIRS:
        pressure = total(
            variable(fields, f"P{pair}_{name}")
            + (carried[name, pair[0]] * drift[name, pair[1]] + carried[name, pair[1]] * drift[name, pair[0]])
            / 2
            for name in ratios
        )
        result[f"pressure.{pair}"] = (pressure, units.PRESSURE)
    trace = total(result[f"pressure.{a}{a}"][0] for a in AXES)
    if relativistic:
        trace = trace / np.sqrt(1 - total(result[f"velocity.{a}"][0] ** 2 for a in AXES))
    result["temperature"] = (trace / (3 * number.where(number != 0)), units.TEMPERATURE)
    return xr.Dataset({name: named(values, name, unit) for name, (values, unit) in result.items()})
