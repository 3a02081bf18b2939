"""The viewer in headless Chromium, as `brickyard serve` gives it."""

import gzip
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import ROOT

from .figure import Figure
from .setting import KINDS, Part, Setting, Unavailable, need, present

WEBGPU = ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"]
PATIENCE_MS = 300_000
# Keeps the time of each of the page's frames, and when it last became idle.
STOPWATCH = """
window.stopwatch = { frames: [], idleAt: Infinity };
const request = requestAnimationFrame;
requestAnimationFrame = (frame) => request((time) => {
  const start = performance.now();
  frame(time);
  const end = performance.now();
  stopwatch.frames.push(end - start);
  stopwatch.idleAt = document.body.ariaBusy == "false" ? Math.min(stopwatch.idleAt, end) : Infinity;
});
"""
# The page is idle for a moment between some of its steps.
HAS_SETTLED = "() => performance.now() > stopwatch.idleAt + 500 || document.body.dataset.error"


def settled_at(tab: Any) -> float:
    """In milliseconds from the start of the visit."""
    tab.wait_for_function(HAS_SETTLED, polling=100, timeout=PATIENCE_MS)
    if error := tab.get_attribute("body", "data-error"):
        raise RuntimeError(error)
    return float(tab.evaluate("stopwatch.idleAt"))


def visit(setting: Setting, chromium: Any, source: Path) -> Iterator[Figure]:
    width, height = (1280, 720) if setting.is_large else (800, 480)
    native = setting.bench(source, picture=f"{width}x{height}")
    with (
        subprocess.Popen(
            [setting.brickyard, "serve", source], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server,
        chromium.new_context(viewport={"width": width, "height": height}) as context,
    ):
        try:
            context.add_init_script(STOPWATCH)
            tab = context.new_page()
            tab.goto(next(iter(server.stdout or [])).strip())
            beside = (f"bench on {native['adapter']}", native["device_ms"] + native["converged_ms"])
            yield Figure(f"{source.name}, from the address to the last page", settled_at(tab), "ms", beside)
            tab.mouse.move(0.6 * width, 0.5 * height)
            tab.mouse.down()
            tab.evaluate("stopwatch.frames = []")
            tab.mouse.move(0.8 * width, 0.6 * height, steps=4 * setting.size.frames)
            tab.mouse.up()
            settled_at(tab)
            slowest = max(tab.evaluate("stopwatch.frames"))
            yield Figure(f"{source.name}, the page's thread in a drag, worst", slowest, "ms", setting.display)
        finally:
            server.kill()


def page(setting: Setting) -> Iterator[Figure]:
    """The bundle's size, and loading and dragging in Chromium on its software driver."""
    bundle = present(Path(os.environ.get("BRICKYARD_WEB_DIR", ROOT / "target/web/bundle")), "scripts/web")
    size = sum(len(gzip.compress(file.read_bytes())) for file in bundle.iterdir())
    yield Figure("the bundle, with gzip", size / 1e6, "MB", at_most=4)
    need("playwright")
    from playwright.sync_api import sync_playwright

    if not (program := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")):
        raise Unavailable("there is no Chromium on the PATH, or in CHROMIUM")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=WEBGPU)
        for source in [setting.volume("cells"), *setting.real(*KINDS)]:
            yield from visit(setting, chromium, source)


PARTS = [Part("page", "browser", page)]
