"""What the benchmarks share: where things are, and running a program for its time or its JSON."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "target/release"
SHARED = ROOT.parent / "shared"
PEERS = SHARED / "bench"

Json = dict[str, Any]


def parser_for(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)


def output(*command: object, env: dict[str, str] | None = None) -> str:
    """Run a command. What it says on the side is shown only if it fails."""
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False, env=env)
    if done.returncode != 0:
        sys.stderr.write(done.stderr)
    done.check_returncode()
    return done.stdout


def run(*command: object, env: dict[str, str] | None = None) -> list[Json]:
    """Those lines of a command's output that are JSON objects."""
    return [json.loads(line) for line in output(*command, env=env).splitlines() if line.startswith("{")]


def milliseconds(*command: object) -> float:
    """The time from starting a process to its end."""
    start = time.perf_counter()
    output(*command)
    return 1e3 * (time.perf_counter() - start)


def show(line: Json) -> Json:
    print(json.dumps(line), flush=True)
    return line
