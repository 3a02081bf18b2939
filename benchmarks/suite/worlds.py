"""Voxel worlds, beside NanoVDB."""

from collections.abc import Iterator

from .figure import Figure, speed_up
from .setting import Part, Setting, need, present


def worlds(setting: Setting) -> Iterator[Figure]:
    """worlds.py: rays beside NanoVDB, memory, and through Rust edits, growth and instances."""
    need("numpy", "numba", "PIL")
    present(setting.include / "nanovdb", "NanoVDB 10's headers, or --include")
    setting.example("world_speed")
    options = ["--width", setting.size.world, "--size", setting.size.picture, "--seed", setting.seed]
    *_, found = setting.script("worlds.py", *options, "--build", setting.build, "--include", setting.include)
    peer = f"NanoVDB ({found['nanovdb_device']})"
    yield speed_up("primary rays", found["primary_speed_up"], peer, setting.on_gpu(4))
    yield speed_up("with a shadow ray", found["shadow_speed_up"], peer, setting.on_gpu(4))
    yield Figure("depths that agree", 100 * found["depths_agree"], "%", at_least=99.9)
    yield Figure("depths that differ in a tenth of the memory", found["differ_at_a_tenth"], "", at_most=0)
    peer_bytes = ("NanoVDB", found["nanovdb_bytes_per_voxel"])
    yield Figure("memory for a solid voxel", found["bytes_per_voxel"], "bytes", peer_bytes, 1.8)
    yield Figure("edits", found["bricks_per_second"] / 1e6, "million bricks/s", at_least=setting.on_gpu(1))
    yield Figure("10,000 moving instances", found["instances_ms"], "ms", setting.display, setting.on_gpu(2))
    stall = ("the driver's own stall", found["driver_stall_ms"])
    yield Figure("the slowest frame while the pool grows", found["growth_ms"], "ms", stall, setting.on_gpu(1))


PARTS = [Part("worlds", "command", worlds)]
