"""What a real Jupyter kernel shows, and the viewer's server."""

import base64
import io
import re
import threading
import urllib.parse
import urllib.request
import webbrowser
from pathlib import Path

import pytest
from jupyter_client.manager import start_new_kernel
from PIL import Image
from samples import blobs

import brickyard


def fetch(url):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).read()


@pytest.fixture(scope="module")
def cell():
    manager, client = start_new_kernel()

    def run(code, on_output=lambda: None):
        shown = {}

        def note(message):
            shown.update(message["content"].get("data", {}))
            if message["msg_type"] == "stream" and "%" in message["content"]["text"]:
                shown["bar"] = message["content"]["text"]
                on_output()

        reply = client.execute_interactive(code, output_hook=note, timeout=120)
        return shown | {"error": reply["content"].get("ename")}

    run.interrupt = manager.interrupt_kernel
    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_picture_shows_inline(cell):
    shown = cell("import brickyard; brickyard.render('demo:coral:64', size=(40, 30), color='red')")
    picture = Image.open(io.BytesIO(base64.b64decode(shown["image/png"])))
    assert picture.size == (40, 30) and picture.getextrema()[0][1] > 100


def test_slow_work_shows_a_bar_and_the_kernel_can_be_interrupted(cell):
    presses = [cell.interrupt]
    shown = cell(
        "import brickyard; brickyard.open('demo:coral:65536').statistics()", lambda: presses and presses.pop()()
    )
    assert "reading:" in shown["bar"] and shown["error"] == "KeyboardInterrupt"


def test_the_viewer_shows_in_a_frame_and_outlives_its_variable(cell):
    frame = cell("import brickyard, numpy; brickyard.view(numpy.eye(9), height=400)")["text/html"]
    assert cell("%reset -f\nimport gc; gc.collect()")["error"] is None
    url = re.search(r'<iframe src="(http://127\.0\.0\.1:\d+/\w{32}/)" style="[^"]*height: 400px', frame)[1]
    assert b"<canvas" in fetch(url)


@pytest.mark.parametrize("make", [blobs, lambda: brickyard.World.from_array(blobs()), lambda: "demo:forest"])
def test_a_script_opens_a_browser_and_can_wait_for_the_viewer(make, monkeypatch, capsys):
    opened = []
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr(webbrowser, "open", opened.append)
    viewer = brickyard.view(make())
    address = urllib.parse.urlparse(viewer.url)
    assert viewer.url in capsys.readouterr().err and address.path not in opened[0]
    assert viewer.url in Path(urllib.request.url2pathname(urllib.parse.urlparse(opened[0]).path)).read_text()
    assert fetch(viewer.url + "viewer_bg.wasm").startswith(b"\0asm")
    threading.Thread(target=viewer.close).start()
    viewer.wait()
    assert viewer._repr_html_() is None and "closed" in repr(viewer)


def test_a_missing_viewer_names_the_command_that_builds_it(monkeypatch):
    monkeypatch.setenv("BRICKYARD_WEB_DIR", "nowhere")
    with pytest.raises(RuntimeError, match="scripts/web"):
        brickyard.view(blobs())
