#!/usr/bin/env python3
"""Make a large picture out of a small one, and time brickyard on it beside OpenSlide or libvips.

    slide.py jumps TEXTURE_SPEED TISSUE      jumps in a tiled JPEG slide; TEXTURE_SPEED is the built example
    slide.py convert BRICKYARD TISSUE        an uncompressed TIFF to a lossless pyramid

It needs pyvips and openslide-python. Neither compressor can see that the picture repeats, since its tiles are smaller.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pyvips

from common import PEERS, Json, parser_for, run, show


def enlarged(tissue: Path, side: int) -> Any:
    small = pyvips.Image.new_from_file(str(tissue))[:3].copy_memory()
    return small.embed(0, 0, side, side, extend="mirror")


def jumps(program: str, picture: Any, work: Path, seed: int, size: str) -> Json:
    import openslide

    slide = work / "slide.tif"
    picture.tiffsave(str(slide), tile=True, tile_width=256, tile_height=256, pyramid=True, compression="jpeg")
    draw = random.Random(seed)
    cells = [(x, y) for x in range(picture.width // 2560) for y in range(picture.height // 1700)]
    cells = draw.sample(cells, min(len(cells), 40))
    # No two views share a tile, so neither side finds anything in its cache.
    places = [(2560 * x + draw.randrange(256), 1700 * y + draw.randrange(256)) for x, y in cells]
    width, height = map(int, size.split("x"))
    peer, times = openslide.OpenSlide(slide), []
    pixels = (openslide.lowlevel.c_uint32 * (width * height))()
    for x, y in places:
        # The C call alone, without Python's conversion to a PIL image.
        start = time.perf_counter()
        openslide.lowlevel._read_region(peer._osr, pixels, x, y, 0, width, height)
        times.append(1e3 * (time.perf_counter() - start))
    (ours,) = run(program, size, "jumps", slide, *(f"{x},{y}" for x, y in places))
    return {**ours, "openslide_ms": statistics.median(times), "cores": len(os.sched_getaffinity(0))}


def convert(program: str, picture: Any, work: Path, runs: int) -> Json:
    source, store, pyramid = work / "photo.tif", work / "photo.ome.zarr", work / "pyramid.tif"
    picture.tiffsave(str(source), bigtiff=True)
    os.sync()
    ours, theirs, peak = [], [], 0
    for _ in range(runs):
        shutil.rmtree(store, ignore_errors=True)
        start = time.perf_counter()
        # A forked child would count this process's memory as its own.
        timed = ["/usr/bin/time", "-f", "%M", program, "convert", str(source), str(store)]
        peak = max(peak, int(subprocess.run(timed, check=True, capture_output=True).stderr.split()[-1]))
        ours.append(time.perf_counter() - start)
        theirs.append(run(sys.executable, PEERS / "convert_peers.py", "libvips", source, pyramid)[0]["seconds"])
        os.sync()
    size = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
    return {
        "seconds": statistics.median(ours),
        "libvips_seconds": statistics.median(theirs),
        "size_over_libvips": size / pyramid.stat().st_size,
        "peak_mib": peak / 1024,
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("work", choices=["jumps", "convert"])
    parser.add_argument("program")
    parser.add_argument("tissue", type=Path)
    parser.add_argument("--side", type=int, default=26458, help="of the large picture")
    parser.add_argument("--size", default="1920x1080", help="of the views, which may be no larger")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        given = args.program, enlarged(args.tissue, args.side), Path(work)
        show(jumps(*given, args.seed, args.size) if args.work == "jumps" else convert(*given, args.runs))


if __name__ == "__main__":
    main()
