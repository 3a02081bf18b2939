"""Draws data far larger than GPU memory: volumes, gigapixel images, textured meshes and voxel worlds.

Indices and shapes are in z, y, x order, as in NumPy. Positions in space are (x, y, z), as in a scene.
"""

from . import _native
from ._convert import convert
from ._film import film
from ._picture import Picture
from ._renderer import Renderer, render
from ._source import Source, open
from ._viewer import Viewer, view
from ._world import World

__all__ = ["Picture", "Renderer", "Source", "Viewer", "World", "convert", "film", "open", "render", "view"]
__version__ = _native.VERSION
