#!/usr/bin/env python3
"""Measure voxel worlds beside NanoVDB: speed, depths, memory, edits, growth and instances.

    cargo build --release --bins --example world_speed
    worlds.py --seed 7

It writes a forest with make_world.py, and traces it with nanovdb_peer.py, both from ../shared/bench. It prints a line
of JSON for each measurement, and then one that sums them up. Needs numpy, and what those two need.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from common import BUILD, PEERS, Json, parser_for, run, show

LIGHTINGS = {"primary": "none", "shadow": "sun"}


def measure_view(brickyard: Path, world: Path, size: str, camera: Json, peer: Json) -> Json:
    folder, line = world.parent, {"view": peer["view"]}
    scene = folder / "scene.json"
    options = [world, "--scene", scene, "--size", size]
    for rays, lighting in LIGHTINGS.items():
        scene.write_text(json.dumps({"camera": camera, "level": 0, "lighting": lighting}))
        (report,) = run(brickyard, "bench", *options, "--frames", 61, "--json", "-o", folder / f"{line['view']}.png")
        line |= {f"{rays}_ms": report["gpu_ms"], f"nanovdb_{rays}_ms": peer[f"{rays}_ms"]}

    def depths(*budget: object) -> Any:
        run(brickyard, "render", *options, *budget, "-o", folder / "exact.png", "--depth", folder / "depths.npy")
        return np.load(folder / "depths.npy")

    whole, tenth = depths(), depths("--gpu-memory", report["world"]["finest_bytes"] // 10)
    agree = np.isclose(whole, np.load(folder / "peer" / f"{line['view']}.npy"), rtol=0, atol=0.02)
    line |= {"depths_agree": float(agree.mean()), "differ_at_a_tenth": int((whole != tenth).sum())}
    return show(line | {"adapter": report["adapter"], "world": report["world"]})


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--width", type=int, default=4096, help="of the world, in voxels")
    parser.add_argument("--size", default="1920x1080", help="of the pictures")
    parser.add_argument("--build", type=Path, default=BUILD)
    parser.add_argument("--include", default="/usr/include", help="the folder that holds nanovdb/")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the world and the pictures")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        world, views = folder / "forest.vox", folder / "forest.views.json"
        show(*run(sys.executable, PEERS / "make_world.py", world, "--size", args.width, "--seed", args.seed))
        peer_options = ["--views", views, "--size", args.size, "--out", folder / "peer", "--include", args.include]
        peers = [show(line) for line in run(sys.executable, PEERS / "nanovdb_peer.py", world, *peer_options)]
        cameras = {view.pop("name"): view for view in json.loads(views.read_text())}
        brickyard = args.build / "brickyard"
        lines = [measure_view(brickyard, world, args.size, cameras[peer["view"]], peer) for peer in peers]
        changes = [show(line) for line in run(args.build / "examples/world_speed", world, args.seed)]

    def speed_up(rays: str) -> float:
        return statistics.geometric_mean(line[f"nanovdb_{rays}_ms"] / line[f"{rays}_ms"] for line in lines)

    def every(key: str, among: list[Json]) -> list[float]:
        return [line[key] for line in among if key in line]

    memory = lines[0]["world"]
    summary = {
        "nanovdb_device": peers[0]["device"],
        "primary_speed_up": speed_up("primary"),
        "shadow_speed_up": speed_up("shadow"),
        "depths_agree": min(every("depths_agree", lines)),
        "differ_at_a_tenth": sum(every("differ_at_a_tenth", lines)),
        "bytes_per_voxel": memory["finest_bytes"] / memory["solid_voxels"],
        "nanovdb_bytes_per_voxel": peers[0]["grid_bytes"] / memory["solid_voxels"],
        # The first two rounds of edits come in batches of 16384, which is a million a second at 60 frames.
        "bricks_per_second": statistics.harmonic_mean(every("bricks_per_second", changes)[:2]),
        "instances_ms": max(every("median_ms", changes)),
        "growth_ms": max(every("growth_ms", changes)),
        "driver_stall_ms": max(every("driver_stall_ms", changes)),
    }
    show(summary)


if __name__ == "__main__":
    main()
