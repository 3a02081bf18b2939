"""Progress bars, in a terminal or a notebook."""

import sys
import time
import warnings
from collections.abc import Callable
from types import TracebackType
from typing import Any, Self, TypeAlias

Progress: TypeAlias = bool | Callable[[float], object] | None
"""Whether to show a bar, or a function to tell the fraction done. By default, slow work shows one to a person."""

_PATIENCE = 0.5


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class Meter:
    """Is told the fraction done, on the caller's thread."""

    def __init__(self, task: str, progress: Progress) -> None:
        self._task, self._progress = task, progress
        self._start = time.monotonic()
        self._bar: Any = None

    def __call__(self, done: float) -> None:
        if callable(self._progress):
            self._progress(done)
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif self._progress or (self._progress is None and self._is_awaited()):
            with warnings.catch_warnings():
                # Without ipywidgets, tqdm says so and shows text, which a notebook can do too.
                warnings.simplefilter("ignore")
                from tqdm.auto import tqdm
            layout = "{l_bar}{bar}| {elapsed}<{remaining}"
            self._bar = tqdm(desc=self._task, total=1, initial=done, bar_format=layout, leave=False, miniters=0)

    def _is_awaited(self) -> bool:
        is_watched = in_notebook() or (sys.stderr is not None and sys.stderr.isatty())
        return is_watched and time.monotonic() - self._start > _PATIENCE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._bar is not None:
            self._bar.close()
        if error is None and callable(self._progress):
            self._progress(1.0)
