"""Finds out how an array of any library is laid out, without reading it."""

import atexit
import contextlib
import contextvars
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._keywords import to_json

_UNEVEN = 1e-3
"""How far a coordinate may lie from an even grid, in voxels."""


atexit.register(_native.end_reads)

_scheduler = contextvars.ContextVar[str | None]("scheduler", default=None)


@contextlib.contextmanager
def computing_in_place() -> Iterator[None]:
    """The chunks of Dask arrays that are opened meanwhile are computed by the thread that reads them."""
    token = _scheduler.set("synchronous")
    try:
        yield
    finally:
        _scheduler.reset(token)


def is_xarray(array: object) -> bool:
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(array, xarray.DataArray | xarray.Variable)


def levels_of(source: Any) -> list[Any]:
    """An array, or a list of them as a pyramid."""
    is_pyramid = isinstance(source, list | tuple) and source and all(getattr(each, "shape", ()) for each in source)
    return [_indexable(level) for level in (source if is_pyramid else [source])]


def _indexable(array: Any) -> Any:
    if hasattr(array, "shape") and hasattr(array, "__getitem__") and not isinstance(array, memoryview):
        return array
    if not isinstance(array, list | tuple | memoryview) and not any(
        hasattr(array, name) for name in ("__array__", "__array_interface__")
    ):
        raise TypeError(f"expected a path, a URL or an array, not {type(array).__name__}")
    return np.asarray(array)


class _Level:
    """One resolution. Called with a box, it gives the values as a NumPy array of its `dtype`."""

    def __init__(self, array: Any, dtype: np.dtype[Any] | None) -> None:
        self.shape = [int(length) for length in array.shape]
        self.chunk = _chunk_of(array)
        self.array = getattr(array, "variable", array) if is_xarray(array) else array
        self.scheduler = _scheduler.get()
        own = _dtype_of(array)
        self.dtype = own if dtype is None else dtype
        self.is_rounded = own != self.dtype
        self.is_in_memory = isinstance(array, np.ndarray) and not _has_mask(array) and not self.is_rounded

    def __call__(self, bounds: Sequence[tuple[int, int]]) -> NDArray[Any]:
        block = self.array[tuple(slice(*ends) for ends in bounds)]
        # np.asarray would drop the mask of a Dask array.
        block = np.asanyarray(block.compute(scheduler=self.scheduler) if hasattr(block, "__dask_graph__") else block)
        if np.ma.is_masked(block):
            if self.dtype.kind != "f":
                raise ValueError(
                    f"an array of {self.dtype} has masked values; fill them, or make it an array of floats"
                )
            block = np.ma.filled(block.astype(self.dtype), np.nan)
        if self.is_rounded and self.dtype.kind in "iu":
            limits = np.iinfo(self.dtype)
            block = np.clip(np.rint(np.nan_to_num(block)), limits.min, limits.max)
        return np.asarray(block).astype(self.dtype, casting="unsafe" if self.is_rounded else "safe", copy=False)


def _has_mask(array: Any) -> bool:
    if isinstance(array, np.ndarray):
        return bool(np.ma.is_masked(array))
    return np.ma.isMaskedArray(getattr(array, "_meta", None))


def _dtype_of(array: Any) -> np.dtype[Any]:
    """Masked values become NaN, which is drawn as empty."""
    dtype = getattr(array, "dtype", None)
    if not isinstance(dtype, np.dtype):
        dtype = np.asarray(array[(slice(0, 1),) * len(array.shape)]).dtype
    return np.promote_types(dtype, np.float32) if _has_mask(array) else dtype


def _chunk_of(array: Any) -> list[int] | None:
    chunks = getattr(array, "chunks", None)
    if chunks is None and is_xarray(array):
        preferred = array.encoding.get("preferred_chunks", {})
        chunks = [preferred[name] for name in array.dims] if set(array.dims) <= preferred.keys() else None
    # Dask lists the length of every chunk along each axis.
    return [int(np.max(side)) for side in chunks] if isinstance(chunks, tuple | list) else None


def _names_of(array: Any) -> list[str]:
    """Those of its dimensions, as xarray or Zarr has them."""
    names = array.dims if is_xarray(array) else getattr(getattr(array, "metadata", None), "dimension_names", None)
    return [str(name) for name in names or ()]


def _grid(array: Any, axes: str, is_spaced: bool) -> tuple[dict[str, float], dict[str, float], set[str]]:
    """The steps, the origin and the units that xarray's coordinates give."""
    steps, origin, units = {}, {}, set()
    coordinates = getattr(array, "coords", {}) if is_xarray(array) else {}
    for axis, name in zip(axes, getattr(array, "dims", ()), strict=False):
        if axis not in "xyz" or name not in coordinates or coordinates[name].dtype.kind not in "iuf":
            continue
        stored = coordinates[name].values
        values = stored.astype(float)
        origin[axis] = values[0]
        if len(values) == 1:
            continue
        steps[axis] = (values[-1] - values[0]) / (len(values) - 1)
        units.add(str(coordinates[name].attrs.get("units", "")))
        rounding = 2 * float(np.spacing(np.abs(stored).max()))
        worst = np.abs(values - np.linspace(values[0], values[-1], len(values))).max()
        if not (is_spaced or worst <= _UNEVEN * abs(steps[axis]) + rounding):
            raise ValueError(f"the coordinates of {name!r} are not evenly spaced; interpolate them, or give spacing=")
    return steps, origin, units


def describe(arrays: list[Any], axes: str | None, is_spaced: bool) -> tuple[_native.Array, str, str | None]:
    """The engine's view of a pyramid, the letters of its axes, and any unit of its coordinates."""
    first = _Level(arrays[0], None)
    levels = [first, *(_Level(array, first.dtype) for array in arrays[1:])]
    if 0 in first.shape:
        raise ValueError(f"an array of the shape {tuple(first.shape)} holds no data")
    if first.dtype.kind not in "biuf":
        raise ValueError(f"an array of {first.dtype} cannot be drawn")
    guessed = _native.guess_axes(first.shape, _names_of(arrays[0]), first.dtype.name) if axes is None else axes
    steps, origin, units = _grid(arrays[0], guessed, is_spaced)
    narrowest = min(map(abs, steps.values()), default=1)
    description = {
        "levels": [{"shape": each.shape, "chunk": each.chunk, "is_in_memory": each.is_in_memory} for each in levels],
        "axes": guessed,
        "dtype": first.dtype.name,
        "byte_order": {">": "big", "<": "little"}.get(first.dtype.byteorder, sys.byteorder),
        "steps": [steps.get(axis, 1 if axis in guessed else narrowest) for axis in "xyz"],
        "origin": [origin.get(axis, 0) for axis in "xyz"],
    }
    values = [np.asarray(each.array) if each.is_in_memory else each for each in levels]
    return _native.Array(values, to_json(description)), guessed, units.pop() or None if len(units) == 1 else None
