"""Exceptions, Ctrl-C, the GIL, progress, forks and exits."""

import signal
import threading
import time
import traceback
from pathlib import Path

import numpy as np
import pytest
from samples import SIZE, blobs, python, stored

import brickyard

# Each would take far longer than any test may.
ENDLESS = {
    "drawing": lambda report: brickyard.render(blobs(), size=(8192, 8192), samples=1024, progress=report),
    "converting": lambda report: brickyard.convert("demo:coral:16384", "coral.ome.zarr", progress=report),
    "filming": lambda report: brickyard.film(
        blobs(), "frames", size=SIZE, turntable=True, frames=10**5, progress=report
    ),
    "measuring": lambda report: brickyard.open("demo:coral:65536").statistics(progress=report),
}


class Unplugged(Exception):
    pass


class Hooked:
    """An array that calls a function before each read."""

    def __init__(self, hook):
        self.values, self.hook = blobs(), hook
        self.shape, self.dtype = self.values.shape, self.values.dtype

    def __getitem__(self, box):
        self.hook()
        return self.values[box]


@pytest.mark.parametrize(
    "use",
    [
        lambda array: brickyard.render(array, size=SIZE),
        lambda array: brickyard.render(array, size=SIZE, window=(0, 9), mode="mip", slice=None, level=0),
        lambda array: brickyard.render(blobs(), size=SIZE, labels=array),
        lambda array: brickyard.convert(array, "out.ome.zarr"),
        lambda array: brickyard.film(array, "frames", size=SIZE, turntable=True),
        lambda array: brickyard.open(array).statistics(),
    ],
)
def test_an_arrays_exception_reaches_the_caller_as_it_was_raised(use):
    error = Unplugged("the disk\nis gone", 5)

    def fail():
        raise error

    with pytest.raises(Unplugged) as caught:
        use(Hooked(fail))
    assert caught.value is error
    assert "fail" in [frame.name for frame in traceback.extract_tb(error.__traceback__)]
    assert not Path("out.ome.zarr").exists()


def test_a_renderer_tries_a_failed_read_again():
    faults = [Unplugged()]

    def fail_once():
        if faults:
            raise faults.pop()

    renderer = brickyard.Renderer(Hooked(fail_once), size=SIZE)
    with pytest.raises(Unplugged):
        renderer.render()
    assert np.array_equal(renderer.render(), brickyard.render(blobs(), size=SIZE))


@pytest.mark.parametrize("task", ENDLESS)
def test_another_thread_runs_meanwhile_and_ctrl_c_ends_the_work(task):
    is_working = threading.Event()

    def press_ctrl_c():
        is_working.wait()
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press_ctrl_c, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        ENDLESS[task](lambda done: done > 0 and is_working.set())
    assert not Path("coral.ome.zarr").exists()


def test_an_interrupted_renderer_is_free_for_the_next_picture():
    def give_up(done):
        if done > 0:
            raise Unplugged

    renderer = brickyard.Renderer(blobs())
    with pytest.raises(Unplugged):
        renderer.render(size=(8192, 8192), samples=1024, progress=give_up)
    assert np.array_equal(renderer.render(size=SIZE), brickyard.render(blobs(), size=SIZE))


def test_ctrl_c_does_not_wait_for_a_read_that_hangs():
    released = threading.Event()
    with pytest.raises(KeyboardInterrupt):
        stored(Hooked(lambda: (signal.raise_signal(signal.SIGINT), released.wait())), threads=1)
    released.set()


def test_progress_rises_to_one_and_a_bar_is_shown_only_if_wanted(capsys):
    told, slow = [], Hooked(lambda: time.sleep(0.2))
    brickyard.convert(slow, "one.ome.zarr", progress=told.append)
    assert len(told) > 1 and told == sorted(told) and told[-1] == 1
    brickyard.convert(slow, "two.ome.zarr")
    assert capsys.readouterr().err == ""
    brickyard.convert(slow, "three.ome.zarr", progress=True)
    assert "converting:" in capsys.readouterr().err


def test_a_fork_is_refused_only_once_there_are_threads_to_lose():
    outcomes = python("""
import multiprocessing, brickyard

def draw():
    return brickyard.render(source, size=(8, 8)).shape

def in_a_fork():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply(draw))
        except RuntimeError as error:
            print(error)

source = brickyard.open("demo:coral:64")
in_a_fork()
draw()
in_a_fork()
""").splitlines()
    assert outcomes[0] == "(8, 8, 3)" and '"spawn"' in outcomes[1]


def test_python_exits_cleanly_with_reads_under_way():
    said = python("""
import time, numpy as np, brickyard

class Slow:
    shape, dtype, chunks = (512, 512, 512), np.dtype("u1"), (64, 64, 64)

    def __getitem__(self, box):
        for _ in range(900):
            time.sleep(0.001)
        return np.zeros(self.chunks, self.dtype)

try:
    brickyard.render(Slow(), progress=lambda done: 1 / 0)
except ZeroDivisionError:
    print("stopped")
""")
    assert said == "stopped"
