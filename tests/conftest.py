import json
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def faulty_driver(tmp_path, monkeypatch):
    """Programs get the software driver, with the faults that tests/faults/driver.c describes."""
    library, manifest = tmp_path / "driver.so", tmp_path / "driver.json"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).parent / "faults/driver.c"], check=True)
    driver = {"library_path": str(library), "api_version": "1.1.0"}
    manifest.write_text(json.dumps({"file_format_version": "1.0.0", "ICD": driver}))
    monkeypatch.setenv("VK_DRIVER_FILES", str(manifest))
