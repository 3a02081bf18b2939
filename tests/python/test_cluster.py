"""Conversions and films on three worker processes, of which one is killed."""

import os
import signal
from pathlib import Path

import dask.array as da
import h5py
import numpy as np
import pytest
import tifffile
import zarr
from distributed import Client, LocalCluster
from samples import LOOPBACK, blobs

import brickyard


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with LocalCluster(n_workers=3, threads_per_worker=1, local_directory=folder, **LOOPBACK) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(3)
        yield client


class Killer:
    """Told of progress, it kills the busiest worker once some of the work is done."""

    def __init__(self, client):
        self.client, self.processes, self.killed = client, client.run(os.getpid), None

    def __call__(self, done):
        if self.killed is None and 0 < done < 1:
            tasks = self.client.processing()
            self.killed = self.processes[max(tasks, key=lambda worker: len(tasks[worker]))]
            os.kill(self.killed, signal.SIGKILL)


def assert_same_store(one, other, values):
    one, other = (zarr.open(path, mode="r") for path in (one, other))
    assert np.array_equal(one["0"], values)
    assert dict(one.attrs) == dict(other.attrs)
    assert sorted(one.array_keys()) == sorted(other.array_keys())
    for name in one.array_keys():
        assert np.array_equal(one[name], other[name])


def noise():
    """Twelve jobs, with levels that only the last step can make."""
    return np.random.default_rng(3).integers(0, 4000, (2, 24, 600, 1100), np.uint16)


def test_a_file_is_converted_as_by_one_process_though_a_worker_is_killed(client):
    values, killer = noise(), Killer(client)
    tifffile.imwrite("noise.tif", values, metadata={"axes": "CZYX"})
    spread = brickyard.convert("noise.tif", "spread.ome.zarr", client=client, progress=killer)
    assert killer.killed and killer.killed not in client.run(os.getpid).values()
    assert_same_store(spread, brickyard.convert("noise.tif", "alone.ome.zarr"), values)
    assert not list(Path().glob("*partial"))


def test_a_dask_array_is_converted_though_a_worker_dies_within_a_shard(client):
    values, last_words = noise(), Path("died").absolute()
    np.save("noise.npy", values)
    path, test = Path("noise.npy").absolute(), os.getpid()

    def load(block_info=None):
        place = block_info[None]
        if place["chunk-location"] == (1, 0, 1, 1) and os.getpid() != test and not last_words.exists():
            last_words.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return np.load(path, mmap_mode="r")[tuple(slice(*ends) for ends in place["array-location"])]

    chunks = da.core.normalize_chunks((1, 24, 256, 256), values.shape)
    array = da.map_blocks(load, chunks=chunks, meta=np.empty((0,) * 4, np.uint16))
    spread = brickyard.convert(array, "spread.ome.zarr", client=client, spacing=(2, 1, 1))
    assert last_words.exists()
    assert_same_store(spread, brickyard.convert(values, "alone.ome.zarr", spacing=(2, 1, 1)), values)


def test_a_film_has_every_frame_though_a_worker_is_killed(client):
    values, killer = blobs(), Killer(client)
    tifffile.imwrite("blobs.tif", values)
    options = {
        "size": (64, 48),
        "turntable": True,
        "frames": 36,
        "zoom": 1.2,
        "colormap": "magma",
        "spacing": (2, 1, 1),
    }
    spread = brickyard.film("blobs.tif", "spread", client=client, progress=killer, **options)
    assert killer.killed and killer.killed not in client.run(os.getpid).values()
    alone = brickyard.film("blobs.tif", "alone", **options)
    spread, alone = ([frame.read_bytes() for frame in sorted(folder.glob("*.png"))] for folder in (spread, alone))
    assert spread == alone and len(set(spread)) == 36


def test_a_film_of_arrays_becomes_an_mp4(client):
    values = blobs()
    options = {"size": (64, 48), "turntable": True, "frames": 3, "labels": (values > 90).astype(np.uint8)}
    tifffile.imwrite("other.tif", values[::-1])
    options["scene"] = {"volumes": [{"input": "other.tif"}]}
    spread = brickyard.film(values, "spread.mp4", client=client, **options)
    assert spread.read_bytes() == brickyard.film(values, "alone.mp4", **options).read_bytes()


def test_what_is_in_a_file_travels_as_its_name(client):
    values = blobs()
    np.save("values.npy", np.asfortranarray(values))
    with h5py.File("values.h5", "w") as file:
        file["values"] = values
    with h5py.File("values.h5") as file:
        for source in [brickyard.open(file["values"], unit="mm"), np.load("values.npy", mmap_mode="r")]:
            assert len(brickyard._cluster._Parcel(source, {}).pickled) < 2000
            output = brickyard.convert(source, "out.ome.zarr", client=client, overwrite=True)
            assert np.array_equal(zarr.open(output, mode="r")["0"], values)


def test_a_tasks_exception_reaches_the_caller(client):
    def fail(block):
        raise KeyError("no such tile")

    with pytest.raises(KeyError, match="no such tile"):
        brickyard.convert(da.zeros((9, 9, 9)).map_blocks(fail, meta=np.empty((0, 0, 0))), "out.ome.zarr", client=client)
    with pytest.raises(ValueError, match="persist"):
        brickyard.convert(da.zeros((9, 9, 9)).persist(), "out.ome.zarr", client=client)
    assert not Path("out.ome.zarr").exists()
