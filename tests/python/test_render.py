"""Pictures, their keywords, and the renderer that outlives one."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from PIL import Image
from samples import SIZE, assert_alike, blobs, command

import brickyard
from brickyard._keywords import Drawing


class Counted:
    def __init__(self, values):
        self.values, self.shape, self.dtype, self.chunks, self.reads = values, values.shape, values.dtype, (32,) * 3, 0

    def __getitem__(self, box):
        self.reads += 1
        return self.values[box]


def test_a_projection_is_numpys_maximum():
    values = blobs((40, 48, 64))
    camera = {"eye": [31.5, 23.5, -100], "target": [31.5, 23.5, 0], "up": [0, -1, 0], "height": 48}
    scene = {"camera": camera, "mode": "mip", "level": 0, "channels": [{"window": np.array([0, 255])}]}
    picture = brickyard.render(values, scene, size=SIZE)
    assert (picture.dtype, picture.shape) == (np.uint8, (48, 64, 3))
    assert_alike(picture[..., 1], values.max(axis=0), 1)


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, ""),
        (
            {"mode": "mip", "window": [(0, 90), (10, 120)], "color": ["magenta", (0, 1, 0)], "gamma": 0.5},
            "--mode mip --window 0,90 --window 10,120 --color magenta --color green --gamma 0.5",
        ),
        (
            {"channels": 1, "slice": ("y", 9), "colormap": "magma", "scale_bar": 10, "color_bar": True},
            "--channels 1 --slice y=9 --colormap magma --scale-bar=10 --color-bar",
        ),
        (
            {"cut": "x>30", "clip": ((0, 0, 0), (60, 30, 70)), "side": "top", "azimuth": 20, "spacing": (2, 1, 1)},
            "--cut x>30 --clip 0,0,0,60,30,70 --from top --azimuth 20 --spacing 1,1,2",
        ),
        ({"flip": "x", "color": (1, 0, 0), "background": "white"}, "--flip x --color red --background white"),
    ],
)
def test_keywords_mean_what_the_commands_options_do(keywords, options):
    values = np.stack([blobs(), blobs()[::-1, ::-1]])
    tifffile.imwrite("two.tif", values, metadata={"axes": "CZYX"})
    assert command("render", "two.tif", "-o", "two.png", "--size", "160x120", *options.split()).returncode == 0
    expected = np.asarray(Image.open("two.png"))
    assert_alike(brickyard.render("two.tif", size=(160, 120), **keywords), expected)
    assert_alike(brickyard.render(values, size=(160, 120), **keywords), expected, 1)


def test_every_option_of_the_command_has_a_keyword():
    options = {
        name.replace("-", "_") for name in re.findall(r"^ +--([\w-]+)", command("render", "-h").stdout, re.MULTILINE)
    }
    renamed = {"from": "side", "overlay": "overlays", "cache_dir": "cache", "no_cache": "cache", "cache_size": "cache"}
    renamed |= dict.fromkeys(["shape", "dtype", "byte_order", "offset"], "raw")
    keywords = {renamed.get(name, name) for name in options - {"scene", "size", "depth", "save_scene"}}
    assert keywords == Drawing.__optional_keys__


def test_alpha_and_depth_come_when_asked_for():
    cube = np.pad(np.full((16, 16, 16), 10, np.uint8), 2)
    scene = {"camera": {"eye": [9.5, 9.5, -60.5], "target": [9.5, 9.5, 0]}}
    picture = brickyard.render(cube, scene, (63, 47), iso=5, background="transparent", depth=True)
    assert (picture[0, 0, 3], picture[23, 31, 3]) == (0, 255)
    assert (picture.depth[0, 0], picture.depth[23, 31]) == (np.inf, pytest.approx(62, abs=0.1))
    assert brickyard.render(cube, size=SIZE).depth is None


def test_a_picture_carries_the_scene_that_makes_it_again():
    values = blobs()
    picture = brickyard.render(values, size=SIZE, azimuth=40, colormap="viridis", spacing=(2, 1, 1))
    picture.save("figure.png")
    assert np.array_equal(Image.open("figure.png"), picture)
    assert_alike(brickyard.render(values, "figure.png"), picture)
    assert_alike(brickyard.render(values, json.loads(json.dumps(picture.scene))), picture)


def test_a_picture_is_an_ordinary_array():
    picture = brickyard.render(blobs(), size=SIZE)
    assert type(picture.max()) is np.uint8 and type(picture / 255) is np.ndarray
    assert picture[10:, ::-1]._repr_png_().startswith(b"\x89PNG") and picture[0]._repr_png_() is None
    picture[0, 0] = 7
    assert picture[0, 0].tolist() == [7, 7, 7]


def test_a_picture_never_replaces_its_input():
    Image.fromarray(blobs(dtype=np.uint8)[12]).save("photo.png")
    with pytest.raises(OSError, match="it is the input"):
        brickyard.render("photo.png", size=SIZE).save("photo.png")
    assert Image.open("photo.png").size == (70, 50)


def test_labels_and_overlays_can_be_arrays():
    values = blobs()
    labels, overlay = (values > 60).astype(np.uint64) * (2**60 + 1), values[:, ::-1]
    options = {"size": SIZE, "slice": ("z", 12), "spacing": (2, 1, 1), "window": (0, 255)}
    overlays = [brickyard.open(overlay, spacing=(2, 1, 1))]
    renderer = brickyard.Renderer(values, labels=labels, overlays=overlays, **options)
    picked = renderer.pick(23, 20)
    x, y, z = picked["channels"][0]["voxel"]
    assert [channel["value"] for channel in picked["channels"]] == [values[z, y, x], overlay[z, y, x]]
    assert picked["label"] == 2**60 + 1
    assert renderer.pick(23, 20, hide_labels=2**60 + 1)["label"] is None


def test_a_renderer_reads_nothing_twice_and_draws_what_render_does():
    array = Counted(blobs())
    with brickyard.Renderer(array, size=SIZE, color="red") as renderer:
        renderer.render()
        reads = array.reads
        for look in [{"azimuth": 70}, {"window": (30, 90), "color": "cyan"}, {"mode": "mip"}, {}]:
            assert_alike(renderer.render(**look), brickyard.render(array.values, size=SIZE, **{"color": "red"} | look))
        with pytest.raises(ValueError):
            renderer.render(time=3)
        assert renderer.render(size=(20, 10)).shape == (10, 20, 3)
        assert array.reads == reads > 0
    renderer.render()
    assert array.reads == 2 * reads


def test_threads_can_share_a_renderer():
    renderer = brickyard.Renderer(blobs(), size=SIZE)
    turn = lambda azimuth: renderer.render(azimuth=azimuth)
    with ThreadPoolExecutor(4) as pool:
        for azimuth, picture in zip(range(0, 360, 45), pool.map(turn, range(0, 360, 45)), strict=True):
            assert_alike(picture, turn(azimuth))


def test_a_budget_does_not_change_the_picture():
    ample = brickyard.render("demo:coral:256", size=SIZE, level=0)
    assert_alike(brickyard.render("demo:coral:256", size=SIZE, level=0, gpu_memory="4MiB", ram=32 << 20), ample, 1)


def test_a_mesh_is_drawn():
    source = brickyard.open("demo:terrain:512")
    assert source.kind == "mesh" and source.info["triangles"] > 0
    assert brickyard.render(source, size=SIZE).reshape(-1, 3).std(axis=0).min() > 10


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ({"scene": {"camra": {}}}, ValueError, "unknown field `camra`"),
        ({"scene": 5}, TypeError, "scene"),
        ({"scene": "absent.json"}, FileNotFoundError, "absent.json"),
        ({"mode": "xray"}, ValueError, "mode: unknown variant `xray`"),
        ({"color": "blurple"}, ValueError, "color: .*blurple"),
        ({"window": [(0, 1), (0, 2)]}, ValueError, "^window is given 2 times"),
        ({"window": (0, np.nan)}, ValueError, "float"),
        ({"size": (0, 10)}, ValueError, "1 to 32768"),
        ({"size": (10**6, 10**6)}, ValueError, "1 to 32768"),
        ({"colour": "red"}, TypeError, "colour"),
        ({"overlays": np.zeros((9, 9, 9))}, TypeError, "a list"),
        ({"ram": "lots"}, ValueError, "ram: expected bytes"),
        ({"ram": 1000}, MemoryError, "needs at least"),
        ({"adapter": "abacus"}, RuntimeError, "no adapter matches"),
    ],
)
def test_bad_arguments_say_what_is_wrong(arguments, kind, message):
    with pytest.raises(kind, match=message):
        brickyard.render(blobs(), **{"size": SIZE} | arguments)
