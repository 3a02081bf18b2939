"""What every part is given: the size, the programs, and inputs that follow from the seed."""

import importlib.util
import json
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from common import PEERS, ROOT, Json, run

from .figure import Figure

KINDS = ("volume", "image", "mesh", "world")


class Unavailable(Exception):
    """Says what a part lacks on this machine."""


@dataclass(frozen=True)
class Size:
    name: str
    picture: str
    frames: int
    flight: int
    # The sides of the synthetic inputs.
    volume: int
    store: int
    slide: int
    world: int
    # The real files of each kind.
    files: int


SIZES = {
    "small": Size("small", "480x270", frames=5, flight=24, volume=192, store=384, slide=6000, world=512, files=1),
    "large": Size(
        "large", "1920x1080", frames=15, flight=240, volume=1024, store=2580, slide=26458, world=4096, files=2
    ),
}


@dataclass(frozen=True)
class Setting:
    size: Size
    seed: int
    work: Path
    build: Path
    corpus: Path
    include: Path

    @property
    def is_large(self) -> bool:
        return self.size.name == "large"

    @cached_property
    def adapter(self) -> str:
        return str(self.bench("demo:coral:16")["adapter"])

    @property
    def is_software(self) -> bool:
        return any(name in self.adapter.lower() for name in ("llvmpipe", "swiftshader", "basic render"))

    @property
    def display(self) -> tuple[str, float] | None:
        """What a frame may take. A software driver would only crowd the list of gaps with it."""
        return None if self.is_software else ("a frame at 60 Hz", 1e3 / 60)

    def if_large(self, target: float) -> float | None:
        """A target that is stated for the large inputs."""
        return target if self.is_large else None

    def on_gpu(self, target: float) -> float | None:
        """A target that is stated for the large inputs on a graphics card."""
        return None if self.is_software else self.if_large(target)

    @property
    def brickyard(self) -> Path:
        return present(self.build / "brickyard", "cargo build --release")

    def example(self, name: str) -> Path:
        return present(self.build / "examples" / name, f"cargo build --release --workspace --example {name}")

    def bench(self, source: object, *options: object, picture: str | None = None) -> Json:
        frames = [] if "--frames" in options else ["--frames", self.size.frames]
        return run(
            self.brickyard, "bench", source, "--json", "--size", picture or self.size.picture, *frames, *options
        )[0]

    def script(self, name: str, *arguments: object, env: dict[str, str] | None = None) -> list[Json]:
        return run(sys.executable, ROOT / "benchmarks" / name, *arguments, env=env)

    def peer(self, name: str, *arguments: object, env: dict[str, str] | None = None) -> list[Json]:
        return run(sys.executable, present(PEERS / name, "the shared benchmarks"), *arguments, env=env)

    def volume(self, kind: str, side: int | None = None) -> Path:
        """A synthetic volume, with its scenes beside it. Each is made once."""
        need("numpy", "tensorstore")
        side = side or self.size.volume
        path = self.work / f"{kind}-{side}.ome.zarr"
        if not path.exists():
            self.peer("make_volume.py", kind, path, "--size", side, "--seed", self.seed)
        return path

    @cached_property
    def real_files(self) -> dict[Path, Json]:
        """Every input of the corpus, with what `info` and the manifest say of it."""
        entries = json.loads(present(self.corpus / "manifest.json", "--corpus").read_text())["entries"]
        paths = {self.corpus / entry["path"]: entry["bytes"] for entry in entries}
        return {path: run(self.brickyard, "info", path, "--json")[0] | {"bytes": size} for path, size in paths.items()}

    def real(self, *kinds: str) -> list[Path]:
        """Files of each kind, drawn by the seed: from the larger half of the corpus if the size is large."""
        drawn = []
        for kind in kinds:
            paths = [path for path, info in self.real_files.items() if info["kind"] == kind]
            paths.sort(key=lambda path: self.real_files[path]["bytes"])
            paths = paths[len(paths) // 2 :] if self.is_large else paths
            drawn += random.Random(f"{self.seed} {kind}").sample(paths, min(self.size.files, len(paths)))
        return drawn

    @property
    def tissue(self) -> Path:
        return present(self.corpus / "tiff/CMU-1-Small-Region.svs", "--corpus")


@dataclass(frozen=True)
class Part:
    name: str
    interface: str
    measure: Callable[[Setting], Iterator[Figure]]


def present(path: Path, remedy: str) -> Path:
    if not path.exists():
        raise Unavailable(f"there is no {path}; it needs {remedy}")
    return path


def need(*modules: str) -> None:
    if missing := [name for name in modules if importlib.util.find_spec(name) is None]:
        raise Unavailable(f"Python lacks {', '.join(missing)}")


def scenes_of(volume: Path) -> list[Path]:
    return sorted(volume.parent.glob(f"{volume.name}.*.json"))
