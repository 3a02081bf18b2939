"""Pictures as arrays."""

import json
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._keywords import StrPath


class Picture(np.ndarray[tuple[int, int, int], np.dtype[np.uint8]]):
    """A NumPy array of shape (height, width, 3), or 4 if the background has alpha. A notebook shows it as a picture."""

    depth: NDArray[np.float32] | None = None
    """With `depth=True`, the distance along each ray to the first surface, or infinity."""

    _scene: "_native.DrawnScene | None" = None
    _input = ""

    @property
    def scene(self) -> dict[str, Any] | None:
        """The scene that makes it again, with every choice made. A part or a copy of a picture has none."""
        return None if self._scene is None else json.loads(self._scene.to_json())

    def save(self, path: StrPath) -> None:
        """Writes a PNG that carries its scene. A file is replaced only by a whole one, and never if it is the input."""
        png = self._repr_png_()
        if png is None:
            raise ValueError(f"an array of {self.dtype} with the shape {self.shape} is not a picture")
        _native.save_png(png, os.path.expanduser(path), self._input)

    def _repr_png_(self) -> bytes | None:
        if self.dtype != np.uint8 or self.shape[2:] not in ((3,), (4,)) or self.size == 0:
            return None
        return _native.encode_png(np.asarray(self), None if self._scene is None else self._scene.to_json())

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        """What is computed from a picture is a plain array or a number."""
        if array is self:
            return self
        return array[()] if array.ndim == 0 else np.asarray(array)
