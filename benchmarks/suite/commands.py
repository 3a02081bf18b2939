"""The commands, on real files and on the demos."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from common import milliseconds

from .figure import Figure
from .setting import KINDS, Part, Setting

SMALL_FILE_BYTES = 1 << 20


def typical(*command: object) -> float:
    """The first run fills the caches of files and shaders."""
    return median([milliseconds(*command) for _ in range(4)][1:])


def start(setting: Setting) -> Iterator[Figure]:
    """`info` on every small file of the corpus, and `render` beyond creating the device."""
    brickyard = setting.brickyard
    small = [path for path, info in setting.real_files.items() if info["bytes"] < SMALL_FILE_BYTES]
    times, process = {path: typical(brickyard, "info", path) for path in small}, typical(brickyard, "--version")
    slowest = max(times, key=times.__getitem__)
    yield Figure(f"info, median of {len(small)} files", median(times.values()), "ms", ("--version", process), 20)
    yield Figure(f"info {slowest.name}, the slowest", times[slowest], "ms", ("--version", process), 20)
    device = median(setting.bench("demo:coral:16")["device_ms"] for _ in range(5))
    for path in setting.real(*KINDS):
        whole = typical(brickyard, "render", path, "--size", setting.size.picture, "-o", setting.work / "start.png")
        target = None if setting.is_software else 150
        yield Figure(f"render {path.name}, beyond the device", whole - device, "ms", ("the device", device), target)


def loading(setting: Setting, source: Path | str, decoding_ms: float | None) -> Iterator[Figure]:
    name = Path(source).name
    # The first run compiles the shaders.
    _, report = (setting.bench(source, "--no-cache") for _ in range(2))
    reading = None if decoding_ms is None else ("info --stats and a frame", decoding_ms + report["frame_ms"])
    yield Figure(f"{name}, first picture", report["first_image_ms"], "ms", reading)
    yield Figure(f"{name}, last page", report["converged_ms"], "ms", reading)
    yield Figure(f"{name}, still frame", report["frame_ms"], "ms", setting.display)


def flying(setting: Setting, source: Path | str) -> Iterator[Figure]:
    report = setting.bench(source, "--flight", "--frames", setting.size.flight)
    yield Figure(f"{Path(source).name}, flying, 99th percentile", report["flight_p99_ms"], "ms", setting.display)


def files(setting: Setting) -> Iterator[Figure]:
    """Real files of each kind, still and in flight, beside decoding all of the file once."""
    for path in setting.real(*KINDS):
        yield from loading(setting, path, typical(setting.brickyard, "info", path, "--stats"))
    for path in setting.real("volume"):
        yield from flying(setting, path)


def demos(setting: Setting) -> Iterator[Figure]:
    """Computed inputs of each kind, which when large are far larger than any memory."""
    side = 65536 if setting.is_large else 256
    for name in (f"demo:coral:{side}", f"demo:map:{8 * side}", f"demo:terrain:{max(side, 2048)}", "demo:forest"):
        yield from loading(setting, name, None)
    yield from flying(setting, f"demo:vessels:{side}")


def films(setting: Setting) -> Iterator[Figure]:
    """`film` round real files, and `pick`, beside `render` of one picture."""
    count, folder = 4 * setting.size.frames, setting.work / "film"
    for path in setting.real("volume", "mesh", "world"):
        options = [path, "--size", setting.size.picture]
        one = typical(setting.brickyard, "render", *options, "-o", setting.work / "still.png")
        film = milliseconds(setting.brickyard, "film", *options, "-o", folder, "--turntable", "--frames", count)
        shutil.rmtree(folder)
        live = ("a live frame", setting.bench(path)["frame_ms"])
        yield Figure(f"film {path.name}, each further frame", (film - one) / (count - 1), "ms", live)
        if setting.real_files[path]["kind"] == "volume":
            middle = ",".join(str(int(side) // 2) for side in setting.size.picture.split("x"))
            picked = typical(setting.brickyard, "pick", *options, "--at", middle)
            yield Figure(f"pick {path.name}", picked, "ms", ("render", one))


PARTS = [Part(measure.__name__, "command", measure) for measure in (start, files, demos, films)]
