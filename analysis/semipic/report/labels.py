"""The names and units of xarray objects, as matplotlib should set them."""

import re

import xarray as xr

from semipic import units
from semipic.style import plain

_SYMBOLS = {
    **{name: name for name in ("t", "x", "y", "z", "r", "k")},
    **{f"{letter}{axis}": f"{letter}_{axis}" for letter in "uvk" for axis in "xyzr"},
    "omega": r"\omega",
    "speed": "|v|",
    "|u|": r"\gamma |v|",
    "v_parallel": r"v_\parallel",
    "v_perpendicular": r"v_\perp",
}
_SILENT_UNITS = ("", units.NONE, units.UNKNOWN)


def _tex(unit: str) -> str:
    unit = re.sub(r"w_(\w+)", r"\\omega_{\1}", re.sub(r"\bpi\b", r"\\pi", unit))
    return unit.replace(" ", r"\,")


def symbol(name: object) -> str:
    """Of a quantity: B.z as its symbol, and any other name, which may be a user's, as it is."""
    parts = re.fullmatch(r"([EBJ])\.([xyz])", str(name))
    return f"${parts[1]}_{parts[2]}$" if parts else plain(name, 40)


def axis_name(coordinate: xr.DataArray) -> str:
    name = str(coordinate.attrs.get("long_name", coordinate.name))
    return f"${_SYMBOLS[name]}$" if name in _SYMBOLS else plain(name, 40)


def value_label(data: xr.DataArray) -> str:
    """For the scale of a panel, whose title or legend names the quantity."""
    if "long_name" in data.attrs:
        return axis_label(data)
    unit = data.attrs.get("units", "")
    return "" if unit in _SILENT_UNITS else f"in ${_tex(unit)}$"


def axis_label(coordinate: xr.DataArray) -> str:
    """The quantity over its unit, which is what the ticks give."""
    name, unit = axis_name(coordinate), coordinate.attrs.get("units", "")
    if unit in _SILENT_UNITS:
        return name
    return rf"{name}$\,{_tex(unit[2:])}$" if unit.startswith("1/") else rf"{name}$\,/\,{_tex(unit)}$"


def at(coordinate: xr.DataArray) -> str:
    """One value of a coordinate, as in a title or a legend."""
    return f"{axis_label(coordinate)} = {float(coordinate):.4g}"
