import os
import signal

import pytest
from samples import ROOT

os.environ.setdefault("BRICKYARD_WEB_DIR", str(ROOT / "target/web/bundle"))


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BRICKYARD_CACHE_DIR", str(tmp_path / "cache"))


def pytest_configure():
    # A job that was started in the background inherits an ignored Ctrl-C, and its tests would never end.
    signal.signal(signal.SIGINT, signal.default_int_handler)
