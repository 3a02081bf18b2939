"""A device that is lost or runs out of memory, and an input that changes."""

import shutil

import pytest
from samples import SIZE, blobs, python

import brickyard

LOSES = """
from pathlib import Path
import numpy as np
import brickyard

world = brickyard.World.from_array(np.full((32, 4, 32), 7, np.uint8))
with brickyard.Renderer(world, size=(32, 24)) as renderer:
    unedited = renderer.render()
    world[5:20, :, 5:20] = 30
    edited = renderer.render()
    assert not np.array_equal(edited, unedited)
    for render in [renderer.render, renderer.render, lambda: brickyard.render(world, size=(32, 24))]:
        Path("lose").touch()
        assert np.array_equal(render(), edited) and not Path("lose").exists()
"""


def test_a_world_keeps_its_edits_through_a_refused_allocation_and_lost_devices(faulty_driver, monkeypatch):
    monkeypatch.setenv("FAULTY_LOSE_ON", "lose")
    monkeypatch.setenv("FAULTY_REFUSE", "9")
    assert python(LOSES).split() == 4 * ["fault"]


def test_a_store_that_has_vanished_is_not_drawn_as_empty():
    source = brickyard.open(brickyard.convert(blobs(), "a.ome.zarr"))
    shutil.rmtree("a.ome.zarr")
    with pytest.raises(OSError, match="has vanished"):
        brickyard.render(source, size=SIZE)
