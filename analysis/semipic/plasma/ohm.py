"""The generalised Ohm's law, which is the electrons' equation of motion solved for E:

E = -u_i x B - (u_e - u_i) x B + div P_e / rho_e + (m/q) (u_e . grad u_e + du_e/dt)

In a relativistic run, the u_e that is differentiated is the mean of gamma v.
"""

from collections.abc import Iterable, Mapping

import xarray as xr

from semipic import units
from semipic.datasets.coordinates import AXES
from semipic.errors import BadInput
from semipic.plasma import populations
from semipic.plasma.calculus import derivative, named
from semipic.plasma.fields import felt_fields
from semipic.plasma.populations import moments, total


def _motional(velocity: Mapping[str, xr.DataArray], felt: xr.Dataset, axis: str) -> xr.DataArray:
    """One component of -u x B."""
    first, second = (AXES[(AXES.index(axis) + turn) % 3] for turn in (1, 2))
    return velocity[second] * felt[f"B.{first}"] - velocity[first] * felt[f"B.{second}"]


def _stress(fluid: xr.Dataset, of: str, along: str) -> xr.DataArray:
    """The flux of one component of the momentum along an axis, less what the flow carries."""
    pressure = fluid[f"pressure.{''.join(sorted(of + along))}"]
    if f"momentum.{of}" not in fluid:
        return pressure
    # The snapshots keep the symmetric part. The rest is there if the momentum and the flow are not parallel.
    skew = (
        fluid[f"momentum.{along}"] * fluid[f"velocity.{of}"]
        - fluid[f"momentum.{of}"] * fluid[f"velocity.{along}"]
    )
    return pressure + (fluid["mass"] * skew / 2).fillna(0)


def ohms_law(
    fields: xr.Dataset,
    electrons: str | Iterable[str] | None = None,
    ions: str | Iterable[str] | None = None,
    filtered: bool = True,
) -> xr.Dataset:
    """E.x, E.y and E.z along the dimension `term`; the first term, `measured`, is the sum of the others.

    These are `convection`, `hall`, `pressure`, `inertia`, `acceleration` and `residual`. The acceleration
    needs two or more times; with one it stays in the residual. Without ions the convection is 0.
    """
    if electrons is None and populations.charges_to_mass(fields) and not populations.electrons(fields):
        raise BadInput("Ohm's law needs electrons, but no species has a negative charge_to_mass")
    light = moments(fields, populations.electrons(fields) if electrons is None else electrons)
    felt, charge = felt_fields(fields, filtered), light["charge"].where(light["charge"] != 0)
    if ions is None and not populations.ions(fields):
        flow = dict.fromkeys(AXES, xr.zeros_like(charge))
    else:
        heavy = moments(fields, populations.ions(fields) if ions is None else ions)
        flow = {axis: heavy[f"velocity.{axis}"].fillna(0) for axis in AXES}
    # The force acts on the current, whose velocity is the mass's only if all the electrons have one q/m.
    slip = {axis: light[f"current.{axis}"] / charge - flow[axis] for axis in AXES}
    result = {}
    for axis in AXES:
        velocity = light.get(f"momentum.{axis}", light[f"velocity.{axis}"])
        stress = total(derivative(_stress(light, axis, a), a) for a in AXES)
        advection = total(light[f"velocity.{a}"] * derivative(velocity, a) for a in AXES)
        terms = {
            "convection": _motional(flow, felt, axis),
            "hall": _motional(slip, felt, axis),
            "pressure": stress / charge,
            "inertia": light["mass"] * advection / charge,
        }
        if fields.sizes.get("time", 0) > 1:
            terms["acceleration"] = light["mass"] * derivative(velocity, "time") / charge
        measured = felt[f"E.{axis}"]
        terms = {"measured": measured, **terms, "residual": measured - total(terms.values())}
        stack = xr.concat(list(terms.values()), "term", coords="minimal", compat="override", join="exact")
        result[f"E.{axis}"] = named(stack.assign_coords(term=list(terms)), f"E.{axis}", units.FIELD)
    return xr.Dataset(result)
