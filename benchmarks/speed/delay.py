"""A switch that holds each frame for a while: `python -m benchmarks.speed.delay SECONDS PORT...`.

It stands in for tc's netem, which not every kernel has. It runs in the switch's namespace, on ports that
have been taken off the bridge, and adds some tens of microseconds of its own.
"""

import select
import socket
import sys
import time
from collections import deque
from collections.abc import Sequence

_ALL_PROTOCOLS = 3
_PACKET_LEVEL, _WITH_OFFLOAD_HEADER = 263, 15
"""With this header, a frame keeps its size of up to 64 kB and needs no checksum."""
_DESTINATION, _SOURCE = slice(10, 16), slice(16, 22)
_BUFFER_BYTES = 1 << 22


def forward(ports: Sequence[socket.socket], seconds: float) -> None:
    port_of: dict[bytes, socket.socket] = {}
    held: deque[tuple[float, bytes, socket.socket]] = deque()
    while True:
        wait = max(0.0, held[0][0] - time.monotonic()) if held else None
        for port in select.select(ports, [], [], wait)[0]:
            frame = port.recv(1 << 17)
            port_of[frame[_SOURCE]] = port
            held.append((time.monotonic() + seconds, frame, port))
        while held and held[0][0] <= time.monotonic():
            _, frame, origin = held.popleft()
            known = port_of.get(frame[_DESTINATION])
            for port in [known] if known else set(ports) - {origin}:
                port.send(frame)


def _open_port(name: str) -> socket.socket:
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    port.setsockopt(_PACKET_LEVEL, _WITH_OFFLOAD_HEADER, 1)
    port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
    port.bind((name, _ALL_PROTOCOLS))
    return port


if __name__ == "__main__":
    forward([_open_port(name) for name in sys.argv[2:]], float(sys.argv[1]))
