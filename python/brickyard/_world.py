"""Voxel worlds that are edited as arrays."""

import itertools
import json
import operator
import os
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._keywords import StrPath, to_json
from ._machine import machine_json

_Corner: TypeAlias = tuple[int, ...]
_TILE = 256
"""A large box is read or written in cubes of this side, which bounds its copies and lets Ctrl-C in."""


def _bytes(values: ArrayLike, what: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "biu":
        raise TypeError(f"{what} are whole numbers from 0 to 255, not {array.dtype}")
    if array.dtype not in (np.uint8, np.bool_) and array.size and not 0 <= array.min() <= array.max() <= 255:
        raise ValueError(f"{what} are from 0 to 255, not from {array.min()} to {array.max()}")
    return array


class World:
    """A sparse box of 8-bit voxels, which can be far larger than memory. Y is up, and the value 0 is air.

    It is read and written as an array, `world[z, y, x]`, with integers, slices of step 1, or three arrays of integers.
    Reading gives a copy. Voxel `[0, 0, 0]` fills the unit cube from the position `origin`.

    Args:
        shape: Its lengths along z, y and x, each up to 32768.
        origin: The position (x, y, z) of its low corner.
        ram: The most voxel data to hold, in bytes or as in "2GiB". Edits beyond that go to a temporary file.
    """

    dtype = np.dtype(np.uint8)
    ndim = 3

    def __init__(
        self, shape: Sequence[int], *, origin: Sequence[int] = (0, 0, 0), ram: int | str | None = None
    ) -> None:
        if len(shape) != 3 or len(origin) != 3:
            raise ValueError(f"a world has three axes, not the shape {tuple(shape)} and the origin {tuple(origin)}")
        self._low, self._shape = tuple(map(operator.index, origin)), tuple(map(operator.index, shape))
        self._native = _native.World(self._low, self._position(self._shape), machine_json({"ram": ram}))
        self._input = "<world>"

    @classmethod
    def _wrap(cls, native: _native.World, name: str) -> "World":
        world, (low, high) = cls.__new__(cls), native.bounds()
        world._native, world._input, world._low = native, name, tuple(low)
        world._shape = tuple(end - start for start, end in zip(low, high, strict=True))[::-1]
        return world

    @classmethod
    def from_array(
        cls, voxels: ArrayLike, *, origin: Sequence[int] = (0, 0, 0), ram: int | str | None = None
    ) -> "World":
        """A world that holds a copy of an array of booleans, or of integers from 0 to 255."""
        world = cls(np.shape(voxels), origin=origin, ram=ram)
        world[...] = voxels
        return world

    @property
    def shape(self) -> tuple[int, ...]:
        """Its lengths along z, y and x. A save rounds its bounds outward to multiples of 8."""
        return self._shape

    @property
    def origin(self) -> tuple[int, ...]:
        """The position (x, y, z) of its low corner."""
        return self._low

    @property
    def solid_voxels(self) -> int | None:
        """How many are not air. It is not known for a generated world."""
        return self._native.solid_voxels()

    def __getitem__(self, key: Any) -> Any:
        if (voxels := self._scattered(key)) is not None:
            return self._native.gather(voxels).reshape(voxels.shape[:-1])
        start, end, dropped = self._box(key)
        values = np.zeros(np.subtract(end, start), np.uint8)
        for low, high, part in self._tiles(start, end):
            values[part] = self._native.read(low, high)
        return values.squeeze(dropped)[()]

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        given = _bytes(np.ma.filled(values, 0) if np.ma.isMaskedArray(values) else values, "voxels")
        if (voxels := self._scattered(key)) is not None:
            return self._native.scatter(voxels, np.broadcast_to(given, voxels.shape[:-1]).astype(np.uint8))
        start, end, dropped = self._box(key)
        kept = np.delete(np.subtract(end, start), dropped)
        spread = np.expand_dims(np.broadcast_to(given, kept), dropped)
        for low, high, part in self._tiles(start, end):
            if given.size == 1:
                self._native.fill(low, high, int(given.item()))
            else:
                self._native.write(low, high, spread[part].astype(np.uint8, copy=False))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a world cannot be an array without a copy")
        return np.asarray(self[...], dtype)

    def brush(
        self,
        center: Sequence[float],
        radius: float,
        value: int,
        *,
        to: Sequence[float] | None = None,
        mode: Literal["fill", "add", "paint"] = "fill",
    ) -> None:
        """Gives a value to a sphere at a position (x, y, z), or to its stroke `to` another.

        "add" changes only air, and "paint" only what is solid. Filling with 0 carves.
        """
        self._native.brush((center, center if to is None else to), radius, int(_bytes(value, "voxels")), mode)

    def raycast(self, origin: Sequence[float], direction: Sequence[float]) -> Any:
        """The `position`, `voxel`, `value` and `normal` where a ray first meets a voxel, or None. All are (x, y, z)."""
        return json.loads(self._native.raycast(origin, direction))

    def checkpoint(self) -> None:
        """Makes the edits from here to the next checkpoint one step of undo. None is remembered before the first."""
        self._native.checkpoint()

    def undo(self) -> bool:
        """Takes back the last step, and says whether there was one."""
        return self._native.undo()

    def redo(self) -> bool:
        """Does again what was last undone, and says whether there was any such thing."""
        return self._native.redo()

    @property
    def palette(self) -> NDArray[np.uint8]:
        """Red, green and blue from 0 to 255 for each value, as a read-only copy. Assign up to 256 rows, from value 0."""
        colors = np.array([material["color"] for material in json.loads(self._native.palette())], np.uint8)
        colors.flags.writeable = False
        return colors

    @palette.setter
    def palette(self, colors: ArrayLike) -> None:
        rows, materials = _bytes(colors, "colours"), json.loads(self._native.palette())
        if rows.shape[1:] != (3,) or len(rows) > len(materials):
            raise ValueError(f"a palette has up to 256 rows of three numbers, not the shape {rows.shape}")
        for material, color in zip(materials, rows, strict=False):
            material["color"] = color
        self._native.set_palette(to_json(materials))

    def set_material(
        self,
        value: int,
        color: Sequence[int] | None = None,
        *,
        emission: float | None = None,
        metal: float | None = None,
        glass: float | None = None,
        roughness: float | None = None,
    ) -> None:
        """Changes how one value looks. `color` is from 0 to 255, `emission` a multiple of it, and the rest from 0 to 1."""
        materials = json.loads(self._native.palette())
        given = {"color": color, "emission": emission, "metal": metal, "glass": glass, "roughness": roughness}
        materials[int(_bytes(value, "voxels"))] |= {key: own for key, own in given.items() if own is not None}
        self._native.set_palette(to_json(materials))

    def save(self, path: StrPath) -> None:
        """Writes a `.bricks` file, or exports a `.vox` file. A file is replaced only by a whole one."""
        for dropped in self._native.save(os.path.expanduser(path)):
            warnings.warn(dropped, stacklevel=2)

    def __repr__(self) -> str:
        return f"<brickyard.World shape={self.shape} origin={self.origin}>"

    def _position(self, index: Sequence[int]) -> _Corner:
        return tuple(low + at for low, at in zip(self._low, reversed(index), strict=True))

    def _scattered(self, key: Any) -> NDArray[np.int32] | None:
        """The positions of the voxels that arrays of indices, or a mask, choose."""
        if isinstance(key, np.ndarray) and key.dtype == np.bool_ and key.shape == self.shape:
            key = np.nonzero(key)
        parts = key if isinstance(key, tuple) else (key,)
        if not any(np.ndim(part) for part in parts):
            return None
        indices = [np.asarray(part) for part in parts]
        if len(indices) != 3 or any(index.dtype.kind not in "iu" for index in indices):
            raise IndexError("arrays index a world along all three axes, with integers")
        for index, length in zip(indices, self.shape, strict=True):
            if index.size and not -length <= int(index.min()) <= int(index.max()) < length:
                raise IndexError(f"an index is out of bounds for the shape {self.shape}")
        wrapped = [index.astype(np.int32) % length for index, length in zip(indices, self.shape, strict=True)]
        return np.array(np.stack(np.broadcast_arrays(*wrapped[::-1]), axis=-1) + self._low, np.int32)

    def _box(self, key: Any) -> tuple[list[int], list[int], tuple[int, ...]]:
        """Its start and end, and the axes that an integer chose."""
        parts = list(key) if isinstance(key, tuple) else [key]
        gap = parts.index(...) if ... in parts else len(parts)
        before, after = parts[:gap], parts[gap + 1 :]
        parts = before + [slice(None)] * (3 - len(before) - len(after)) + after
        if len(parts) != 3:
            raise IndexError("a world has three axes")
        chosen = [range(length)[part] for length, part in zip(self.shape, parts, strict=True)]
        spans = [range(each, each + 1) if isinstance(each, int) else each for each in chosen]
        if any(span.step != 1 for span in spans):
            raise IndexError("a slice of a world has a step of 1")
        dropped = tuple(axis for axis, each in enumerate(chosen) if isinstance(each, int))
        return [span.start for span in spans], [span.start + len(span) for span in spans], dropped

    def _tiles(self, start: list[int], end: list[int]) -> Iterator[tuple[_Corner, _Corner, tuple[slice, ...]]]:
        """The corners of each, and its place in the box."""
        for low in itertools.product(*(range(first, last, _TILE) for first, last in zip(start, end, strict=True))):
            high = [min(at + _TILE, last) for at, last in zip(low, end, strict=True)]
            place = tuple(slice(at - first, to - first) for at, to, first in zip(low, high, start, strict=True))
            yield self._position(low), self._position(high), place
