#!/usr/bin/env python3
"""Benchmark every feature through every interface, and rank the gaps to targets, peers and limits.

    cargo build --release --workspace --bins --lib --examples && scripts/web
    all.py --seed 7                              every part, small
    all.py --seed 7 --sizes large worlds rust    some parts, by their names or their interfaces

It fails if a part fails or misses a target. A part that lacks something is named, with what it lacks.
"""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from common import BUILD, SHARED, parser_for
from suite import browser, commands, images, library, volumes, worlds
from suite.figure import Figure
from suite.setting import SIZES, Part, Setting, Unavailable

PARTS = [part for module in (commands, volumes, images, worlds, library, browser) for part in module.PARTS]
WORST = 15


@dataclasses.dataclass
class Outcome:
    part: str
    size: str
    figures: list[Figure] = dataclasses.field(default_factory=list)
    lacks: str | None = None
    failure: str | None = None


def measure(part: Part, setting: Setting) -> Outcome:
    outcome, start = Outcome(part.name, setting.size.name), time.perf_counter()
    print(f"\n{part.name}, {setting.size.name} ({part.interface})", flush=True)
    try:
        for figure in part.measure(setting):
            outcome.figures.append(figure)
            print(f"  {figure}", flush=True)
    except Unavailable as reason:
        outcome.lacks = str(reason)
    except subprocess.CalledProcessError as error:
        outcome.failure = f"exit code {error.returncode} from {' '.join(error.cmd)}"
    except Exception as error:  # noqa: BLE001 - the other parts still run
        traceback.print_exc()
        outcome.failure = repr(error)
    print(f"  ({outcome.lacks or outcome.failure or f'in {time.perf_counter() - start:.0f} s'})", flush=True)
    return outcome


def summarize(outcomes: list[Outcome]) -> bool:
    """Says whether all that ran met its targets."""
    figures = [(f"{outcome.part}, {outcome.size}", figure) for outcome in outcomes for figure in outcome.figures]
    missed = sorted((row for row in figures if row[1].over_target > 1), key=lambda row: -row[1].over_target)
    behind = sorted((row for row in figures if row[1].over_peer > 1), key=lambda row: -row[1].over_peer)[:WORST]
    failed = [f"{outcome.part}, {outcome.size}: {outcome.failure}" for outcome in outcomes if outcome.failure]
    sections = {
        "Missed targets, worst first": [f"{figure.over_target:6.2f}x {where}: {figure}" for where, figure in missed],
        "Furthest from a peer or a limit": [f"{figure.over_peer:6.2f}x {where}: {figure}" for where, figure in behind],
        "Not run": [f"{outcome.part}, {outcome.size}: {outcome.lacks}" for outcome in outcomes if outcome.lacks],
        "Failed": failed,
    }
    for title, lines in sections.items():
        print("", title, *(f"  {line}" for line in lines or ["none"]), sep="\n")
    return not missed and not failed


def main() -> None:
    listing = [f"  {part.name:14}{part.interface:9}{part.measure.__doc__}" for part in PARTS]
    parser = parser_for("\n".join([__doc__ or "", "parts:", *listing]))
    parser.add_argument("parts", nargs="*", help="names or interfaces (default: all)")
    parser.add_argument("--seed", type=int, required=True, help="makes the synthetic inputs, and draws the real ones")
    parser.add_argument("--sizes", type=lambda text: text.split(","), default=["small"], help="small, large or both")
    parser.add_argument("--skip", action="append", default=[], metavar="PART")
    parser.add_argument("--json", type=Path, help="a file to which to write every outcome too")
    parser.add_argument(
        "--scratch", type=os.path.abspath, help="where to make the inputs (default: the temporary folder)"
    )
    parser.add_argument("--build", type=Path, default=BUILD)
    parser.add_argument("--corpus", type=Path, default=SHARED / "corpus")
    parser.add_argument("--include", type=Path, default="/usr/include", help="the folder that holds nanovdb/")
    args = parser.parse_intermixed_args()
    names = {name for part in PARTS for name in (part.name, part.interface)}
    if unknown := ({*args.parts, *args.skip} - names) | (set(args.sizes) - SIZES.keys()):
        parser.error(f"no such part or size: {', '.join(sorted(unknown))}")
    wanted = set(args.parts or names)
    parts = [part for part in PARTS if wanted & (own := {part.name, part.interface}) and own.isdisjoint(args.skip)]

    outcomes: list[Outcome] = []
    for size in args.sizes:
        with tempfile.TemporaryDirectory(dir=args.scratch) as work:
            # No level that an earlier run derived is found, and none is left behind.
            os.environ |= {"BRICKYARD_CACHE_DIR": f"{work}/cache", "TMPDIR": work}
            setting = Setting(SIZES[size], args.seed, Path(work), args.build.resolve(), args.corpus, args.include)
            try:
                print(f"{setting.adapter}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, seed {args.seed}")
            except (Unavailable, subprocess.CalledProcessError) as error:
                raise SystemExit(f"nothing can run: {error}") from None
            outcomes += [measure(part, setting) for part in parts]
    if args.json:
        args.json.write_text(json.dumps([dataclasses.asdict(outcome) for outcome in outcomes], indent=1))
    sys.exit(0 if summarize(outcomes) else 1)


if __name__ == "__main__":
    main()
