"""Arrays of every layout and library give the values that they hold, where they say that they are."""

import pickle

import dask.array as da
import h5py
import numpy as np
import pytest
import xarray as xr
import zarr
from samples import SIZE, assert_alike, blobs, plane, python, stored

import brickyard


def unaligned(values):
    records = np.zeros(values.shape, [("padding", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


def mapped(values):
    np.save("mapped.npy", values)
    return np.load("mapped.npy", mmap_mode="r")


def in_hdf5(values, **layout):
    return h5py.File("values.h5", "w").create_dataset("values", data=values, **layout)


HOLDERS = {
    "c order": lambda values: values,
    "fortran order": np.asfortranarray,
    "negative strides": lambda values: values[::-1, :, ::-1].copy()[::-1, :, ::-1],
    "every other": lambda values: values.repeat(2, axis=2)[:, :, ::2],
    "big-endian": lambda values: values.astype(">u2"),
    "unaligned": unaligned,
    "memmap": mapped,
    "dask": lambda values: da.from_array(values, chunks=((7, 33), 30, 50)),
    "zarr": lambda values: zarr.create_array({}, data=values, chunks=(8, 32, 32)),
    "zarr in another order": lambda values: zarr.create_array({}, data=values.T, dimension_names=["x", "y", "z"]),
    "h5py": in_hdf5,
    "h5py in big-endian chunks": lambda values: in_hdf5(values.astype(">u2"), chunks=(4, 8, 8)),
    "xarray": xr.DataArray,
    "xarray of dask": lambda values: xr.DataArray(values, dims=("depth", "y", "x")).chunk(32),
    "xarray in another order": lambda values: xr.DataArray(values.transpose(2, 0, 1), dims=("x", "z", "y")),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_each_holder_gives_its_values(holder):
    values = np.random.default_rng(1).integers(0, 256, (40, 50, 70)).astype(np.uint16)
    array = HOLDERS[holder](values)
    assert np.array_equal(stored(array), values)
    assert np.array_equal(plane(array, 33, values.shape[1:]), values[33])


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u4", ">i4", "i8", "u8", "f2", ">f2", "f4", ">f8"])
def test_each_type_keeps_its_values(dtype):
    values = blobs(dtype=dtype)
    assert np.array_equal(stored(values), values)
    assert brickyard.open(values).statistics() == pytest.approx(
        {"min": 0, "max": float(values.max()), "mean": values.mean(dtype=float)}
    )


def test_a_mask_of_booleans_is_drawn():
    assert brickyard.render(blobs() > 60, size=SIZE).max() > 100


def test_a_numpy_array_is_not_copied():
    grown = python("""
import resource, numpy as np, brickyard
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
brickyard.render(np.ones((64, 64, 64), np.float32), size=(32, 32), slice="z")
array = np.ones((512, 512, 512), np.float32, order="F")[::-1]
before = peak()
brickyard.render(array, size=(32, 32), slice="z", window=(0, 2), level=0, gpu_memory="16MiB")
assert brickyard.open(array).statistics()["mean"] == 1
print((peak() - before) / before)
""")
    assert float(grown) < 0.25


def test_an_array_far_larger_than_memory_opens():
    source = brickyard.open(np.broadcast_to(np.uint16(7), (20000, 30000, 40000)))
    assert source.shape == {"t": 1, "c": 1, "z": 20000, "y": 30000, "x": 40000}


@pytest.mark.parametrize("wrap", [np.ma.asarray, da.from_array])
def test_masked_values_are_empty(wrap):
    values = blobs()
    masked = np.ma.masked_greater(values, 100)
    assert np.array_equal(stored(wrap(masked)), np.where(values > 100, np.nan, values), equal_nan=True)


@pytest.mark.parametrize(
    ("shape", "dtype", "axes", "expected"),
    [
        ((20, 30), "u2", None, (1, 1, 1, 20, 30)),
        ((20, 30, 3), "u1", None, (1, 3, 1, 20, 30)),
        ((40, 50, 3), "f4", None, (1, 3, 1, 40, 50)),
        ((20, 30, 3), "u2", None, (1, 1, 20, 30, 3)),
        ((20, 30, 3), "u1", "zyx", (1, 1, 20, 30, 3)),
        ((3, 20, 30), "u1", None, (1, 1, 3, 20, 30)),
        ((2, 10, 20, 30), "u2", None, (1, 2, 10, 20, 30)),
        ((2, 10, 20, 30), "u2", "tzyx", (2, 1, 10, 20, 30)),
        ((30, 20, 10, 2), "u2", ["x", "y", "z", "c"], (1, 2, 10, 20, 30)),
    ],
)
def test_axes_are_guessed_or_named(shape, dtype, axes, expected):
    assert tuple(brickyard.open(np.zeros(shape, dtype), axes=axes).shape.values()) == expected


def test_an_rgb_picture_is_its_own_pixels():
    pixels = np.random.default_rng(2).integers(0, 256, (48, 64, 3), np.uint8)
    assert np.array_equal(brickyard.render(pixels, size=SIZE), pixels)
    assert np.array_equal(brickyard.render(pixels.transpose(2, 0, 1), size=SIZE, axes="syx"), pixels)


def test_spacing_follows_the_order_of_the_axes():
    values, expected = blobs(), {"z": 3, "y": 2, "x": 1}
    assert brickyard.open(values, spacing=(3, 2, 1)).spacing == expected
    assert brickyard.open(values, spacing={"y": 2, "z": 3}).spacing == expected
    assert brickyard.open(values.T, spacing=(1, 2, 3), axes="xyz").spacing == expected
    assert brickyard.open(values[0], spacing=(2, 4)).spacing == {"z": 2, "y": 2, "x": 4}
    assert brickyard.open(values, spacing=0.5, unit="um").unit == "micrometer"


def test_coordinates_place_the_voxels():
    values = blobs()
    coordinates = {"z": 100 - 2.0 * np.arange(40), "y": 0.5 * np.arange(50), "x": 7 + 0.5 * np.arange(70)}
    array = xr.DataArray(
        values, {axis: (axis, own, {"units": "mm"}) for axis, own in coordinates.items()}, tuple("zyx")
    )
    source = brickyard.open(array)
    assert (source.spacing, source.unit) == ({"z": 2, "y": 0.5, "x": 0.5}, "millimeter")
    picked = brickyard.Renderer(source, size=SIZE, slice=("z", 12)).pick(25, 20)
    nearest = array.sel(dict(zip("xyz", picked["position"], strict=True)), method="nearest")
    assert picked["position"][2] == pytest.approx(76)
    assert picked["channels"][0]["value"] == nearest.item() > 20

    uneven = array.assign_coords(z=np.arange(40) ** 2)
    with pytest.raises(ValueError, match="'z' are not evenly spaced"):
        brickyard.open(uneven)
    assert brickyard.open(uneven, spacing={"z": 4}).spacing == {"z": 4, "y": 0.5, "x": 0.5}


def test_a_list_is_a_pyramid_whose_levels_may_have_another_type():
    fine, coarse = np.zeros((64, 64, 64), np.uint8), np.full((32, 32, 32), 199.6)
    assert brickyard.open([fine, coarse]).levels == 2
    for level, expected in enumerate([0, 200]):
        assert brickyard.render([fine, coarse], size=SIZE, slice="z", window=(0, 255), level=level).max() == expected


def test_a_source_can_be_pickled():
    source = brickyard.open(blobs(), spacing=(3, 1, 1))
    assert_alike(brickyard.render(pickle.loads(pickle.dumps(source)), size=SIZE), brickyard.render(source, size=SIZE))


@pytest.mark.parametrize(
    ("source", "options", "kind", "message"),
    [
        (np.zeros(9), {}, ValueError, "1 axes"),
        (np.zeros((4, 0, 4)), {}, ValueError, "holds no data"),
        (np.zeros((4, 4), complex), {}, ValueError, "complex128"),
        (np.array([["a"]]), {}, ValueError, "cannot be drawn"),
        ([np.zeros((9, 9))] * 3, {}, ValueError, "stack slices"),
        (np.zeros((9, 9, 9)), {"axes": "yx"}, ValueError, "does not fit the axes"),
        (np.zeros((9, 9, 9)), {"axes": "zzx"}, ValueError, "distinct"),
        (np.zeros((9, 9, 9)), {"spacing": (1, 2)}, ValueError, "each of z, y, x"),
        (np.zeros((9, 9, 9)), {"spacing": -1}, ValueError, "not positive"),
        (np.zeros((9, 9, 9)), {"spaceing": 1}, TypeError, "spaceing"),
        (np.broadcast_to(0, (2, 2**31)), {}, ValueError, "limit"),
        (None, {}, TypeError, "NoneType"),
        ("absent.tif", {}, FileNotFoundError, "absent.tif"),
        ("absent.vox", {}, FileNotFoundError, "absent.vox"),
    ],
)
def test_what_cannot_be_opened_says_why(source, options, kind, message):
    with pytest.raises(kind, match=message):
        brickyard.open(source, **options)


def test_a_lazy_array_that_misstates_its_type_is_refused():
    with pytest.raises(TypeError, match="float64"):
        stored(da.from_array(blobs()).map_blocks(lambda block: block / 7, dtype=np.uint16))


def test_a_terabyte_computes_only_what_the_view_needs():
    side, chunk, computed = 8192, 128, []

    def level(number):
        def shell(block_id=None):
            computed.append((number, block_id))
            axes = ((at * chunk + np.arange(chunk, dtype="f4") + 0.5) * 2**number - side / 2 for at in block_id)
            z, y, x = np.ix_(*axes)
            return (z * z + y * y + x * x < 3000**2) * np.uint16(1000)

        return da.map_blocks(shell, chunks=((chunk,) * (side // chunk >> number),) * 3, meta=np.empty((0, 0, 0), "u2"))

    pyramid = [level(number) for number in range(7)]
    assert pyramid[0].nbytes == 2**40
    with brickyard.Renderer(pyramid, size=(128, 128)) as renderer:
        ball = renderer.render(side="front", orthographic=True, scene={"camera": {"height": side}})
        assert (ball.max(axis=2) > 20).mean() == pytest.approx(np.pi * (3000 / side) ** 2, rel=0.06)
        # The coarsest level is all that such a picture resolves, and contrast is measured on a few of the finest chunks.
        assert {number for number, _ in computed} == {0, 6}
        assert len(computed) == len(set(computed)) <= 5

        computed.clear()
        edge = {"camera": {"target": [side / 2 + 3000, side / 2, side / 2 + 64], "height": 128}}
        detail = renderer.render(edge, slice=("z", side // 2 + 64), window=(0, 1000))
        assert detail[:, :60].min() == 255 and detail[:, 68:].max() == 0
        assert len(computed) == len(set(computed))
        assert computed and set(computed) <= {(0, (32, y, x)) for y in (31, 32) for x in (54, 55, 56)}
