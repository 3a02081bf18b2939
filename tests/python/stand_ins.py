"""Small files with the names that the docs' examples use, and a server for their URLs."""

import base64
import http.server
import json
import re
import shutil
import struct
from pathlib import Path

import nibabel
import numpy as np
import tifffile
from samples import ROOT, blobs

import brickyard


def write_mesh(path):
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], "<f4").tobytes()
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": "data:;base64," + base64.b64encode(corners).decode()}],
    }
    document["accessors"][0] |= {"min": [0, 0, 0], "max": [1, 1, 0]}
    text = json.dumps(document).encode().ljust(1024)
    path.write_bytes(b"glTF" + struct.pack("<III", 2, 20 + len(text), len(text)) + b"JSON" + text)


def write_all(folder):
    values = blobs()
    labels = (values // 50).astype(np.uint8)
    for name in ["head.nii", "head.nii.gz", "ct.nii", "ch2.nii.gz", "ch2better.nii.gz", "bucket/scans/head.nii"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        nibabel.save(nibabel.Nifti1Image(values.T, np.eye(4)), folder / name)
    for name in ["organs.nii", "labels.nii.gz", "aal.nii.gz"]:
        nibabel.save(nibabel.Nifti1Image(labels.T, np.eye(4)), folder / name)
    for name, own in {"stack.tif": values, "nuclei.tif": 100 * values, "nuclei_label.tif": labels}.items():
        tifffile.imwrite(folder / name, own)
    (folder / "scan").mkdir()
    for z, plane in enumerate(values):
        tifffile.imwrite(folder / f"scan/{z}.tif", plane)
    stores = {"cells.ome.zarr": "c3", "series.ome.zarr": "t3", "6001240_labels_v0.5.zarr": "c2"}
    for name, (axis, count) in (stores | {"data/embryo.ome.zarr": "c1", "data/brain.ome.zarr": "c1"}).items():
        brickyard.convert(np.stack([values] * int(count)), folder / name, axes=axis + "zyx")
    header = struct.pack("<10i6f3i", 70, 50, 40, 2, 0, 0, 0, 70, 50, 40, 70, 50, 40, 90, 90, 90, 1, 2, 3)
    header = header.ljust(208, b"\0") + b"MAP DD"
    (folder / "EMD-1832.map").write_bytes(header.ljust(1024, b"\0") + (values / 100).astype("<f4").tobytes())
    brickyard.World.from_array(labels).save(folder / "castle.vox")
    write_mesh(folder / "model.glb")
    (folder / "path.json").write_text('{"film": {"keyframes": [{"at": 1, "camera": {"azimuth": 90}}]}}')
    shutil.copy(ROOT / "crates/formats/tests/fixtures/slide.svs", folder)
    shutil.copy(ROOT / "docs/gallery/head.json", folder)
    shutil.copytree(ROOT / "benchmarks", folder / "benchmarks")


class Files(http.server.SimpleHTTPRequestHandler):
    """With ranges, which is all that reading a bucket anonymously takes too."""

    def do_GET(self):
        path = Path(self.translate_path(self.path))
        wanted = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers["Range"] or "")
        if not (wanted and path.is_file()):
            return super().do_GET()
        whole = path.read_bytes()
        first = int(wanted[1]) if wanted[1] else max(0, len(whole) - int(wanted[2]))
        part = whole[first : int(wanted[2]) + 1 if wanted[1] and wanted[2] else None]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(whole)}")
        self.send_header("Content-Length", str(len(part)))
        self.send_header("Last-Modified", self.date_time_string(path.stat().st_mtime))
        self.end_headers()
        self.wfile.write(part)
