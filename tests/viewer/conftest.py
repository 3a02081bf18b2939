"""Starts the real program in a window under Xvfb, and the real page in headless Chromium."""

import functools
import http.server
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from screens import BRICKYARD, BUNDLE, SIZE, Page, Window

WEBGPU = ["--enable-unsafe-webgpu", "--enable-features=Vulkan", "--use-vulkan=swiftshader", "--use-angle=swiftshader"]


@pytest.fixture
def started():
    """Starts programs, and stops them after the test."""
    processes = []

    def start(*command, **options):
        processes.append(subprocess.Popen(list(map(str, command)), text=True, **options))
        return processes[-1]

    yield start
    for process in reversed(processes):
        process.kill()
        process.wait()


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BRICKYARD_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def view(started):
    def view(*arguments):
        size = "{}x{}".format(*SIZE)
        server = started(
            "Xvfb", "-displayfd", 1, "-nolisten", "tcp", "-screen", 0, f"{size}x24", stdout=subprocess.PIPE
        )
        environment = {**os.environ, "DISPLAY": f":{server.stdout.readline().strip()}", "WINIT_X11_SCALE_FACTOR": "1"}
        environment.pop("WAYLAND_DISPLAY", None)
        return Window(started(BRICKYARD, "view", "--size", size, *arguments, env=environment), environment)

    return view


@pytest.fixture
def serve(started):
    """Gives the address that the server prints."""

    def serve(*arguments):
        url = started(BRICKYARD, "serve", *arguments, stdout=subprocess.PIPE).stdout.readline().strip()
        assert url, "the server did not start"
        return url

    return serve


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
        assert path, "there is no Chromium on the PATH, or in CHROMIUM"
        yield playwright.chromium.launch(executable_path=path, args=[*WEBGPU, "--disable-quic"])


@pytest.fixture
def visit(chromium):
    """Opens an address in a tab that knows nothing of the others."""
    pages = []

    def visit(url, script="", wait=True):
        context = chromium.new_context(viewport={"width": SIZE[0], "height": SIZE[1]})
        context.add_init_script(script)
        pages.append(Page(context.new_page(), url, wait))
        return pages[-1]

    yield visit
    for page in pages:
        page.tab.context.close()
    assert [fault for page in pages for fault in page.faults] == []


class Files(http.server.SimpleHTTPRequestHandler):
    """A static host with ranges. It lets other sites read, and grants them nothing more."""

    def end_headers(self):
        if "private" not in self.path:
            self.send_header("Access-Control-Allow-Origin", "*")
        super().end_headers()

    def do_GET(self):
        path, wanted = (
            Path(self.translate_path(self.path)),
            re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"] or ""),
        )
        if not (wanted and path.is_file()):
            return super().do_GET()
        whole, start = path.read_bytes(), int(wanted[1])
        part = whole[start : int(wanted[2]) + 1]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {start}-{start + len(part) - 1}/{len(whole)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *_):
        pass


@pytest.fixture
def host():
    """Serves a folder, by default the bundle, from an origin of its own."""
    servers = []

    def host(folder=BUNDLE):
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=folder)))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}/"

    yield host
    for server in servers:
        server.shutdown()
