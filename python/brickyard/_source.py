"""Opening files, URLs and arrays."""

import errno
import json
import os
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from . import _arrays, _native
from ._keywords import Converting, Opening, Reading, check, only, to_json
from ._machine import machine_json
from ._progress import Meter, Progress
from ._world import World

_REMOTE = ("endpoint", "anonymous", "instance_role")


def is_named(source: object) -> bool:
    return isinstance(source, str | bytes | os.PathLike)


def located(name: Any) -> str:
    """A URL or a demo as it is. A path is made absolute, so that it outlives a change of folder or of machine."""
    text = os.fsdecode(name)
    if not text:
        raise ValueError("a path cannot be empty")
    if "://" in text or text.startswith("demo:"):
        return text
    return os.path.join(os.getcwd(), os.path.expanduser(text))


def _spacing(given: Any, axes: str, own: Mapping[str, float]) -> list[float]:
    """Along x, y and z. `axes` are the source's, in order, and what is not given stays as it is."""
    in_space = [axis for axis in axes if axis in "xyz"]
    if isinstance(given, Mapping):
        named = dict(given)
    elif np.ndim(given) == 0:
        named = dict.fromkeys("xyz", given)
    elif len(given) in (len(in_space), len(axes)):
        order = in_space if len(given) == len(in_space) else axes
        named = {axis: step for axis, step in zip(order, given, strict=True) if axis in "xyz"}
    elif len(given) == 3 and "z" not in axes:
        named = dict(zip("zyx", given, strict=True))
    else:
        raise ValueError(f"spacing: expected a number for each of {', '.join(in_space)}, not {given!r}")
    if not named.keys() <= set("xyz"):
        raise ValueError(f"spacing: expected the keys x, y and z, not {given!r}")
    steps = {**own, **named}
    if "z" not in named and "z" not in axes:
        steps["z"] = min(steps["x"], steps["y"])
    return [steps[axis] for axis in "xyz"]


class Source:
    """A volume, an image or a mesh that `open` has opened. It can be drawn many times, and be pickled."""

    def __init__(self, source: Any, **options: Unpack[Opening]) -> None:
        check(options, Opening)
        self._given, self._options = located(source) if is_named(source) else source, options
        opening = only(options, Opening)
        remote = to_json({key: opening.pop(key) for key in _REMOTE if key in opening})
        spacing, axes = opening.pop("spacing", None), opening.pop("axes", None)
        axes = None if axes is None else "".join(axes).replace(",", "").replace(" ", "").lower()
        if "flip" in opening:
            if not set(opening["flip"]) <= set("xyz"):
                raise ValueError(f"flip: expected some of x, y and z, not {opening['flip']!r}")
            opening["flip"] = [axis in opening["flip"] for axis in "xyz"]
        if "image" in opening:
            opening["image"] = str(opening["image"])

        if is_named(source):
            name, array = self._given, None
            opening |= {} if axes is None else {"axes": axes}
        else:
            if opening.keys() & {"image", "raw"}:
                raise TypeError("image= and raw= are for files")
            array, axes, unit = _arrays.describe(_arrays.levels_of(source), axes, spacing is not None)
            name, opening = "<array>", ({} if unit is None else {"unit": unit}) | opening
        self._open(name, array, opening, remote)
        if spacing is not None:
            usual = "zyx" if self.kind == "volume" else "yx"
            self._open(name, array, opening | {"spacing": _spacing(spacing, axes or usual, self.spacing)}, remote)

    def _open(self, name: str, array: _native.Array | None, opening: dict[str, Any], remote: str) -> None:
        try:
            self._native = _native.Source(name, array, to_json(opening), remote)
        except OSError:
            require_path(name)
            raise
        self._input, self._opening, self._is_array = name, opening, array is not None
        self.info: dict[str, Any] = json.loads(self._native.info)
        """What `brickyard info --json` prints."""

    @property
    def kind(self) -> str:
        """One of "volume", "image" and "mesh"."""
        return str(self.info["kind"])

    def _of_pixels(self, key: str) -> Any:
        if key not in self.info:
            raise AttributeError(f"a mesh has no {key}")
        return self.info[key]

    @property
    def shape(self) -> dict[str, int]:
        """The length of each of t, c, z, y and x."""
        return dict(self._of_pixels("shape"))

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the stored values."""
        return np.dtype(str(self._of_pixels("dtype")))

    @property
    def spacing(self) -> dict[str, float]:
        """The distance between voxels along z, y and x."""
        return dict(self._of_pixels("spacing"))

    @property
    def unit(self) -> str | None:
        """The unit of length, as OME-Zarr spells it."""
        return self.info.get("unit")

    @property
    def levels(self) -> int:
        """The number of stored resolutions."""
        return int(self._of_pixels("levels"))

    def statistics(self, *, progress: Progress = None, **options: Unpack[Reading]) -> dict[str, float] | None:
        """Reads all of it for the `min`, `max` and `mean` of its finite values, if it has any."""
        check(options, Reading)
        with Meter("reading", progress) as meter:
            found = self._native.statistics(machine_json(options), meter)
        return None if found is None else dict(zip(("min", "max", "mean"), found, strict=True))

    def __repr__(self) -> str:
        facts = ", ".join(f"{key}={value!r}" for key, value in self.info.items())
        return f"<brickyard.Source {self._native.name!r}: {facts}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self._given, self._options)


def _reopen(source: Any, options: Opening) -> Source:
    return Source(source, **options)


def require_path(name: str) -> None:
    """Gives a missing file the exception that Python has for it."""
    if os.path.isabs(name) and not os.path.exists(name):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name) from None


def open(source: Any, **options: Unpack[Converting]) -> Source | Any:
    """Opens a source, reading only its metadata. It gives a `World` for a world, and otherwise a `Source`.

    Args:
        source: A path, a URL, a demo such as "demo:coral", an array of NumPy, Zarr, Dask, xarray, h5py or the like,
            or a list of such arrays as a pyramid, finest first. An array's axes are the last of t, c, z, y, x.
        **options: `axes`, `spacing`, `unit`, `flip`, `image`, `raw`, `endpoint`, `anonymous` and `instance_role`.
            A world takes only `ram`.

    Raises:
        OSError: If a file is missing, damaged or not supported.
        ValueError: If an array is not supported, or the options do not fit it.
    """
    check(options, Converting)
    opening = only(options, Opening)
    is_world = isinstance(source, World) or (is_named(source) and _native.is_world(located(source)))
    if is_world and opening:
        raise TypeError(f"a world takes no {next(iter(opening))}=")
    if isinstance(source, World) or (isinstance(source, Source) and not opening):
        return source
    if isinstance(source, Source):
        return Source(source._given, **only({**source._options, **opening}, Opening))
    if is_world:
        require_path(located(source))
        return World._wrap(_native.World.open(located(source), machine_json(options)), located(source))
    return Source(source, **opening)


def open_with(source: Any, options: Mapping[str, Any]) -> Source | World:
    """As `open`, with those of the options that it takes."""
    opened: Source | World = open(source, **only(options, Converting))
    return opened
