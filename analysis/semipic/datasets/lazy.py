"""Variables that read a file only when their values are used, and then only the part that was selected."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike, NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

Reader = Callable[[list[int], tuple[slice, ...]], NDArray[Any]]
"""Takes the numbers of some samples in time, and a slice of each other dimension."""


class _Samples(BackendArray):
    def __init__(self, read: Reader, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.read, self.shape, self.dtype = read, shape, np.dtype(dtype)

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._select)

    def _select(self, key: tuple[Any, ...]) -> NDArray[Any]:
        wanted = [np.arange(size)[part] for size, part in zip(self.shape, key, strict=True)]
        shape = [len(indices) for indices in wanted if indices.ndim]
        if 0 in shape:
            return np.empty(shape, self.dtype)
        samples, *points = map(np.atleast_1d, wanted)
        box = tuple(slice(int(indices.min()), int(indices.max()) + 1) for indices in points)
        values = self.read(samples.tolist(), box)
        for axis, indices in enumerate(points, start=1):
            if (np.diff(indices) != 1).any():
                values = values.take(indices - indices.min(), axis)
        return values.reshape(shape)


def lazy_variable(
    sizes: Mapping[str, int], read: Reader, attrs: Mapping[str, Any], dtype: DTypeLike = np.float64
) -> xr.Variable:
    """`sizes` has the dimensions in order, with time first."""
    samples: Any = indexing.LazilyIndexedArray(_Samples(read, tuple(sizes.values()), dtype))
    return xr.Variable(tuple(sizes), indexing.CopyOnWriteArray(samples), dict(attrs))


def whole_box(box: Sequence[slice], kept: Sequence[bool]) -> tuple[slice | int, ...]:
    """Puts back the axes of one point that a variable has dropped."""
    parts = iter(box)
    return tuple(next(parts) if is_kept else 0 for is_kept in kept)
