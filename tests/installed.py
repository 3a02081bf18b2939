"""Checks an installed package, with nothing but its own dependencies. Run it as a script."""

import tempfile
import urllib.request
from pathlib import Path

import numpy as np

import brickyard

package = Path(brickyard.__file__).parent
assert "site-packages" in package.parts
assert (package / "py.typed").exists() and (package / "_native.pyi").exists()

z, y, x = np.indices((48, 48, 48)) - 24
ball = (x * x + y * y + z * z < 400).astype(np.uint16) * 900
with tempfile.TemporaryDirectory() as folder:
    picture = brickyard.render(brickyard.convert(ball, f"{folder}/ball.ome.zarr"), size=(64, 48))
assert picture.shape == (48, 64, 3) and picture[24, 32].min() > 50 and picture[0, 0].max() == 0

with brickyard.view(ball, show=False) as viewer:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert direct.open(viewer.url + "viewer_bg.wasm").read(4) == b"\0asm"
