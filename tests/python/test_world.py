"""Worlds, against a dense array."""

import numpy as np
import pytest
from samples import SIZE, assert_alike, blobs

import brickyard

FROM_ABOVE = {"camera": {"eye": [32, 100, 24], "target": [32, 0, 24], "up": [0, 0, -1], "height": 48}}


def test_random_edits_agree_with_numpy():
    random, shape = np.random.default_rng(4), (37, 21, 300)
    world, dense = brickyard.World(shape, origin=(-5, 3, -70)), np.zeros(shape, np.uint8)

    def index(length):
        ends = random.integers(-length, length + 5, 2)
        return [int(random.integers(-length, length)), slice(*ends), slice(ends[0], None), slice(None)][
            random.integers(4)
        ]

    for step in range(200):
        key = tuple(map(index, shape))
        if step % 5 == 0:
            key = tuple(random.integers(-length, length, (4, 9)) for length in shape)
        elif step % 7 == 0:
            key = [(..., key[2]), key[0], (key[0], ..., key[2])][step % 3]
        own = dense[key].shape
        values = random.integers(0, 256, [own, (), own[-1:]][random.integers(3)])
        world[key] = dense[key] = values
        assert np.array_equal(world[key], dense[key])
    world[dense > 200] = 0
    dense[dense > 200] = 0
    assert np.array_equal(world, dense)
    assert world.solid_voxels == np.count_nonzero(dense) > 0


def test_a_renderer_shows_edits_where_they_were_made():
    world = brickyard.World((48, 16, 64))
    world.palette = [(0, 0, 0), (255, 0, 0), (0, 0, 255)]
    world[:, 0, :] = 1
    renderer, expected = brickyard.Renderer(world, FROM_ABOVE, SIZE, lighting="none"), np.zeros((48, 64, 3), np.uint8)
    expected[...] = (255, 0, 0)
    assert_alike(renderer.render(), expected)
    world.checkpoint()
    world[5:9, 1, 40:60] = 2
    edited = expected.copy()
    edited[5:9, 40:60] = (0, 0, 255)
    assert_alike(renderer.render(), edited)
    assert renderer.pick(41, 6)["voxel"] == [41, 1, 6]
    assert_alike(renderer.render(clip=((0, 0, 0), (64, 1, 48))), expected)
    assert_alike(brickyard.render(world, FROM_ABOVE, SIZE, lighting="none"), edited)
    assert world.undo() and not world.undo()
    assert_alike(renderer.render(), expected)
    assert world.redo()
    assert_alike(renderer.render(), edited)


def test_brushes_and_rays_take_positions():
    world = brickyard.World((32, 32, 64))
    world.brush((40, 16, 10), 6, 9)
    z, y, x = np.indices(world.shape) + 0.5
    ball = (x - 40) ** 2 + (y - 16) ** 2 + (z - 10) ** 2 <= 36
    assert np.array_equal(world, ball * 9)
    world.brush((0, 16, 10), 30, 4, to=(64, 16, 10), mode="paint")
    assert np.array_equal(world, ball * 4)
    hit = world.raycast((-9, 16.5, 10.5), (2, 0, 0))
    assert (hit["voxel"], hit["value"], hit["normal"]) == ([34, 16, 10], 4, [-1, 0, 0])
    assert world.raycast((0, 30, 0), (0, 1, 0)) is None


@pytest.mark.parametrize("name", ["world.bricks", "world.vox"])
def test_a_saved_world_opens_as_it_was(name):
    world = brickyard.World.from_array(blobs((40, 48, 64)) // 30, origin=(8, -16, 0))
    world.set_material(2, (10, 200, 30), emission=2)
    world.save(name)
    opened = brickyard.open(name)
    places = [np.argwhere(each[...]) + each.origin[::-1] for each in (world, opened)]
    assert np.array_equal(*places) and opened.palette[2].tolist() == [10, 200, 30]
    assert_alike(brickyard.render(name, size=SIZE), brickyard.render(world, size=SIZE))
    with pytest.raises(FileExistsError):
        brickyard.convert(world, name)
    assert brickyard.open(brickyard.convert(name, "copy.bricks")).solid_voxels == world.solid_voxels


def test_a_vast_world_costs_only_its_voxels():
    world = brickyard.World((12800, 2048, 12800), ram="64MiB")
    world[-1, -1, -1] = 3
    assert (world[-2:, -1, -1].tolist(), world.solid_voxels) == ([0, 3], 1)


@pytest.mark.parametrize(
    ("key", "values", "kind"),
    [
        (..., 256, ValueError),
        (..., np.arange(-1, 7), ValueError),
        (..., 1.5, TypeError),
        (..., np.ones(5, int), ValueError),
        ((8, 0, 0), 1, IndexError),
        (np.s_[::2], 1, IndexError),
        ((0, 0, 0, 0), 1, IndexError),
        (([0, 1], [0, 1], [0, 8]), 1, IndexError),
        ([0, 1], 1, IndexError),
    ],
)
def test_a_bad_edit_changes_nothing(key, values, kind):
    world = brickyard.World.from_array(np.full((8, 8, 8), 7))
    with pytest.raises(kind):
        world[key] = values
    assert (world[...] == 7).all()


@pytest.mark.parametrize("shape", [(8, 8), (0, 8, 8), (8, 8, 40000)])
def test_a_bad_shape_is_refused(shape):
    with pytest.raises(ValueError):
        brickyard.World(shape)
