"""Runs tasks on a `dask.distributed` cluster, whose scheduler runs again whatever a lost worker was doing."""

import contextlib
import functools
import mmap
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from . import _arrays, _native
from ._source import Source, is_named, located
from ._world import World

_TASKS_PER_THREAD = 8
"""Enough that a slow or lost task holds up little."""
_LEAST_TASKS = 32
"""For a cluster that has yet to grow."""


class _Reopened:
    """Is unpickled as what a function gives."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = (function, arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


def _h5py_dataset(path: str, name: str) -> Any:
    import h5py

    return h5py.File(path, "r")[name]


def _portable(source: Any) -> Any:
    """What is in a file travels as its name."""
    import distributed

    h5py = sys.modules.get("h5py")
    if isinstance(source, World):
        raise TypeError("a World cannot be sent to a cluster; save it, and give the path")
    if is_named(source):
        return located(source)
    if isinstance(source, Source):
        return _Reopened(functools.partial(Source, **source._options), _portable(source._given))
    if isinstance(source, list | tuple):
        return [_portable(level) for level in source]
    if h5py is not None and isinstance(source, h5py.Dataset):
        return _Reopened(_h5py_dataset, os.path.abspath(source.file.filename), source.name)
    if isinstance(source, np.memmap) and isinstance(source.base, mmap.mmap) and source.filename and source.mode != "c":
        source.flush()
        order = "C" if source.flags.c_contiguous else "F"
        return _Reopened(np.memmap, source.filename, source.dtype, "r", source.offset, source.shape, order)
    if distributed.futures_of(source):
        raise ValueError("a persisted Dask array cannot be read inside tasks; give the array from before persist()")
    return source


class _Parcel:
    """A source and its options, which Dask carries without looking inside."""

    def __init__(self, source: Any, options: Mapping[str, Any]) -> None:
        import cloudpickle

        options, labels = dict(options), options.get("labels")
        if not isinstance(labels, str | bool | None) or (isinstance(labels, str) and os.path.exists(labels)):
            options["labels"] = _portable(labels)
        if isinstance(options.get("overlays"), list | tuple):
            options["overlays"] = _portable(options["overlays"])
        self.pickled = cloudpickle.dumps((_portable(source), options))


def _carry(parcel: _Parcel) -> _Parcel:
    return parcel


def _task(function: Callable[..., Any], parcel: _Parcel, *arguments: Any) -> Any:
    """Runs a function of a source and its options, with one task's share of the worker."""
    import cloudpickle
    import distributed

    worker = distributed.get_worker()
    ram = min(_native.default_ram(), (worker.memory_manager.memory_limit or sys.maxsize) // 2) // worker.state.nthreads
    # A task that waited for other tasks could hold up the whole cluster.
    with _arrays.computing_in_place():
        source, options = cloudpickle.loads(parcel.pickled)
        given = {key: value for key, value in options.items() if value is not None}
        return function(source, {"ram": ram, "threads": 1} | given, *arguments)


class Tasks:
    """Calls of functions that each take one source and its options first."""

    def __init__(self, client: Any, parcel: Any) -> None:
        self._client, self._parcel = client, parcel
        self.most = max(_LEAST_TASKS, _TASKS_PER_THREAD * sum(client.nthreads().values()))
        """How many are worth having."""

    def one(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.each(function, [arguments], lambda done: None)[0]

    def each(
        self, function: Callable[..., Any], calls: Sequence[Sequence[Any]], report: Callable[[float], object]
    ) -> list[Any]:
        """Gives their results in the order in which they end. If one fails, the others are cancelled."""
        import distributed

        futures = [self._client.submit(_task, function, self._parcel, *call, pure=False) for call in calls]
        results: list[Any] = []
        try:
            for future in distributed.as_completed(futures, loop=self._client.loop):
                results.append(future.result())
                # A result that is still wanted would be computed again if its worker were lost.
                future.release()
                report(len(results) / len(futures))
        except BaseException:
            self._client.cancel(futures)
            raise
        return results


@contextlib.contextmanager
def tasks(client: Any, source: Any, options: Mapping[str, Any]) -> Iterator[Tasks]:
    # Unlike scattered data, the result of a task can be made again when its worker is lost.
    parcel = client.submit(_carry, _Parcel(source, options), pure=False)
    try:
        yield Tasks(client, parcel)
    finally:
        parcel.release()
