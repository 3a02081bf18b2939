"""The device and the budgets."""

import functools
import logging
import os
from collections.abc import Mapping
from typing import Any

from . import _native
from ._keywords import Machine, only, to_json


def quiet_drivers() -> None:
    """Mesa's layer for ordering adapters complains on stderr where there is no desktop."""
    if "XDG_RUNTIME_DIR" not in os.environ:
        os.environ.setdefault("NODEVICE_SELECT", "1")


@functools.cache
def gpu(adapter: str | None) -> _native.Gpu:
    """A process opens each device once."""
    quiet_drivers()
    opened = _native.Gpu(adapter)
    if adapter is None and opened.is_software:
        logging.getLogger("brickyard").warning("No GPU was found, so %s draws on the CPU, slowly.", opened.name)
    return opened


def machine_json(options: Mapping[str, Any]) -> str:
    machine = only(options, Machine)
    cache = machine.pop("cache", True)
    return to_json(machine | ({"no_cache": not cache} if isinstance(cache, bool) else {"cache_dir": cache}))
