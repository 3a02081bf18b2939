#!/usr/bin/env python3
"""Fly through a store on disk that is far larger than the GPU's budget, and time its frames and stops.

    flight.py BRICKYARD STORE.ome.zarr [--side 2580] [--kind cells] [--seed 1]

A store that is not there yet is written first, by make_volume.py. At the default side it holds 32 GiB.
The first flight reads it from the disk, and the others from the system's file cache.
"""

import json
import os
import sys
from pathlib import Path

from common import PEERS, output, parser_for, run, show

TARGETS = {"flight_p99_ms": 4.0, "settle_ms": 250.0}


def drop_from_file_cache(store: Path) -> None:
    os.sync()
    for path in filter(Path.is_file, store.rglob("*")):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("brickyard")
    parser.add_argument("store", type=Path)
    parser.add_argument("--side", default="2580")
    parser.add_argument("--kind", default="cells")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--frames", default="1200")
    parser.add_argument("--gpu-memory", default="1GiB")
    parser.add_argument("--bench", type=Path, default=PEERS)
    args = parser.parse_args()
    if not args.store.exists():
        make = [args.bench / "make_volume.py", args.kind, args.store, "--size", args.side, "--seed", args.seed]
        output(sys.executable, *make)

    drop_from_file_cache(args.store)
    for source, mode, lighting in [
        ("disk", "dvr", "none"),
        ("cache", "dvr", "none"),
        ("cache", "mip", "none"),
        ("cache", "dvr", "shaded"),
    ]:
        scene = json.loads(Path(f"{args.store}.{mode}-close.json").read_text()) | {
            "level": "auto",
            "lighting": lighting,
        }
        options = ["--size", args.size, "--frames", args.frames, "--gpu-memory", args.gpu_memory]
        command = [args.brickyard, "bench", args.store, "--flight", "--json", "--scene", json.dumps(scene), *options]
        (report,) = run(*command)
        figures = {key: round(value, 2) for key, value in report.items() if key.startswith(("flight", "settle"))}
        missed = [key for key, most in TARGETS.items() if report[key] > most]
        show({"from": source, "mode": mode, "lighting": lighting, **figures, "missed": missed})


if __name__ == "__main__":
    main()
