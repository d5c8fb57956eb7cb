"""Spectra in wavenumber, and in frequency and wavenumber."""

import numpy as np
import xarray as xr

from semipic import fits, units
from semipic.datasets.coordinates import AXES, space_dims, spacing_of, wavenumbers, wraps
from semipic.errors import BadInput
from semipic.plasma.calculus import named


def _dims_along(data: xr.DataArray, along: str) -> list[str]:
    dims = space_dims(data)
    if not along or len(set(along) & set(dims)) != len(along):
        raise BadInput(
            f"along={along!r} must name axes of {data.name}, which has: {', '.join(dims) or 'none'}"
        )
    return [dims[axis] for axis in along]


def _periodic(data: xr.DataArray, dims: list[str]) -> xr.DataArray:
    """Along a dimension that does not wrap, a Hann window that keeps the variance takes away the jump."""
    for dim in dims:
        if not wraps(data[dim]):
            if data.sizes[dim] < 4:
                raise BadInput(f"a spectrum along {dim}, which is not periodic, needs four or more points")
            window = np.hanning(data.sizes[dim])
            data = (data - data.mean(dim, skipna=False)) * xr.Variable(
                dim, window / np.sqrt(np.mean(window**2))
            )
    return data


def _squared(data: xr.DataArray) -> str:
    return f"({data.attrs.get('units', units.UNKNOWN)})^2"


def fourier_modes(data: xr.DataArray, along: str = "x") -> xr.DataArray:
    """The mean of f exp(-i k x) for rising k, as in the `modes` diagnostic. x becomes the dimension kx."""
    unit = data.attrs.get("units", units.UNKNOWN)
    for axis, dim in zip(along, _dims_along(data, along), strict=True):
        k = 2 * np.pi * np.fft.fftshift(np.fft.fftfreq(data.sizes[dim], spacing_of(data[dim])))
        data, origin = _periodic(data, [dim]), float(data[dim][0])
        place = data.dims.index(dim)
        values = np.fft.fftshift(np.fft.fft(data.values, axis=place, norm="forward"), axes=place)
        data = data.copy(data=values).drop_vars(dim).rename({dim: f"k{axis}"})
        data = data.assign_coords({f"k{axis}": wavenumbers(f"k{axis}", k)})
        data = data * xr.Variable(f"k{axis}", np.exp(-1j * k * origin))
    return named(data, str(data.name), unit)


def k_spectrum(data: xr.DataArray, along: str | None = None) -> xr.DataArray:
    """The power per unit of |k|, whose integral is the variance, up to the coarsest Nyquist limit.

    k lies along the axes in `along`, such as "xy"; by default the periodic ones, or all if none is. The power
    is averaged over the other axes, and summed over a dimension `component`.
    """
    space = space_dims(data)
    if along is None:
        along = "".join(axis for axis, dim in space.items() if wraps(data[dim])) or "".join(space)
    dims = _dims_along(data, along)
    ordered = _periodic(data, dims).transpose(..., *space.values())
    outer, inner = ordered.dims[: -len(space)], ordered.shape[-len(space) :]
    lengths = {list(space.values()).index(dim): spacing_of(data[dim]) * data.sizes[dim] for dim in dims}
    if not ordered.size:
        raise BadInput(f"{data.name} holds no sample")
    spectra = [fits.reduced_spectrum(field, lengths) for field in ordered.values.reshape(-1, *inner)]
    values = np.reshape([power for _, power in spectra], (*ordered.shape[: len(outer)], -1))
    coords = {name: c.variable for name, c in data.coords.items() if set(c.dims) <= set(outer)}
    power = xr.DataArray(values, coords | {"k": wavenumbers("k", spectra[0][0])}, (*outer, "k"))
    if "component" in outer:
        power = power.sum("component", skipna=False)
    return named(power, f"spectrum of {data.name}", f"{_squared(data)} {units.LENGTH}")


def omega_k_spectrum(data: xr.DataArray, along: str | None = None) -> xr.DataArray:
    """The power of exp(i (k x - omega t)), under a Hann window in time; a wave of amplitude a has a^2.

    The data are evenly spaced in time, and may be complex. They are either Fourier modes, or on the mesh with
    k along the axis `along`, by default the first. The power is averaged over the other axes of the mesh, and
    summed over a dimension `component`.
    """
    name, unit = data.name, _squared(data)
    if data.sizes.get("time", 0) < 4:
        raise BadInput(f"a spectrum in frequency needs {name} at four or more times")
    spacing_of(data["time"])
    if along is not None or not any(f"k{axis}" in data.dims for axis in AXES):
        data = fourier_modes(data, along or next(iter(space_dims(data)), "x"))
    data = data.transpose("time", ...)
    omega, values = fits.frequency_spectrum(data["time"].values, data.values)
    coords = {key: c.variable for key, c in data.coords.items() if "time" not in c.dims}
    coords["omega"] = xr.Variable("omega", omega, {"long_name": "omega", "units": units.FREQUENCY})
    power = xr.DataArray(values, coords, ("omega", *data.dims[1:]))
    power = power.mean(list(space_dims(power).values()), skipna=False)
    if "component" in power.dims:
        power = power.sum("component", skipna=False)
    return named(power, f"power of {name}", unit)
