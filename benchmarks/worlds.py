#!/usr/bin/env python3
"""Measure voxel worlds beside NanoVDB: speed, depths, memory, edits, growth and instances.

    cargo build --release --bins --example world_speed
    worlds.py --seed 7

It writes a forest with make_world.py, and traces it with nanovdb_peer.py, both from ../shared/bench. It prints a line
of JSON for each measurement, and fails if a target is missed. Needs numpy, and what those two need.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
LIGHTINGS = {"primary": "none", "shadow": "sun"}


def run(*command: object) -> list[Any]:
    """Run a command, and return the lines of JSON that it prints."""
    done = subprocess.run([str(part) for part in command], stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def show(line: Any) -> Any:
    print(json.dumps(line), flush=True)
    return line


def measure_view(brickyard: Path, world: Path, size: str, camera: dict[str, Any], peer: dict[str, Any]) -> Any:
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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--width", type=int, default=4096, help="of the world, in voxels")
    parser.add_argument("--size", default="1920x1080", help="of the pictures")
    parser.add_argument("--build", type=Path, default=ROOT / "target/release")
    parser.add_argument("--bench", type=Path, default=ROOT.parent / "shared/bench")
    parser.add_argument("--include", default="/usr/include", help="the folder that holds nanovdb/")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the world and the pictures")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        world, views = folder / "forest.vox", folder / "forest.views.json"
        show(*run(sys.executable, args.bench / "make_world.py", world, "--size", args.width, "--seed", args.seed))
        peer_options = ["--views", views, "--size", args.size, "--out", folder / "peer", "--include", args.include]
        peers = [show(line) for line in run(sys.executable, args.bench / "nanovdb_peer.py", world, *peer_options)]
        cameras = {view.pop("name"): view for view in json.loads(views.read_text())}
        brickyard = args.build / "brickyard"
        lines = [measure_view(brickyard, world, args.size, cameras[peer["view"]], peer) for peer in peers]
        changes = [show(line) for line in run(args.build / "examples/world_speed", world, args.seed)]

    def speed_up(rays: str) -> float:
        return statistics.geometric_mean(line[f"nanovdb_{rays}_ms"] / line[f"{rays}_ms"] for line in lines)

    def every(key: str, among: list[Any]) -> list[float]:
        return [line[key] for line in among if key in line]

    memory = lines[0]["world"]
    # The first two rounds of edits come in batches of 16384, which is a million a second at 60 frames.
    at_least = {
        "primary speed-up": (speed_up("primary"), 3),
        "shadow speed-up": (speed_up("shadow"), 3),
        "depths that agree": (min(every("depths_agree", lines)), 0.999),
        "bricks edited a second": (statistics.harmonic_mean(every("bricks_per_second", changes)[:2]), 1e6),
    }
    at_most = {
        "depths that differ at a tenth": (sum(every("differ_at_a_tenth", lines)), 0),
        "bytes a voxel": (memory["finest_bytes"] / memory["solid_voxels"], 1.8),
        "ms of a growth step": (max(every("growth_ms", changes)), 1),
        "ms for 10,000 instances": (max(every("median_ms", changes)), 2),
    }
    show({name: value for name, (value, _) in (at_least | at_most).items()})
    missed = [name for name, (value, target) in at_least.items() if value < target]
    missed += [name for name, (value, target) in at_most.items() if value > target]
    if missed:
        raise SystemExit(f"missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
