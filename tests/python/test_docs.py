"""Runs the examples in the README and the docs, on small files and for small pictures."""

import functools
import http.server
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import webbrowser
from pathlib import Path

import distributed
import pytest
import stand_ins
from samples import LOOPBACK, ROOT, blobs

import brickyard

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# What a shell example may start with if it is not run here, and what covers it instead.
ELSEWHERE = {
    "scripts/(demo|test|web)": "CI builds and tests as they do",
    "pip |cargo (install|add) ": "scripts/check-installs",
    "cargo run .*--example (embed|virtual_texture|game_loop)": "each example's own test",
    "brickyard view": "tests/viewer, under Xvfb",
    "cargo build .*--examples && scripts/web": "CI builds the same targets",
    "SOAK_FRAMES=": "the same test, for fewer frames",
    "scripts/fuzz": "the command's tests replay its seeds through the same harness",
    "cargo doc ": "nothing: it opens a browser",
    r"benchmarks/|\.\./shared/bench/|cargo \w+ .*--example \w+_speed|\w+_speed ": "nothing: they are benchmarks",
}

# Each runs its job here and now.
STAND_INS = """
ssh() { "${@:4}"; }
sbatch() {
    local last=1
    [[ "$*" =~ --array=1-([0-9]+) ]] && last=${BASH_REMATCH[1]}
    seq "$last" | xargs -P 0 -I TASK env SLURM_ARRAY_TASK_ID=TASK sh -c "${!#}" >&2 && echo 1
}
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    stand_ins.write_all(folder)
    command = folder / "bin/brickyard"
    command.parent.mkdir()
    command.write_text(f"#!{sys.executable}\n" + Path(__file__).with_name("shrunk_command.py").read_text())
    command.chmod(0o755)
    return folder


@pytest.fixture(scope="module")
def server(inputs):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(stand_ins.Files, directory=inputs)) as own:
        threading.Thread(target=own.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{own.server_port}"
        own.shutdown()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_is_of_a_kind_that_is_tested(page):
    openings = re.findall(r"^ *```(.*)$", page.read_text(), re.MULTILINE)[::2]
    assert set(openings) <= {"sh", "python", "json", "rust", "text"}


@pages_with("sh")
def test_shell_examples_succeed(page, inputs, server):
    shutil.copytree(inputs, ".", dirs_exist_ok=True)
    environment = os.environ | {"PATH": f"{inputs}/bin:{os.environ['PATH']}", "no_proxy": "127.0.0.1"}
    environment |= {"AWS_ACCESS_KEY_ID": "unused", "AWS_SECRET_ACCESS_KEY": "unused", "AWS_REGION": "us-east-1"}
    for block in blocks(page, "sh"):
        lines = [line for line in block.replace("\\\n", "").splitlines() if not re.match("|".join(ELSEWHERE), line)]
        script = re.sub(r"https://([\w.]+\.)?example\.org", server, "\n".join(lines))
        script = re.sub(r"--port \d+", "--port 0", script).replace(" /data/", " data/")
        for line in script.splitlines():
            assert re.match(r"(brickyard |for |ssh |sbatch |\w+=|#|$)", line), f"nothing tests: {line}"
            assert "://" not in line or server in line, f"it would leave this machine: {line}"
        done = subprocess.run(["bash", "-euc", STAND_INS + script], env=environment, capture_output=True, check=False)
        assert done.returncode == 0, f"{script}\n{done.stderr.decode()}"


@pages_with("python")
def test_python_examples_run(page, inputs, monkeypatch):
    shutil.copytree(inputs, ".", dirs_exist_ok=True)
    film, client = brickyard.film, distributed.Client
    monkeypatch.setattr(
        brickyard, "film", lambda *given, **named: film(*given, **named | {"frames": 2, "size": (96, 72)})
    )
    monkeypatch.setattr(distributed, "Client", functools.partial(client, **LOOPBACK))
    monkeypatch.setattr(webbrowser, "open", lambda url: True)
    before, names = set(Path().iterdir()), {}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)  # noqa: S102
    written = {name for block in blocks(page, "python") for name in re.findall(r'"(\w+\.(?:png|mp4|bricks))"', block)}
    assert written <= {path.name for path in set(Path().iterdir()) - before}
    assert "brickyard" in names


@pages_with("json")
def test_scenes_are_drawn(page):
    for number, scene in enumerate(map(json.loads, blocks(page, "json"))):
        frames = brickyard.film(blobs(), f"film{number}", scene, (96, 72), turntable="film" not in scene, frames=2)
        assert len(list(frames.glob("*.png"))) == 2


@pages_with("rust")
def test_rust_examples_are_excerpts_of_what_cargo_tests(page):
    sources = [path.read_text() for path in ROOT.glob("crates/brickyard/**/*.rs")]
    tested = [source for source in sources if "#[test]" in source or "//! ```" in source]
    for block in blocks(page, "rust"):
        lines = [line.split("//")[0].strip() for line in block.splitlines()]
        in_order = ".*?".join(re.escape(line) for line in lines if line)
        assert any(
            re.search(in_order, source, re.DOTALL) for source in tested if all(line in source for line in lines)
        ), block
