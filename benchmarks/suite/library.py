"""The library as Rust, Python and the desktop viewer use it."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from common import ROOT, run

from .figure import Figure
from .setting import KINDS, Part, Setting, need, present, scenes_of
from .volumes import VOLUMES, vtk_setting


def reading(setting: Setting) -> Iterator[Figure]:
    """read_speed: decoding a store's finest level on one thread, beside tensorstore."""
    volume = setting.volume("cells")
    import tensorstore as ts

    (found,) = run(setting.example("read_speed"), volume)
    spec = {"driver": "zarr3", "kvstore": f"file://{volume}/0", "context": {"data_copy_concurrency": {"limit": 1}}}
    start = time.perf_counter()
    ts.open(spec).result().read().result()
    peer = ("tensorstore", 1e3 * (time.perf_counter() - start))
    yield Figure(volume.name, found["open_ms"] + found["read_ms"], "ms", peer)


def turning(setting: Setting) -> Iterator[Figure]:
    """frame_speed: exact pictures of real files as the camera goes round, beside a live frame."""
    for path in setting.real("volume", "mesh", "world"):
        call = [setting.example("frame_speed"), path, *setting.size.picture.split("x"), setting.size.frames]
        yield Figure(path.name, run(*call)[0]["median_ms"], "ms", ("a live frame", setting.bench(path)["frame_ms"]))


def package(setting: Setting) -> dict[str, str]:
    """The variables with which Python imports the package of this build, whatever is installed."""
    need("numpy")
    library = setting.build / f"libbrickyard_native.{'dylib' if sys.platform == 'darwin' else 'so'}"
    present(library, "cargo build --release --workspace --lib")
    site = setting.work / "site"
    shutil.copytree(
        ROOT / "python/brickyard", site / "brickyard", ignore=lambda *_: ["_native.abi3.so"], dirs_exist_ok=True
    )
    shutil.copy(library, site / "brickyard/_native.abi3.so")
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))}


def calls(setting: Setting) -> Iterator[Figure]:
    """python.py: a frame with a new camera, beside the same through Rust, and Ctrl-C."""
    env, program = os.environ | package(setting), setting.example("frame_speed")
    (found,) = setting.script("python.py", "--size", "32x18", "frames", program, env=env)
    yield Figure("a tiny frame", found["python_ms"], "ms", ("Rust", found["rust_ms"]), found["rust_ms"] + 0.5)
    for path in setting.real("volume", "world"):
        options = ["--size", setting.size.picture, "--frames", setting.size.frames]
        (found,) = setting.script("python.py", *options, "frames", program, path, env=env)
        yield Figure(f"a frame of {path.name}", found["python_ms"], "ms", ("Rust", found["rust_ms"]))
    if setting.is_large:
        for line in setting.script("python.py", "interrupt", env=env):
            yield Figure(f"Ctrl-C in a {line['work']}", 1e3 * line["raised_s"], "ms")


def arrays(setting: Setting) -> Iterator[Figure]:
    """python.py: from an array to a picture on the software driver, beside VTK."""
    side, picture, env = vtk_setting(setting)
    options, env = ["--size", picture, "--rounds", 3 if setting.is_large else 2], env | package(setting)
    volumes = [setting.volume(kind, side) for kind in (VOLUMES if setting.is_large else VOLUMES[:1])]
    lines = [
        line
        for volume in volumes
        for line in setting.script("python.py", *options, "vtk", volume, *scenes_of(volume), env=env)
    ]
    yield Figure(f"{side}³", geometric_mean(line["ratio"] for line in lines), "x", ("VTK", 1), setting.if_large(0.5))


def window(setting: Setting) -> Iterator[Figure]:
    """interface_speed: the viewer's thread while an input streams in and is dragged round."""
    program, runs = setting.example("interface_speed"), 5 if setting.is_large else 1
    sources: dict[Path, float | None] = {setting.volume(kind): setting.on_gpu(4) for kind in VOLUMES[:2]}
    for path, target in (sources | dict.fromkeys(setting.real(*KINDS))).items():
        found = run(program, path, *setting.size.picture.split("x"), runs)[0]
        yield Figure(f"{path.name}, 99th percentile", found["streaming"]["p99_ms"], "ms", setting.display, target)
        yield Figure(f"{path.name}, worst while it opens", found["opening"]["worst_ms"], "ms", setting.display)


PARTS = [
    Part("reading", "rust", reading),
    Part("turning", "rust", turning),
    Part("calls", "python", calls),
    Part("arrays", "python", arrays),
    Part("window", "viewer", window),
]
