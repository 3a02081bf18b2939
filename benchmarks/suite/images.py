"""Slides and virtual textures."""

from collections.abc import Iterator

from common import run

from .figure import Figure, speed_up
from .setting import Part, Setting, need


def pyramid(setting: Setting) -> Iterator[Figure]:
    """slide.py: a large picture to a lossless pyramid, beside libvips."""
    need("pyvips")
    (found,) = setting.script("slide.py", "convert", setting.brickyard, setting.tissue, "--side", setting.size.slide)
    yield speed_up("converting", found["libvips_seconds"] / found["seconds"], "libvips", setting.if_large(2))
    yield Figure("its output", found["size_over_libvips"], "x", ("libvips", 1), 1)
    yield Figure("its peak memory", found["peak_mib"], "MiB", at_most=512)


def jumps(setting: Setting) -> Iterator[Figure]:
    """slide.py: from a jump in a slide to a sharp view, beside OpenSlide."""
    need("pyvips", "openslide")
    options = ["--side", setting.size.slide, "--size", setting.size.picture, "--seed", setting.seed]
    (found,) = setting.script("slide.py", "jumps", setting.example("texture_speed"), setting.tissue, *options)
    peer = found["openslide_ms"]
    yield Figure("a jump", found["median_ms"], "ms", ("OpenSlide", peer), setting.on_gpu(min(15, peer / 2)))


def textures(setting: Setting) -> Iterator[Figure]:
    """texture_speed: sampling beside an ordinary texture, and a flight over a textured mesh."""
    call = setting.example("texture_speed"), setting.size.picture
    (found,) = run(*call, "sampling", setting.tissue)
    for name in ("bilinear", "trilinear", "anisotropic"):
        ordinary = found[name]["ordinary_ms"]
        target = setting.on_gpu(ordinary + 0.1) if name == "trilinear" else None
        yield Figure(name, found[name]["paged_ms"], "ms", ("an ordinary texture", ordinary), target)
    (found,) = run(*call, "flight", 240 if setting.is_large else 12)
    yield Figure("flying, 99th percentile", found["p99_ms"], "ms", setting.display)
    yield Figure("holes in that flight", found["hole_pixels"], "pixels", at_most=0)


PARTS = [Part("pyramid", "command", pyramid), Part("jumps", "rust", jumps), Part("textures", "rust", textures)]
