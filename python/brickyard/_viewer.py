"""The live viewer, in a notebook or a browser."""

import html
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, Unpack

from . import _native
from ._keywords import Viewing, check
from ._machine import machine_json
from ._progress import in_notebook
from ._request import Scene, Subject

BUNDLE = Path(__file__).with_name("web")
BUNDLE_VARIABLE = "BRICKYARD_WEB_DIR"

_serving: "set[Viewer]" = set()
"""A page goes on working when the variable that held its viewer is gone."""


class Viewer:
    """A server for the viewer and one source, on threads of its own. A notebook shows it in a frame."""

    def __init__(self, server: _native.Server, height: int, folder: tempfile.TemporaryDirectory[str]) -> None:
        self._server, self._height, self._folder, self._closed = server, int(height), folder, threading.Event()
        _serving.add(self)

    @property
    def url(self) -> str:
        """Its address. Whoever has it, and can reach the port, can read the source."""
        return self._server.url

    def wait(self) -> None:
        """Keeps a script alive until Ctrl-C, or until another thread closes the viewer."""
        try:
            # On Windows, only a wait that ends can be interrupted.
            while not self._closed.wait(0.2):
                pass
        except KeyboardInterrupt:
            self.close()

    def close(self) -> None:
        """Stops the server, and lets go of the source."""
        self._server.close()
        self._folder.cleanup()
        self._closed.set()
        _serving.discard(self)

    def _open_in_browser(self) -> None:
        print(f"The viewer is at {self.url}", file=sys.stderr)
        # Without a desktop, a text browser would take over the terminal.
        if sys.platform in ("darwin", "win32") or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
            # Other users can read a browser's command line, so the token stays out of it.
            page = Path(self._folder.name, "viewer.html")
            page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(self.url)}">')
            webbrowser.open(page.as_uri())

    def _repr_html_(self) -> str | None:
        if self._closed.is_set():
            return None
        style = f"width: 100%; height: {self._height}px; border: 0"
        return f'<iframe src="{html.escape(self.url)}" style="{style}" allow="clipboard-write; fullscreen"></iframe>'

    def __repr__(self) -> str:
        return "<brickyard.Viewer, closed>" if self._closed.is_set() else f"<brickyard.Viewer at {self.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def view(
    source: Any,
    scene: Scene = None,
    *,
    height: int = 720,
    show: bool = True,
    port: int = 0,
    host: str = "127.0.0.1",
    allow_host: str | Sequence[str] = (),
    **options: Unpack[Viewing],
) -> Viewer:
    """Starts the live viewer, and returns at once. It draws in the browser, with WebGPU, and lasts until it is closed.

    Args:
        source: What `open` takes or gives. Of a `World`, the viewer gets a copy.
        scene: How it is shown at first, as for `render`.
        height: Of its frame in a notebook, in pixels.
        show: Outside a notebook, whether to print its address and open that in a browser.
        port: The port to listen on. By default, any that is free.
        host: The address to listen on. Nothing is encrypted, so prefer an SSH tunnel to any other.
        allow_host: Names other than localhost by which browsers may ask for it, such as a proxy's.
        **options: As for `render`, but for `gpu_memory` and `adapter`.
    """
    check(options, Viewing)
    bundle = Path(os.environ.get(BUNDLE_VARIABLE, BUNDLE))
    if not bundle.is_dir():
        raise RuntimeError(
            f"there is no web viewer in {bundle}; run scripts/web in brickyard's sources, "
            f"and set {BUNDLE_VARIABLE} to the folder that it prints"
        )
    subject, folder = Subject(source, scene, options), tempfile.TemporaryDirectory()
    name = subject.name
    if subject.world is not None and not subject.is_on_disk:
        name = os.path.join(folder.name, "world.bricks")
        subject.world.save(name)
    listening = (host, port, [allow_host] if isinstance(allow_host, str) else allow_host)
    request = subject.request(None, None, options)
    server = _native.Server(name, subject.sources, request, machine_json(options), bundle, listening)
    viewer = Viewer(server, height, folder)
    if show and not in_notebook():
        viewer._open_in_browser()
    return viewer
