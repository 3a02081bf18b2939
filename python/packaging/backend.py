"""Builds the package with maturin, once the web viewer is in its place."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import maturin
from maturin import (  # noqa: F401
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

PACKAGED = Path("python/brickyard/web")
BUILT = Path("target/web/bundle")


def place_viewer() -> None:
    """Takes the bundle that BRICKYARD_WEB_DIR names, or the one that is built, or builds it."""
    named = os.environ.get("BRICKYARD_WEB_DIR")
    # A source distribution comes with it.
    if not named and Path("PKG-INFO").exists():
        return
    shutil.rmtree(PACKAGED, ignore_errors=True)
    try:
        if not named and not BUILT.is_dir():
            subprocess.run(["bash", "scripts/web"], stdin=subprocess.DEVNULL, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        # Everything else works without it, and `view` says what is missing.
        print(f"warning: the package will have no web viewer: {error}", file=sys.stderr)
    else:
        shutil.copytree(named or BUILT, PACKAGED)


def build_wheel(*arguments: Any, **keywords: Any) -> str:
    place_viewer()
    return str(maturin.build_wheel(*arguments, **keywords))


def build_editable(*arguments: Any, **keywords: Any) -> str:
    place_viewer()
    return str(maturin.build_editable(*arguments, **keywords))


def build_sdist(*arguments: Any, **keywords: Any) -> str:
    place_viewer()
    return str(maturin.build_sdist(*arguments, **keywords))
