#!/usr/bin/env python3
"""Time `brickyard bench` on a local store that is served over a slow link, and count the chunks that it fetches.

    slow_link.py BRICKYARD STORE [--rate 10e6] [--round-trip 0.04] [-- BENCH OPTIONS]

All connections share the rate. Each request takes a round trip, and each new connection one more.
"""

import asyncio
import json
import math
import struct
import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from common import parser_for

SECONDS_A_PACKET = 0.0016


@dataclass
class Link:
    root: Path
    rate: float
    round_trip: float
    free_at: float = 0.0
    served: list[tuple[Path, int, int]] = field(default_factory=list)

    async def send(self, writer: asyncio.StreamWriter, data: bytes) -> None:
        size = int(self.rate * SECONDS_A_PACKET)
        # Only a link that was idle catches up with the clock, so that oversleeping does not lower the rate.
        self.free_at = max(self.free_at, time.monotonic())
        for start in range(0, len(data), size):
            packet = data[start : start + size]
            self.free_at += len(packet) / self.rate
            await asyncio.sleep(self.free_at - time.monotonic())
            writer.write(packet)
            await writer.drain()

    def answer(self, request: str) -> bytes:
        lines = request.split("\r\n")
        method, target, _ = lines[0].split(" ")
        path = (self.root / unquote(target).lstrip("/")).resolve()
        if not (path.is_relative_to(self.root) and path.is_file()):
            return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        size = path.stat().st_size
        start, end, head = 0, size, "HTTP/1.1 200 OK"
        for line in lines:
            if line.lower().startswith("range: bytes="):
                first, last = line.split("=")[1].split("-")
                start, end = (int(first), min(int(last) + 1, size)) if first else (max(size - int(last), 0), size)
                head = f"HTTP/1.1 206 Partial Content\r\nContent-Range: bytes {start}-{end - 1}/{size}"
        head += f'\r\nETag: "{path.stat().st_mtime_ns}"\r\nContent-Length: {end - start}\r\n\r\n'
        if method == "HEAD":
            return head.encode()
        self.served.append((path, start, end))
        with path.open("rb") as file:
            file.seek(start)
            return head.encode() + file.read(end - start)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(self.round_trip)
        try:
            while True:
                request = await reader.readuntil(b"\r\n\r\n")
                await asyncio.sleep(self.round_trip)
                await self.send(writer, self.answer(request.decode()))
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            writer.close()


def fetched_chunks(level: Path, served: list[tuple[Path, int, int]]) -> tuple[int, int]:
    """How many of a sharded array's stored chunks were fetched, and how many there are."""
    array = json.loads((level / "zarr.json").read_text())
    shard = array["chunk_grid"]["configuration"]["chunk_shape"]
    count = math.prod(shard) // math.prod(array["codecs"][0]["configuration"]["chunk_shape"])
    fetched = stored = 0
    for path in (path for path in (level / "c").rglob("*") if path.is_file()):
        ranges = [(start, end) for other, start, end in served if other == path]
        with path.open("rb") as file:
            file.seek(-16 * count - 4, 2)
            for offset, length in struct.iter_unpack("<QQ", file.read(16 * count)):
                stored += offset < 2**63
                fetched += any(start <= offset and offset + length <= end for start, end in ranges)
    return fetched, stored


async def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("brickyard")
    parser.add_argument("store", type=Path)
    parser.add_argument("--rate", type=float, default=10e6, help="bytes a second")
    parser.add_argument("--round-trip", type=float, default=0.04, help="seconds")
    parser.add_argument("options", nargs="*")
    args = parser.parse_intermixed_args()
    store = args.store.resolve()
    link = Link(store.parent, args.rate, args.round_trip)
    server = await asyncio.start_server(link.serve, "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/{store.name}"
    command = [args.brickyard, "bench", url, "--json", "--no-cache", *args.options]
    bench = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    report = json.loads((await bench.communicate())[0])
    report["requests"] = len(link.served)
    report["level_0_chunks_fetched"], report["level_0_chunks"] = fetched_chunks(store / "0", link.served)
    print(json.dumps(report))


if __name__ == "__main__":
    asyncio.run(main())
