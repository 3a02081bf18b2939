#!/usr/bin/env python3
"""Time what channels, shading, isosurfaces and a dragged window cost, each against plain dvr of the same view.

    features.py BRICKYARD VOLUME.ome.zarr ...

Each volume is one that make_volume.py wrote, with its scenes. Its four channels are itself and its three mirror images.
"""

import json
import shutil
import statistics
from pathlib import Path

import numpy as np
import tensorstore as ts

from common import Json, parser_for, run, show


def with_four_channels(volume: Path) -> Path:
    out = volume.with_name(f"four-{volume.name}")
    if out.exists():
        return out
    group = json.loads((volume / "zarr.json").read_text())
    multiscale = group["attributes"]["ome"]["multiscales"][0]
    multiscale["axes"].insert(0, {"name": "c", "type": "channel"})
    for dataset in multiscale["datasets"]:
        for transform, neutral in zip(dataset["coordinateTransformations"], (1.0, 0.0), strict=True):
            transform[transform["type"]].insert(0, neutral)
        array = json.loads((volume / dataset["path"] / "zarr.json").read_text())
        array["shape"].insert(0, 4)
        array["dimension_names"].insert(0, "c")
        for owner in (array["chunk_grid"], array["codecs"][0]):
            owner["configuration"]["chunk_shape"].insert(0, 1)
        values = ts.open({"driver": "zarr3", "kvstore": f"file://{volume / dataset['path']}"}).result().read().result()
        spec = {"driver": "zarr3", "kvstore": f"file://{out / dataset['path']}", "metadata": array}
        level = ts.open(spec | {"context": {"file_io_sync": False}}, create=True).result()
        for write in [level[c].write(np.flip(values, c - 1) if c else values) for c in range(4)]:
            write.result()
    (out / "zarr.json").write_text(json.dumps(group))
    return out


def frame_ms(bench: list[str], volume: Path, scene: Json, *options: str) -> tuple[float, float]:
    """The GPU's time, and all the time from encoding a frame to its end."""
    path = volume.with_name("features.json")
    path.write_text(json.dumps(scene))
    (report,) = run(*bench, volume, "--scene", path, *options)
    assert not report["coarsened"]
    return report["gpu_ms"], report["encode_ms"] + report["frame_ms"]


def measure(bench: list[str], volume: Path, view: str) -> dict[str, float]:
    scene = json.loads(Path(f"{volume}.dvr-{view}.json").read_text())
    channel = scene["channels"][0]
    four = scene | {"channels": [channel | {"index": index} for index in range(4)]}
    plain, whole_frame = frame_ms(bench, volume, scene)
    return {
        "dvr_ms": plain,
        "four_channels": frame_ms(bench, with_four_channels(volume), four)[0] / plain,
        "shaded": frame_ms(bench, volume, scene, "--lighting", "shaded")[0] / plain,
        "iso": frame_ms(bench, volume, scene, "--lighting", "shaded", "--iso", str(sum(channel["window"]) / 2))[0]
        / plain,
        "drag_adds_ms": frame_ms(bench, volume, scene, "--drag-window")[1] - whole_frame,
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("brickyard")
    parser.add_argument("volumes", type=Path, nargs="+")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--keep", action="store_true", help="keep the four-channel stores for another run")
    args = parser.parse_args()
    bench, rows = [args.brickyard, "bench", "--json", "--size", args.size, "--gpu-memory", "24GiB"], []
    for volume in args.volumes:
        for view in ("whole", "close"):
            rows.append(measure(bench, volume.resolve(), view))
            print(volume.name, view, {key: round(value, 2) for key, value in rows[-1].items()}, flush=True)
        if not args.keep:
            shutil.rmtree(with_four_channels(volume.resolve()))
    means = {key: statistics.geometric_mean(row[key] for row in rows) for key in ("four_channels", "shaded", "iso")}
    show(means | {"worst_drag_adds_ms": max(row["drag_adds_ms"] for row in rows)})


if __name__ == "__main__":
    main()
