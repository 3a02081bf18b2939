"""Data and checks that the tests share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import zarr

import brickyard

ROOT = Path(__file__).parents[2]
SIZE = (64, 48)
# For a cluster that nothing else can reach.
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


def blobs(shape=(40, 50, 70), dtype=np.uint16):
    """Two soft balls from 0 to 120, placed so that no flip or swap of axes leaves them as they are."""
    z, y, x = np.meshgrid(*(np.linspace(0, 1, length) for length in shape), indexing="ij")
    large = np.exp(-((z - 0.3) ** 2 + (y - 0.4) ** 2 + (x - 0.3) ** 2) / 0.04)
    small = np.exp(-((z - 0.7) ** 2 + (y - 0.8) ** 2 + (x - 0.75) ** 2) / 0.01)
    return np.rint(120 * np.maximum(large, small)).astype(dtype)


def plane(source, z, shape, high=255, **options):
    """The grey levels of one slice, a pixel for each voxel."""
    height, width = shape
    scene = {"camera": {"target": [(width - 1) / 2, (height - 1) / 2, z], "height": height}}
    picture = brickyard.render(source, scene, (width, height), slice=("z", z), window=(0, high), level=0, **options)
    return np.asarray(picture[..., 0])


def stored(source, name="stored.ome.zarr", **options):
    """The values that the engine reads from a source."""
    return zarr.open(brickyard.convert(source, name, overwrite=True, **options), mode="r")["0"][...]


def assert_alike(one, other, levels=0):
    assert one.shape == other.shape
    assert np.ptp(one) > 50, "the picture is blank"
    assert np.abs(np.subtract(one, other, dtype=int)).max() <= levels


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "brickyard", *arguments], capture_output=True, text=True, check=False)


def python(script):
    """Runs it in an interpreter of its own, and gives what it prints."""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
