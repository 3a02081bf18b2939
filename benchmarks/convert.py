#!/usr/bin/env python3
"""Time `brickyard convert` beside tensorstore, on uncompressed TIFF stacks.

    convert.py VOLUME.ome.zarr --shapes 512x1024x1024 1280x2048x2048

Each stack repeats level 0 of VOLUME, which ../shared/bench/make_volume.py writes. Chunks are compressed one by one,
so repeating helps neither tool. The tools take turns; each figure is the median of the runs. brickyard is timed as a
whole process, and tensorstore without starting Python. Needs Linux, numpy, tensorstore and tifffile.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from common import BUILD, PEERS, parser_for, show


def write_stack(volume: Path, shape: tuple[int, ...], path: Path) -> None:
    import numpy as np
    import tensorstore as ts
    import tifffile

    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(volume / "0")}}
    tile = ts.open(spec).result().read().result()
    repeats = [-(-wanted // side) for wanted, side in zip(shape[1:], tile.shape[1:], strict=True)]
    planes = (np.tile(tile[z % len(tile)], repeats)[: shape[1], : shape[2]] for z in range(shape[0]))
    tifffile.imwrite(path, planes, shape=shape, dtype=tile.dtype, bigtiff=True, photometric="minisblack")


def warm(path: Path) -> None:
    """Put a file into the page cache, so that neither tool pays for the other's reads or writes."""
    with path.open("rb", buffering=0) as file:
        while file.read(1 << 20):
            pass
    os.sync()


def measure(command: list[str | Path], output: Path, times_itself: bool) -> dict[str, float]:
    start = time.perf_counter()
    with subprocess.Popen([*command, output], stdout=subprocess.PIPE) as process:
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        printed = process.communicate()[0]
    if status != 0:
        raise SystemExit(f"{command[0]} failed")
    size = sum(path.stat().st_size for path in output.rglob("*") if path.is_file())
    shutil.rmtree(output)
    return {
        "seconds": json.loads(printed)["seconds"] if times_itself else seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_mib": usage.ru_maxrss / 2**10,
        "output_mib": size / 2**20,
    }


def compare(args: argparse.Namespace, shape: str, folder: Path) -> dict[str, object]:
    stack = folder / "stack.tif"
    # A child's peak memory starts at its parent's, so the large arrays stay out of this process.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_stack, args.volume, tuple(map(int, shape.split("x"))), stack).result()
    commands = {
        "brickyard": [args.brickyard, "convert", stack],
        "tensorstore": [sys.executable, PEERS / "convert_peers.py", "tensorstore", stack],
    }
    runs: dict[str, list[dict[str, float]]] = {tool: [] for tool in commands}
    for _ in range(args.runs):
        for tool, command in commands.items():
            warm(stack)
            runs[tool].append(measure(command, folder / "out.ome.zarr", times_itself=tool == "tensorstore"))
    ours, theirs = (
        {key: round(statistics.median(run[key] for run in found), 2) for key in found[0]} for found in runs.values()
    )
    return {
        "shape": shape,
        "speed_up": round(theirs["seconds"] / ours["seconds"], 2),
        "size_ratio": round(ours["output_mib"] / theirs["output_mib"], 3),
        "brickyard": ours,
        "tensorstore": theirs,
        "seconds": {tool: [round(run["seconds"], 2) for run in found] for tool, found in runs.items()},
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("volume", type=Path)
    parser.add_argument("--shapes", nargs="+", default=["512x1024x1024", "1280x2048x2048"], metavar="ZxYxX")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--brickyard", type=Path, default=BUILD / "brickyard")
    args = parser.parse_args()
    for shape in args.shapes:
        with tempfile.TemporaryDirectory() as folder:
            show(compare(args, shape, Path(folder)))


if __name__ == "__main__":
    main()
