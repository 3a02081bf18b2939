"""Conversions and films in one process."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
import zarr
from PIL import Image
from samples import SIZE, assert_alike, blobs, stored

import brickyard


def test_a_conversion_keeps_values_spacing_and_unit():
    values = np.stack([blobs((40, 50, 150)), blobs((40, 50, 150)) + 1])
    output = brickyard.convert(values, Path("out.ome.zarr"), axes="tzyx", spacing=(2, 1, 1), unit="um", reduction="max")
    source, store = brickyard.open(output), zarr.open(output, mode="r")
    assert (source.shape["t"], source.spacing, source.unit) == (2, {"z": 2, "y": 1, "x": 1}, "micrometer")
    assert np.array_equal(store["0"], values)
    assert np.array_equal(store["1"], values.reshape(2, 40, 25, 2, 75, 2).max(axis=(3, 5)))


def test_an_output_is_replaced_only_when_asked_and_never_the_input():
    values = stored(blobs(), "out.ome.zarr")
    with pytest.raises(FileExistsError):
        brickyard.convert(values + 1, "out.ome.zarr")
    with pytest.raises(ValueError, match="apart from the input"):
        brickyard.convert("out.ome.zarr", "out.ome.zarr", overwrite=True)
    with pytest.raises(ValueError, match="not a URL"):
        brickyard.convert(values, "s3://bucket/out.ome.zarr")
    assert np.array_equal(zarr.open("out.ome.zarr", mode="r")["0"], values)


def test_parts_add_up_to_the_whole():
    values = blobs((10, 20, 1100))
    brickyard.convert(values, "out.ome.zarr", part=(2, 2))
    with pytest.raises(OSError, match="not finished: 1/2"):
        brickyard.convert(values, "out.ome.zarr", finish=True)
    brickyard.convert(values, "out.ome.zarr", part=(1, 2))
    assert np.array_equal(stored(values, "out.ome.zarr", finish=True), values)


def test_a_film_of_a_file_resumes():
    tifffile.imwrite("blobs.tif", blobs())
    shoot = lambda: sorted(brickyard.film("blobs.tif", "frames", size=SIZE, turntable=True, frames=4).glob("*.png"))
    frames = shoot()
    assert len({frame.read_bytes() for frame in frames}) == 4
    assert_alike(np.asarray(Image.open(frames[2])), brickyard.render("blobs.tif", frames[2]))
    kept, lost = frames[0].stat().st_ino, frames[1].read_bytes()
    frames[1].unlink()
    assert shoot() == frames and (frames[0].stat().st_ino, frames[1].read_bytes()) == (kept, lost)


def test_frames_of_one_array_never_pass_for_anothers():
    scene = {"camera": {"eye": [35, 25, -150], "target": [35, 25, 20]}}
    options = {"turntable": 90, "frames": 2, "window": (0, 120), "density": 0.2}
    first = (brickyard.film(blobs(), "frames", scene, SIZE, **options) / "frame_000000.png").read_bytes()
    with pytest.raises(FileExistsError, match="overwrite=True"):
        brickyard.film(blobs()[::-1], "frames", scene, SIZE, **options)
    assert Path("frames/frame_000000.png").read_bytes() == first
    brickyard.film(blobs()[::-1], "frames", scene, SIZE, overwrite=True, **options)
    assert Path("frames/frame_000000.png").read_bytes() != first


def test_a_time_series_becomes_an_mp4():
    series = np.stack([np.full((48, 64), value, np.uint8) for value in (40, 120, 200)])
    video = brickyard.film(series, "series.mp4", size=SIZE, axes="tyx", play=True, window=(0, 255))
    decode = ["ffmpeg", "-i", video, "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    frames = np.frombuffer(subprocess.run(decode, capture_output=True, check=True).stdout, np.uint8)
    assert_alike(frames.reshape(series.shape), series, 2)
