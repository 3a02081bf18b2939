"""The other tools' side of peers.rs: peers.py TASK FOLDER."""

import sys
import warnings
from pathlib import Path

import numpy as np
import tensorstore as ts
import zarr


def open_tensorstore(path):
    return ts.open({"driver": "zarr3", "kvstore": {"driver": "file", "path": str(path)}}).result()


def ramp(shape):
    z, y, x = (1, *shape)[-3:]
    volume, z, y, x = np.indices((int(np.prod(shape[:-3])), z, y, x), sparse=True)
    return ((101 * volume + 41 * z + 7 * y + x) % 127).reshape(shape)


def read(folder):
    from ome_zarr_models.v05.image import Image

    warnings.simplefilter("error")
    stores = list(folder.glob("*.ome.zarr"))
    assert len(stores) == 14
    for store in stores:
        group = zarr.open_group(store, mode="r")
        Image.from_zarr(group)
        for name, array in group.arrays():
            np.testing.assert_array_equal(array[:], open_tensorstore(store / name).read().result())
        values = group["0"][:]
        if store.name.startswith("ramp"):
            np.testing.assert_array_equal(values, ramp(values.shape))
        elif store.name.startswith("noise"):
            np.testing.assert_array_equal(values.ravel(), np.fromfile(folder / "noise.raw", np.uint16))
        else:
            assert not values.any()


def write_nifti(folder):
    import nibabel

    affine = np.array([[-2, 0, 0, 90], [0, 2, 0, -126], [0, 0, -2, 72], [0, 0, 0, 1]])
    image = nibabel.Nifti1Image(ramp((10, 12, 140)).T.astype(np.int16), affine)
    image.header.set_slope_inter(0.5, -1000)
    image.header.set_xyzt_units("mm")
    nibabel.save(image, folder / "flipped.nii")


def compare_nifti(folder):
    import nibabel
    from ome_zarr_models.v05.image import Image

    image, group = nibabel.load(folder / "flipped.nii"), zarr.open_group(folder / "out.ome.zarr", mode="r")
    Image.from_zarr(group)
    np.testing.assert_array_equal(group["0"][:], image.get_fdata().T)
    multiscale = group.attrs["ome"]["multiscales"][0]
    assert len(multiscale["datasets"]) == 3
    voxel = np.array([1.0, 2.0, 3.0])
    for level, dataset in enumerate(multiscale["datasets"]):
        at = voxel
        for step in dataset["coordinateTransformations"] + multiscale["coordinateTransformations"]:
            at = at * step.get("scale", 1) + step.get("translation", 0)
        finest = (voxel + 0.5) * 2**level - 0.5
        np.testing.assert_allclose(at[::-1], nibabel.affines.apply_affine(image.affine, finest[::-1]))


def edit(folder):
    for tool, open_array in {"zarr": zarr.open_array, "tensorstore": open_tensorstore}.items():
        finest, coarse = (open_array(folder / f"{tool}.ome.zarr" / level) for level in "02")
        finest[0, 0, 10] = 200
        coarse[0, 0, 2] = 200
        coarse[:, :, 128:256] = 0


if __name__ == "__main__":
    tasks = {"read": read, "write-nifti": write_nifti, "compare-nifti": compare_nifti, "edit": edit}
    tasks[sys.argv[1]](Path(sys.argv[2]))
