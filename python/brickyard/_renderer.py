"""Drawing pictures."""

import json
from typing import Any, Self, Unpack

from . import _native
from ._keywords import Drawing, Look, check, only
from ._machine import gpu, machine_json
from ._picture import Picture
from ._progress import Meter, Progress
from ._request import Scene, Size, Subject


class Renderer:
    """Draws one source many times, and keeps its caches from picture to picture.

    It takes what `render` does, as the defaults of its pictures. It shows the edits to a `World`, but not those to
    an array that it has already read, until it is closed. Threads may share it, and take turns.
    """

    def __init__(self, source: Any, scene: Scene = None, size: Size = None, **options: Unpack[Drawing]) -> None:
        check(options, Drawing)
        self._subject = subject = Subject(source, scene, options)
        self._size, self._look = size, only(options, Look)
        self._gpu, self._machine = gpu(options.get("adapter")), machine_json(options)
        self._native = self._new_native(subject.name)

    def _new_native(self, name: str) -> _native.Renderer:
        world = self._subject.world
        own = None if world is None else world._native
        return _native.Renderer(name, self._subject.sources, own, self._gpu, self._machine)

    def _request(self, scene: Scene, size: Size, look: Look) -> tuple[str, str]:
        check(look, Look)
        return self._subject.request(scene, self._size if size is None else size, {**self._look, **look})

    @property
    def adapter(self) -> str:
        """The name of the device that draws."""
        return self._gpu.name

    def render(
        self,
        scene: Scene = None,
        size: Size = None,
        *,
        depth: bool = False,
        progress: Progress = None,
        **look: Unpack[Look],
    ) -> Picture:
        """The final picture. Each key of `scene`, and each keyword, replaces the renderer's own for this picture."""
        with Meter("rendering", progress) as meter:
            pixels, depths, drawn = self._native.render(self._request(scene, size, look), depth, meter)
        picture = pixels.view(Picture)
        picture.depth, picture._scene, picture._input = depths, drawn, self._subject.name
        return picture

    def pick(self, x: int, y: int, scene: Scene = None, size: Size = None, **look: Unpack[Look]) -> Any:
        """What shows in a pixel of the picture that `render` gives, as the dict that `brickyard pick` prints, or None."""
        return json.loads(self._native.pick(self._request(scene, size, look), (x, y)))

    def close(self) -> None:
        """Frees its memory. A later picture reads the source afresh."""
        self._native.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def render(
    source: Any,
    scene: Scene = None,
    size: Size = None,
    *,
    depth: bool = False,
    progress: Progress = None,
    **options: Unpack[Drawing],
) -> Picture:
    """Draws the final picture of a source, as a uint8 array of shape (height, width, 3), or 4 with transparency.

    Args:
        source: What `open` takes or gives. A NumPy array is not copied, and a lazy one is read a chunk at a time.
        scene: A dict, a JSON file, or a PNG that brickyard wrote. What it leaves out is chosen to suit the data.
        size: Width and height. The default is the scene's, or else (1920, 1080).
        depth: Whether to fill in `Picture.depth`.
        progress: Whether to show a bar, or a function to tell the fraction done.
        **options: Those of `open`; `labels` and `overlays`; the command's choices, such as `mode`, `window`, `color`,
            `colormap`, `slice`, `azimuth`, `zoom`, `lighting` and `scale_bar`, which override the scene; and
            `gpu_memory`, `ram`, `threads`, `adapter` and `cache`, which never change the picture.

    Raises:
        OSError: If a file cannot be read. What an array raises is raised as it is.
        ValueError: If the scene or an option does not fit the source.
        MemoryError: If a budget is too small.
    """
    with Renderer(source, scene, size, **options) as renderer:
        return renderer.render(depth=depth, progress=progress)
