"""Converting to OME-Zarr."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Unpack

from . import _cluster, _native
from ._keywords import Converting, Reading, StrPath, check, only, to_json
from ._progress import Meter, Progress
from ._source import Source, open_with
from ._world import World


def local_path(output: StrPath) -> Path:
    if isinstance(output, str) and "://" in output:
        raise ValueError("the output must be a path, not a URL")
    return Path(output).expanduser().absolute()


def convert(
    source: Any,
    output: StrPath,
    *,
    reduction: Literal["mean", "max", "mode"] | None = None,
    max_levels: bool = True,
    overwrite: bool = False,
    client: Any = None,
    part: tuple[int, int] | None = None,
    finish: bool = False,
    progress: Progress = None,
    **options: Unpack[Converting],
) -> Path:
    """Writes a source as sharded OME-Zarr with coarser levels, without loss, and gives the output's path.

    The output appears only when it is whole. For a file, the same call resumes a run that was stopped. A world is
    written as a `.bricks` or `.vox` file instead.

    Args:
        source: What `open` takes or gives.
        output: The store to write.
        reduction: How levels are made. The default is "mode" for 64-bit integers, and otherwise "mean".
        max_levels: Whether to add the levels that keep thin structures bright in a maximum projection.
        overwrite: Whether to replace a Zarr store at the output's path, once the new one is whole.
        client: A `dask.distributed.Client` whose workers do the work. They must share the output's folder.
        part: `(i, n)` does only part i of n, counted from 1.
        finish: Comes after all the parts, and puts the output in place.
        progress: Whether to show a bar, or a function to tell the fraction done.
        **options: Those of `open`, `ram` and `threads`. On a cluster the last two are for each task.

    Raises:
        FileExistsError: If the output exists and may not be replaced.
        OSError: If a file cannot be read or written. What an array raises is raised as it is.
    """
    check(options, Converting)
    path = local_path(output)
    choices = {"reduction": reduction, "max_levels": max_levels, "overwrite": overwrite, "part": part, "finish": finish}
    if client is not None and (part is not None or finish):
        raise ValueError("with client=, the cluster runs all the parts and finishes them")
    with Meter("converting", progress) as meter:
        if client is None:
            is_oblique = _convert(source, options, path, choices, meter)
        else:
            with _cluster.tasks(client, source, options) as tasks:
                count = min(tasks.one(_count_jobs, choices), tasks.most)
                parts = [(path, choices | {"part": (number + 1, count)}) for number in range(count)]
                tasks.each(_convert, parts, lambda done: meter(done * count / (count + 1)))
                is_oblique = tasks.one(_convert, path, choices | {"finish": True})
    if is_oblique:
        warnings.warn(
            "OME-Zarr 0.5 cannot state a rotation or shear, so only brickyard will apply this one", stacklevel=2
        )
    return path


def _count_jobs(source: Any, options: Mapping[str, Any], choices: dict[str, Any]) -> int:
    opened = open_with(source, options)
    if not isinstance(opened, Source):
        raise TypeError("a world is converted in one process")
    return _native.count_jobs(opened._native, to_json(choices))


def _convert(
    source: Any, options: Mapping[str, Any], path: Path, choices: dict[str, Any], meter: Meter | None = None
) -> bool:
    """Gives whether the source is oblique."""
    opened = open_with(source, options)
    if isinstance(opened, Source):
        return _native.convert(opened._native, path, to_json(choices | only(options, Reading)), meter)
    _save(opened, path, choices)
    return False


def _save(world: World, path: Path, choices: dict[str, Any]) -> None:
    if choices["part"] or choices["finish"]:
        raise TypeError("a world is converted in one process")
    if path.exists() and not choices["overwrite"]:
        raise FileExistsError(f"{path}: it exists already; overwrite=True replaces it")
    world.save(path)
