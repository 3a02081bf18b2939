"""A window and a page that can be used alike, and what their pixels are compared with."""

import io
import json
import os
import struct
import subprocess
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import numpy as np
from PIL import Image, ImageGrab

ROOT = Path(__file__).parents[2]
BRICKYARD = os.environ.get("BRICKYARD", ROOT / "target/release/brickyard")
BUNDLE = Path(os.environ.get("BRICKYARD_WEB_DIR", ROOT / "target/web/bundle"))
# The software drivers take their time over each pixel.
SIZE = (800, 480)
PATIENCE = 120
# The scale bar and the axes keep within so many pixels of a pane's bottom.
MARKS = 84
ACCENT = (236, 150, 72)
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
FROM_ABOVE = {
    "lighting": "none",
    "camera": {"eye": [0.5, 30, 0.5], "target": [0.5, 0, 0.5], "up": [0, 0, -1], "height": 24},
}


def brickyard(*arguments, check=False, **options):
    return subprocess.run([BRICKYARD, *map(str, arguments)], capture_output=True, text=True, check=check, **options)


def render(folder, source, like, *arguments):
    size = f"{like.shape[1]}x{like.shape[0]}"
    brickyard("render", source, "-o", folder / "render.png", "--size", size, *arguments, check=True)
    picture = np.asarray(Image.open(folder / "render.png").convert("RGB"))
    assert picture.mean() > 1, "the picture is blank"
    return picture


def decibels(one, other):
    error = np.mean((one[:-MARKS].astype(float) - other[:-MARKS]) ** 2)
    return 10 * np.log10(255**2 / max(error, 1e-9))


def write_floor(path):
    """A .vox file of blue voxels round the origin. Its first colour, which the brush starts with, is red."""

    def chunk(name, content, children=b""):
        return name + struct.pack("<II", len(content), len(children)) + content + children

    voxels = b"".join(bytes([x, y, 0, 3]) for x in range(16) for y in range(16))
    palette = b"".join(bytes([*color, 255]) for color in [RED, GREEN] + [BLUE] * 254)
    parts = [(b"SIZE", struct.pack("<3I", 16, 16, 1)), (b"XYZI", struct.pack("<I", 256) + voxels), (b"RGBA", palette)]
    path.write_bytes(b"VOX " + struct.pack("<I", 150) + chunk(b"MAIN", b"", b"".join(chunk(*part) for part in parts)))
    return path


class Screen:
    def until(self, holds, what):
        deadline = time.monotonic() + PATIENCE
        while not (found := holds()):
            assert time.monotonic() < deadline, f"waited in vain for {what}"
            self.pause(0.1)
        return found

    def box(self):
        """Left, top, right and bottom of the pane, whose edges are black where the panels' are not."""
        black = (self.shot() == 0).all(axis=2)
        columns, rows = (np.flatnonzero(black.sum(axis=axis) > 40) for axis in (0, 1))
        return columns[0], rows[0], columns[-1] + 1, rows[-1] + 1

    def middle(self):
        left, top, right, bottom = self.box()
        return int(left + right) // 2, int(top + bottom) // 2

    def picture(self):
        self.move(500, 8)
        self.settle()
        left, top, right, bottom = self.box()
        return self.shot()[top:bottom, left:right]

    def color_in_the_middle(self):
        picture = self.picture()
        return tuple(picture[picture.shape[0] // 2, picture.shape[1] // 2])

    def click(self, x, y):
        self.drag((x, y), (x, y))

    def drag(self, start, end):
        steps = [lambda: self.move(*start), lambda: self.button(True)]
        steps += [lambda at=at: self.move(*map(int, at)) for at in np.linspace(start, end, 4)[1:] if start != end]
        for step in [*steps, lambda: self.button(False)]:
            step()
            self.pause(0.08)
        self.settle()

    def raise_the_window(self):
        """Drags the lower handle of the histogram, which is the first thing in the accent's colour among the controls."""
        rows, columns = np.nonzero((self.shot()[:, :280] == ACCENT).all(axis=2))
        self.drag((int(columns.min()) + 3, int(rows.mean())), (190, int(rows.mean())))


class Window(Screen):
    def __init__(self, process, environment):
        self.process, self.environment = process, environment
        self.find()

    def find(self):
        # With no window manager, nobody else gives it the keys.
        self.id = self.until(lambda: self.xdotool("search", "--onlyvisible", "--name", "brickyard"), "a window")
        self.xdotool("windowfocus", self.id)
        self.settle()

    def xdotool(self, *words):
        assert self.process.poll() is None, "the viewer has stopped"
        return subprocess.run(
            ["xdotool", *map(str, words)], env=self.environment, capture_output=True, text=True, check=False
        ).stdout.strip()

    def pause(self, seconds):
        time.sleep(seconds)

    def shot(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.environment["DISPLAY"]).convert("RGB"))

    def move(self, x, y):
        self.xdotool("mousemove", x, y)

    def button(self, is_down):
        self.xdotool("mousedown" if is_down else "mouseup", 1)

    def key(self, name):
        self.xdotool("key", name.replace("Control", "ctrl").replace("Enter", "Return"))
        self.settle()

    def write(self, text):
        self.xdotool("type", text)
        self.settle()

    def ticks_in(self, seconds):
        def used():
            return sum(map(int, Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]))

        before = used()
        time.sleep(seconds)
        return used() - before

    def settle(self):
        self.until(lambda: self.ticks_in(0.35) == 0, "the viewer to use no CPU")


class Page(Screen):
    def __init__(self, tab, url, wait):
        self.tab, self.faults = tab, []
        tab.set_default_timeout(1000 * PATIENCE)
        tab.on("pageerror", lambda error: self.faults.append(str(error)))
        tab.goto(url)
        if wait:
            self.settle()

    def pause(self, seconds):
        self.tab.wait_for_timeout(1000 * seconds)

    def shot(self):
        return np.asarray(Image.open(io.BytesIO(self.tab.screenshot())).convert("RGB"))

    def move(self, x, y):
        self.tab.mouse.move(x, y)

    def button(self, is_down):
        (self.tab.mouse.down if is_down else self.tab.mouse.up)()

    def key(self, name):
        self.tab.keyboard.press(name)
        self.settle()

    def settle(self):
        def is_idle():
            self.tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
            assert not self.message().startswith("brickyard "), self.message()
            return self.tab.get_attribute("body", "aria-busy") == "false"

        self.until(lambda: is_idle() and not self.pause(0.3) and is_idle(), "the page to settle")

    def message(self):
        return self.tab.text_content("#message")

    def error(self):
        return self.tab.get_attribute("body", "data-error")

    def link(self):
        return self.tab.evaluate("location.href")

    def scene(self):
        return json.loads(parse_qs(urlsplit(self.link()).fragment)["scene"][0])
