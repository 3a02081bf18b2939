"""Synthetic volumes, beside the dense baseline, VTK and tensorstore."""

import os
import shutil
from collections.abc import Iterator
from statistics import geometric_mean, median

from common import ROOT

from .figure import Figure, speed_up
from .setting import Part, Setting, Unavailable, need, scenes_of

VOLUMES = ("cells", "ct", "fog")


def dense(setting: Setting) -> Iterator[Figure]:
    """compare.py: twelve views, beside a ray caster that holds the whole volume."""
    need("numpy", "PIL", "tensorstore", "wgpu")
    size = setting.size
    options = ["--volume-size", size.volume, "--size", size.picture, "--frames", size.frames, "--seed", setting.seed]
    (found,) = setting.peer("compare.py", setting.brickyard, *options)
    for key, target in {"sparse": 8, "fog_mip": 3, "fog_dvr": 0.9}.items():
        yield speed_up(key, found[key], "dense", setting.on_gpu(target))
    yield Figure("worst agreement", found["worst_psnr"], "dB", at_least=60)
    load = ("the baseline's load", 1)
    yield Figure("first picture", found["first_over_load"], "x", load, setting.on_gpu(0.1))
    yield Figure("last page", found["converged_over_load"], "x", load, setting.on_gpu(1))


def vtk_setting(setting: Setting) -> tuple[int, str, dict[str, str]]:
    """The volumes' side, the pictures' size, and an environment in which VTK is on Mesa's software driver too."""
    need("vtk", "wgpu", "PIL")
    side, picture = (512, "960x540") if setting.is_large else (setting.size.volume, setting.size.picture)
    return side, picture, os.environ | {"LIBGL_ALWAYS_SOFTWARE": "1", "__GLX_VENDOR_LIBRARY_NAME": "mesa"}


def vtk(setting: Setting) -> Iterator[Figure]:
    """vtk_peer.py: frames on the software driver, beside VTK's."""
    side, picture, env = vtk_setting(setting)
    for kinds, target in {("cells", "ct"): 3, ("fog",): 1}.items():
        ratios = []
        for volume in (setting.volume(kind, side) for kind in kinds):
            scenes = scenes_of(volume)
            peers = setting.peer("vtk_peer.py", volume, *scenes, "--size", picture, "--out", setting.work, env=env)
            for scene, peer in zip(scenes, peers, strict=True):
                ours = setting.bench(volume, "--scene", scene, "--adapter", "software", "--frames", 3, picture=picture)
                ratios.append(peer["frame_ms"] / ours["frame_ms"])
        yield speed_up(" and ".join(kinds), geometric_mean(ratios), "VTK", setting.if_large(target))


def features(setting: Setting) -> Iterator[Figure]:
    """features.py: channels, shading, isosurfaces, a dragged window, slices and presentation light."""
    volumes = [setting.volume(kind) for kind in (VOLUMES if setting.is_large else ["ct"])]
    (found,) = setting.script("features.py", setting.brickyard, *volumes, "--size", setting.size.picture)
    for key, target in {"four_channels": 3, "shaded": 2, "iso": 1}.items():
        yield Figure(key.replace("_", " "), found[key], "x", ("plain dvr", 1), setting.on_gpu(target))
    yield Figure("what dragging a window adds", found["worst_drag_adds_ms"], "ms", setting.display, setting.on_gpu(1))
    for options in (["--slice", "z"], ["--lighting", "presentation"], ["--cut", f"z>{setting.size.volume // 2}"]):
        yield Figure(
            f"a frame with {' '.join(options)}",
            setting.bench(setting.volume("ct"), *options)["frame_ms"],
            "ms",
            setting.display,
        )


def scale(setting: Setting) -> Iterator[Figure]:
    """What a volume 4096 times as large costs, in the same memory."""
    sides, memory = ((4096, 65536), 2048) if setting.is_large else ((1024, 16384), 256)
    budgets = ["--gpu-memory", f"{memory}MiB", "--ram", f"{memory}MiB"]
    less, more = (setting.bench(f"demo:coral:{side}", *budgets) for side in sides)
    beside = (f"{sides[0]}³", less["gpu_ms"])
    yield Figure(f"a frame of {sides[1]}³", more["gpu_ms"], "ms", beside, setting.on_gpu(1.5 * less["gpu_ms"]))
    yield Figure("its GPU memory", more["gpu_bytes"] / 2**20, "MiB", at_most=memory)
    yield Figure("its page table", more["page_table_bytes"] / 2**20, "MiB", at_most=32)
    if setting.is_large:
        inside = setting.bench("demo:coral:65536", "--scene", ROOT / "benchmarks/inside.json", *budgets)
        yield Figure("a frame from inside", inside["frame_ms"], "ms", setting.display)


def flight(setting: Setting) -> Iterator[Figure]:
    """flight.py: a moving camera in a store on disk, with a small part of its size in GPU memory."""
    need("numpy", "tensorstore")
    side = setting.size.store
    if shutil.disk_usage(setting.work).free < 2 * side**3:
        raise Unavailable(f"the store needs up to {2 * side**3 >> 30} GiB of disk; see --scratch")
    options = (
        []
        if setting.is_large
        else ["--frames", setting.size.flight, "--gpu-memory", "32MiB", "--size", setting.size.picture]
    )
    store = setting.volume("cells", side)
    for line in setting.script("flight.py", setting.brickyard, store, *options):
        name = f"{line['mode']}, lighting {line['lighting']}, from the {line['from']}"
        yield Figure(f"{name}, 99th percentile", line["flight_p99_ms"], "ms", setting.display, setting.on_gpu(4))
        yield Figure(f"{name}, settling", line["settle_ms"], "ms", at_most=setting.on_gpu(250))
    shutil.rmtree(store)


def remote(setting: Setting) -> Iterator[Figure]:
    """slow_link.py: the first picture over 10 MB/s with a round trip of 40 ms."""
    call = [setting.brickyard, setting.volume("cells"), "--", "--level", 2, "--size", setting.size.picture]
    first = median(setting.script("slow_link.py", *call)[0]["first_image_ms"] for _ in range(3))
    yield Figure("first picture", first, "ms", ("a connection and two round trips", 120), setting.on_gpu(250))


def convert(setting: Setting) -> Iterator[Figure]:
    """convert.py: a TIFF stack to OME-Zarr, beside tensorstore."""
    need("tifffile")
    shape = "512x1024x1024" if setting.is_large else "256x512x512"
    (found,) = setting.script(
        "convert.py", setting.volume("cells"), "--shapes", shape, "--brickyard", setting.brickyard
    )
    yield speed_up(f"a stack of {shape}", found["speed_up"], "tensorstore", setting.if_large(2))
    yield Figure("its output", found["size_ratio"], "x", ("tensorstore", 1), 1.05)


PARTS = [
    Part(measure.__name__, "command", measure) for measure in (dense, vtk, features, scale, flight, remote, convert)
]
