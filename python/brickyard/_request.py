"""From a call's arguments to the sources and the scene that the engine takes."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._keywords import StrPath, spelled_out, to_json
from ._source import Source, is_named, open_with
from ._world import World

Scene: TypeAlias = Mapping[str, Any] | StrPath | None
"""A scene as a dict, or the path of a scene file or of a PNG that carries one."""
Size: TypeAlias = tuple[int, int] | None
"""Width and height."""


class Subject:
    """A source with its labels and overlays, all opened."""

    def __init__(self, source: Any, scene: Scene, options: Mapping[str, Any]) -> None:
        # A file may not open at all without what its scene says about it.
        self.scene = read_scene(scene, os.fsdecode(source) if is_named(source) else "")
        needed = {key: value for key, value in (self.scene.get("open") or {}).items() if key in ("raw", "image")}
        opened = open_with(source, needed | dict(options) if is_named(source) else options)
        self.world = opened if isinstance(opened, World) else None
        self.name = opened._input
        self.sources: list[_native.Source] = [opened._native] if isinstance(opened, Source) else []
        self.is_on_disk = is_named(source) or (isinstance(opened, Source) and not opened._is_array)
        self._opening = opened._opening if isinstance(opened, Source) else {}

        overlays = options.get("overlays")
        if not isinstance(overlays, list | tuple | None):
            raise TypeError("overlays: expected a list of sources")
        self._volumes = [self._add(each, f"<overlay {number}>") for number, each in enumerate(overlays or (), 1)]
        labels = options.get("labels")
        # The engine tells a file from the name of labels in the store.
        self._named_labels = {"labels": labels} if isinstance(labels, str | bool) else {}
        self._labels = {} if labels is None or self._named_labels else self._add(labels, "<labels>")

    def _add(self, source: Any, name: str) -> dict[str, Any]:
        """Gives the keys with which a scene names it."""
        opened = open_with(source, {})
        if isinstance(opened, World):
            raise TypeError("a world cannot be labels or an overlay")
        self.sources.append(opened._native.named(name) if opened._is_array else opened._native)
        self.is_on_disk &= not opened._is_array
        own = {"input": name if opened._is_array else opened._input}
        return own | ({"open": opened._opening} if opened._opening else {})

    def request(self, scene: Scene, size: Size, look: Mapping[str, Any]) -> tuple[str, str]:
        """The scene, laid over the subject's own key by key, and the keywords that go over both."""
        merged = self.scene | read_scene(scene, self.name)
        if size is not None:
            merged["size"] = size
        if self._opening:
            merged["open"] = {**(merged.get("open") or {}), **self._opening}
        if self._labels:
            merged["labels"] = {**(merged.get("labels") or {}), "name": None, **self._labels}
        if self._volumes:
            listed = list(merged.get("volumes") or ())
            listed += [{}] * (len(self._volumes) - len(listed))
            merged["volumes"] = [{**own, **given} for own, given in zip(listed, self._volumes, strict=False)]
            merged["volumes"] += listed[len(self._volumes) :]
        return to_json(merged), to_json(spelled_out(look) | self._named_labels)


def read_scene(scene: Scene, input: str) -> dict[str, Any]:
    if isinstance(scene, str | os.PathLike):
        path = Path(scene).expanduser().absolute()
        return dict(json.loads(_native.read_scene(path.read_bytes(), path, input)))
    if not isinstance(scene, Mapping | None):
        raise TypeError(f"scene: expected a dict or a path, not {type(scene).__name__}")
    return dict(scene or {})
