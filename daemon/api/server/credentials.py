"""Finds out which process is at the other end of a Unix socket."""

import socket
import struct
import sys
from typing import NamedTuple


class Credentials(NamedTuple):
    """`pid` is 0 if it is unknown, as for a process in another pid namespace."""

    pid: int
    uid: int | None


def peer_of(connected: socket.socket) -> Credentials:
    if sys.platform != "linux":
        return Credentials(0, None)
    pid, uid, _ = struct.unpack(
        "iII", connected.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    )
    return Credentials(pid, uid)
