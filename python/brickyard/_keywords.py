"""The keyword arguments that several calls share, and how they reach the engine."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

StrPath: TypeAlias = str | os.PathLike[str]
Color: TypeAlias = str | Sequence[float]
"""A CSS name, `#rrggbb`, or three numbers from 0 to 1."""


class Opening(TypedDict, total=False):
    """What to say about a source. Each corrects what the source says of itself."""

    axes: str | Sequence[str] | None
    """One of t, c, z, y, x and s (a pixel's samples) for each axis, slowest first."""
    spacing: float | Sequence[float] | Mapping[str, float] | None
    """The distance between voxels: one number, one for each axis in space in the array's order, or by name."""
    unit: str | None
    """The name of the unit of length, such as "um"."""
    flip: str | None
    """The axes along which to mirror it, such as "z"."""
    image: str | int | None
    """The well, series or label image of a file that has several."""
    raw: Mapping[str, Any] | None
    """Reads a file as bare values, given their `shape`, `dtype`, and any `byte_order` and `offset`."""
    endpoint: str | None
    """The server for s3:// or gs://."""
    anonymous: bool
    """Sends a bucket no credentials."""
    instance_role: bool
    """Uses the cloud machine's own role where no credentials are configured."""


class Reading(TypedDict, total=False):
    """What reading may use."""

    ram: int | str | None
    """The most decoded data to hold, in bytes or as in "2GiB"."""
    threads: int | None


class Machine(Reading, total=False):
    """What drawing may use."""

    gpu_memory: int | str | None
    """The most data to hold on the GPU."""
    adapter: str | None
    """Part of the name of the GPU, or "software"."""
    cache: bool | StrPath
    """Whether, or in which folder, levels that were derived from a file are kept on disk."""


class Look(TypedDict, total=False):
    """The common choices of a scene, which are the options of `brickyard render`."""

    mode: Literal["dvr", "mip", "minip", "mean", "iso", "slice", "pages"] | None
    lighting: Literal["none", "shaded", "sun", "presentation"] | None
    samples: int | None
    background: Color | None
    """With "transparent", the picture has alpha."""
    time: int | None
    level: int | None
    slice: str | tuple[str, float] | None
    """An axis, or an axis and an index: "z" or ("z", 30)."""
    thickness: float | None
    cut: str | Sequence[str] | None
    """What is cut away, such as "z>20"."""
    clip: Sequence[Sequence[float]] | None
    """Two corners, (x, y, z), of the box that is kept."""

    side: Literal["left", "right", "front", "back", "top", "bottom"] | None
    azimuth: float | None
    elevation: float | None
    zoom: float | None
    center: Sequence[float] | None
    """The pixel (x, y) of an image to put in the middle."""
    orthographic: bool

    channels: int | Sequence[int] | None
    """Those to show. Each of the next six is one value for all of them, or a list of one for each."""
    window: Sequence[float] | Sequence[Sequence[float]] | None
    color: Color | Sequence[Color] | None
    colormap: str | Sequence[str] | None
    gamma: float | Sequence[float] | None
    density: float | Sequence[float] | None
    iso: float | Sequence[float] | None

    label_style: Literal["surface", "tint", "outline"] | None
    label_opacity: float | None
    show_labels: int | Sequence[int] | None
    hide_labels: int | Sequence[int] | None
    whole_labels: bool

    filter: Literal["nearest", "bilinear", "trilinear", "anisotropic"] | None
    page_size: int | None
    compress: bool

    scale_bar: bool | float | None
    color_bar: bool
    orientation: bool


class Others(TypedDict, total=False):
    """What is shown with a source."""

    labels: Any
    """A source of whole numbers, the name of labels in the source's store, or True for the first of those."""
    overlays: Sequence[Any] | None
    """Up to seven more volumes."""


class Showing(Opening, Others, Look, total=False):
    """All that says what is shown."""


class Drawing(Showing, Machine, total=False):
    """All that whatever draws takes."""


class Viewing(Showing, Reading, total=False):
    """All that the viewer's server takes."""

    cache: bool | StrPath


class Converting(Opening, Reading, total=False):
    """All that a conversion shares with other calls."""


_LISTS = ("cut", "channels", "colormap", "gamma", "density", "iso", "show_labels", "hide_labels")


def check(given: Mapping[str, Any], kind: Any) -> None:
    """Refuses what is not a key of a TypedDict, as Python would for named parameters."""
    for key in given.keys() - kind.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {key!r}")


def only(given: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    """The keys of a TypedDict that were given a value."""
    return {key: value for key, value in given.items() if key in kind.__optional_keys__ and value is not None}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range | set | frozenset):
        return list(value)
    raise TypeError(f"a value of type {type(value).__name__} cannot be part of a scene or an option")


to_json = json.JSONEncoder(default=_plain, allow_nan=False).encode


def _is_single(value: Any) -> bool:
    return isinstance(value, str) or not np.iterable(value)


def spelled_out(look: Mapping[str, Any]) -> dict[str, Any]:
    """A `Look` with a list wherever there can be several values."""
    look = only(look, Look)
    for key in _LISTS:
        if key in look and _is_single(look[key]):
            look[key] = [look[key]]
    for key in ("window", "color"):
        value = look.get(key, [])
        if _is_single(value) or any(_is_single(part) and not isinstance(part, str) for part in value):
            look[key] = [value]
    if not _is_single(look.get("slice")):
        look["slice"] = "=".join(map(str, look["slice"]))
    if "clip" in look:
        look["clip"] = np.ravel(look["clip"])
    return look
