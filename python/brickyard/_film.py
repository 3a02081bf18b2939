"""Films."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from . import _cluster, _native
from ._convert import local_path
from ._keywords import Drawing, Look, StrPath, check, to_json
from ._progress import Meter, Progress
from ._renderer import Renderer
from ._request import Scene, Size, read_scene
from ._source import is_named, located


@dataclass(frozen=True)
class _Plan:
    scene: dict[str, Any]
    output: Path
    overwrite: bool
    run: str
    """Nothing tells one array from another, so frames of what is in memory belong to one call."""
    is_settled: bool = False
    """Whether the scene has every choice made, the keywords' too."""


def film(
    source: Any,
    output: StrPath,
    scene: Scene = None,
    size: Size = None,
    *,
    turntable: bool | float = False,
    play: bool = False,
    frames: int | None = None,
    fps: float | None = None,
    overwrite: bool = False,
    client: Any = None,
    progress: Progress = None,
    **options: Unpack[Drawing],
) -> Path:
    """Writes a turntable, a time series or a scene's keyframes, and gives the output's path.

    Framing and contrast are chosen once. For a file, the same call draws only the frames that are missing.

    Args:
        source: What `open` takes or gives.
        output: An `.mp4` file, which needs ffmpeg, or a folder for PNG frames.
        scene: As for `render`. Keyframes are under its key "film".
        size: Width and height.
        turntable: Whether to go round the subject, or by how many degrees.
        play: Whether to run through the time points.
        frames: How many. The default suits the keyframes, the turntable or the time points.
        fps: Frames a second. The default is 30.
        overwrite: Whether to discard the frames of another film that are in the way.
        client: A `dask.distributed.Client` whose workers draw. They must share the output's folder.
        progress: Whether to show a bar, or a function to tell the fraction done.
        **options: As for `render`. On a cluster, budgets are for each task.
    """
    check(options, Drawing)
    whole = read_scene(scene, located(source) if is_named(source) else "")
    given = {"turntable": 360 if turntable is True else turntable or None, "play": play or None}
    given |= {"frames": frames, "fps": fps}
    whole["film"] = {**(whole.get("film") or {}), **{key: value for key, value in given.items() if value is not None}}
    if size is not None:
        whole["size"] = size
    plan = _Plan(whole, local_path(output), overwrite, uuid.uuid4().hex)

    with Meter("filming", progress) as meter:
        if client is None:
            renderer, reel = _claim(source, options, plan)
            renderer.shoot(reel, reel.missing, meter)
            reel.finish()
            return plan.output
        # Workers have folders of their own, so the scene's paths start from this one.
        plan = replace(plan, scene=json.loads(_native.read_scene(to_json(whole).encode(), Path.cwd() / "scene", "")))
        with _cluster.tasks(client, source, options) as tasks:
            settled, missing = tasks.one(_settle, plan)
            plan = replace(plan, scene=settled, overwrite=False, is_settled=True)
            # Neighbouring frames need much the same pages.
            runs = np.array_split(missing, max(1, min(len(missing), tasks.most)))
            tasks.each(_shoot, [(plan, run.tolist()) for run in runs], meter)
            tasks.one(_finish, plan)
    return plan.output


def _claim(source: Any, options: Mapping[str, Any], plan: _Plan) -> tuple[_native.Renderer, _native.Reel]:
    kept = {key: value for key, value in options.items() if not (plan.is_settled and key in Look.__optional_keys__)}
    renderer = Renderer(source, plan.scene, **kept)
    subject = renderer._subject
    native = renderer._new_native(subject.name if subject.is_on_disk else f"<run {plan.run}>")
    return native, native.reel(renderer._request(None, None, {}), plan.output, plan.overwrite)


def _settle(source: Any, options: Mapping[str, Any], plan: _Plan) -> tuple[dict[str, Any], list[int]]:
    _, reel = _claim(source, options, plan)
    return json.loads(reel.scene), reel.missing


def _shoot(source: Any, options: Mapping[str, Any], plan: _Plan, frames: list[int]) -> None:
    renderer, reel = _claim(source, options, plan)
    renderer.shoot(reel, sorted(set(frames).intersection(reel.missing)), None)


def _finish(source: Any, options: Mapping[str, Any], plan: _Plan) -> None:
    _claim(source, options, plan)[1].finish()
