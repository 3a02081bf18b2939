#!/usr/bin/env python3
"""Time the Python package.

    python.py frames FRAME_SPEED [INPUT]      a frame through Python, beside the built example's through Rust
    python.py vtk VOLUME.ome.zarr SCENE...    from a NumPy array to a picture, beside VTK, each in a new process
    python.py interrupt                       from Ctrl-C to the exception, and to the end of the work

`vtk` needs what ../shared/bench/vtk_peer.py does.
"""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from common import PEERS, parser_for, run

DEMO = "demo:coral:64"


def frames(size: tuple[int, int], count: int, rounds: int, program: str, source: str = DEMO) -> dict[str, float]:
    """Each frame has a scene of its own. Both sides read their pixels back."""
    import brickyard

    renderer = brickyard.Renderer(source, size=size)

    def timed(frame: int) -> float:
        start = time.perf_counter()
        renderer.render(azimuth=frame)
        return (time.perf_counter() - start) * 1e3

    rust, python = [], []
    for _ in range(rounds):
        rust.append(run(program, source, *size, count)[0]["median_ms"])
        python.append(statistics.median([timed(frame % count) for frame in range(2 * count)][count:]))
    differences = [ours - theirs for ours, theirs in zip(python, rust, strict=True)]
    medians = map(statistics.median, (rust, python, differences))
    return dict(zip(("rust_ms", "python_ms", "added_ms"), medians, strict=True))


def brickyard_drawer() -> Callable[..., Any]:
    import brickyard

    def draw(voxels: Any, spacing: Any, origin: Any, scene: dict[str, Any], size: tuple[int, int]) -> Any:
        placed = scene | {"transform": np.column_stack([np.eye(3), origin])}
        return brickyard.render(voxels, placed, size, spacing=spacing[::-1], adapter="software")

    return draw


def vtk_drawer() -> Callable[..., Any]:
    import vtk
    import vtk_peer
    from vtk.util import numpy_support

    def draw(voxels: Any, spacing: Any, origin: Any, scene: dict[str, Any], size: tuple[int, int]) -> Any:
        grid = vtk.vtkImageData(dimensions=voxels.shape[::-1], spacing=tuple(spacing), origin=tuple(origin))
        grid.GetPointData().SetScalars(numpy_support.numpy_to_vtk(voxels.ravel()))
        mapper = vtk.vtkGPUVolumeRayCastMapper(auto_adjust_sample_distances=False)
        mapper.SetInputData(grid)
        actor, renderer = vtk.vtkVolume(mapper=mapper), vtk.vtkRenderer()
        renderer.AddVolume(actor)
        window = vtk.vtkRenderWindow(off_screen_rendering=True, multi_samples=0, size=size)
        window.AddRenderer(renderer)
        vtk_peer.set_look(actor, mapper, scene, spacing.min())
        vtk_peer.set_camera(renderer, scene["camera"])
        window.Render()
        pixels = vtk.vtkUnsignedCharArray()
        window.GetPixelData(0, 0, size[0] - 1, size[1] - 1, 1, pixels, 0)
        return numpy_support.vtk_to_numpy(pixels).reshape(*size[::-1], 3)[::-1].copy()

    return draw


def first_picture(tool: str, volume: Path, scene: Path, size: tuple[int, int], output: Path) -> float:
    """The array is loaded and the library imported before the clock starts. Opening the device counts."""
    sys.path.append(str(PEERS))
    from dense_baseline import read_level0

    draw, arguments = brickyard_drawer() if tool == "brickyard" else vtk_drawer(), read_level0(volume)
    start = time.perf_counter()
    picture = draw(*arguments, json.loads(scene.read_text()), size)
    seconds = time.perf_counter() - start
    np.save(output, picture)
    return seconds


def beside_vtk(volume: Path, scene: Path, size: tuple[int, int], rounds: int) -> dict[str, Any]:
    times: dict[str, list[float]] = {"brickyard": [], "vtk": []}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(rounds):
            for tool, own in times.items():
                call = [
                    sys.executable,
                    __file__,
                    "--size",
                    "x".join(map(str, size)),
                    "one",
                    tool,
                    str(volume),
                    str(scene),
                ]
                own.append(float(subprocess.check_output([*call, f"{folder}/{tool}.npy"])))
        ours, theirs = (np.load(f"{folder}/{tool}.npy").astype(float) for tool in times)
    medians = {f"{tool}_s": statistics.median(own) for tool, own in times.items()}
    agreement = 10 * np.log10(255**2 / np.mean((ours - theirs) ** 2))
    ratio = medians["brickyard_s"] / medians["vtk_s"]
    return {"scene": scene.stem, **medians, "ratio": ratio, "agreement_db": agreement, "load": os.getloadavg()[0]}


def interrupt(work: Callable[[], object]) -> dict[str, float]:
    pressed = []

    def press() -> None:
        pressed.append(time.perf_counter())
        signal.raise_signal(signal.SIGINT)

    threading.Timer(2, press).start()
    try:
        work()
    except KeyboardInterrupt:
        raised = time.perf_counter() - pressed[0]
    while True:
        before = time.process_time()
        time.sleep(0.05)
        if time.process_time() - before < 0.005:
            return {"raised_s": raised, "idle_s": time.perf_counter() - pressed[0] - 0.05}


def interrupts() -> None:
    import brickyard

    with tempfile.TemporaryDirectory() as folder:
        works: dict[str, Callable[[], object]] = {
            "volume": lambda: brickyard.render("demo:coral:65536", lighting="presentation"),
            "world": lambda: brickyard.render("demo:forest", lighting="presentation"),
            "film": lambda: brickyard.film("demo:coral", f"{folder}/frames", turntable=True),
            "convert": lambda: brickyard.convert("demo:coral:8192", f"{folder}/coral.ome.zarr"),
            "edit": lambda: brickyard.World((8192, 2048, 8192)).__setitem__(..., 1),
        }
        for name, work in works.items():
            report({"work": name} | interrupt(work))


def report(figures: dict[str, Any]) -> None:
    print(json.dumps({key: round(value, 3) if isinstance(value, float) else value for key, value in figures.items()}))


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("--size", type=lambda text: tuple(map(int, text.split("x"))), default=(960, 540))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--frames", type=int, default=200)
    parser.add_argument("job", choices=["frames", "vtk", "interrupt", "one"])
    parser.add_argument("inputs", nargs="*")
    args = parser.parse_args()
    if args.job == "frames":
        report(frames(args.size, args.frames, args.rounds, *args.inputs))
    elif args.job == "vtk":
        for path in args.inputs[1:]:
            report(beside_vtk(Path(args.inputs[0]), Path(path), args.size, args.rounds))
    elif args.job == "interrupt":
        interrupts()
    else:
        tool, *paths = args.inputs
        print(first_picture(tool, Path(paths[0]), Path(paths[1]), args.size, Path(paths[2])))
