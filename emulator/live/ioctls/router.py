"""Passes each suspended ioctl to the emulator that owns the pty, or back to the kernel.

This runs as a script, with the standard library alone. It is a separate process because a filter
cannot be removed, and a filter with no listener fails every call that it matches. So the router
stays until the last filtered process has ended, which may be long after the emulator has.
"""

import fcntl
import os
import select
import socket
import stat
import struct
from contextlib import suppress

# From linux/seccomp.h.
RECEIVE, SEND, STILL_WAITING = 0xC0502100, 0xC0182101, 0x80082102
NOTIFICATION = struct.Struct("=QI20xQQQ24x")  # id, thread, and the ioctl's three arguments
RESPONSE = struct.Struct("=QqiI")  # id, return value, minus errno, flags
CONTINUE = 1  # the flag that lets the kernel carry out the call

PROBE = 0x7E1ED  # the router returns this for an ioctl that has it in place of a descriptor
_CREDENTIALS = struct.Struct("iII")  # pid, uid, gid


def address_of(device: os.stat_result) -> str:
    """The abstract socket at which the owner of a pty listens."""
    pids = os.stat("/proc/self/ns/pid").st_ino  # noqa: PTH116 (pathlib is slow to import)
    return f"\0teled-ioctls-1/{pids}/{device.st_dev}/{device.st_rdev}"


def is_same_user(credentials: bytes) -> bool:
    """Any user can reach an abstract socket, so each end checks the other's SO_PEERCRED."""
    return bool(_CREDENTIALS.unpack(credentials)[1] == os.geteuid())


def credentials_option() -> tuple[int, int, int]:
    return socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size


def respond(listener: int, call: int, value: int = 0, error: int = 0, flags: int = 0) -> None:
    with suppress(OSError):  # it has been answered already, or its caller has gone
        fcntl.ioctl(listener, SEND, RESPONSE.pack(call, value, -error, flags))


def _forward(listener: int, notification: bytes) -> socket.socket | None:
    """Send the notification to the pty's owner, if it has one, and return the connection."""
    _, thread, fd, _, _ = NOTIFICATION.unpack(notification)
    owner = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)
    with suppress(OSError):
        device = os.stat(f"/proc/{thread}/fd/{fd & 0xFFFFFFFF}")  # noqa: PTH116
        if stat.S_ISCHR(device.st_mode):
            owner.connect(address_of(device))
            if is_same_user(owner.getsockopt(*credentials_option())):
                socket.send_fds(owner, [notification], [listener])
                return owner
    owner.close()
    return None


def route(listener: int) -> None:
    """The owner answers a call itself. If it closes the connection first, the kernel does."""
    forwarded: dict[int, tuple[socket.socket, int]] = {}  # one for each suspended thread
    poller = select.poll()
    poller.register(listener, select.POLLIN)
    while True:
        for ready, events in poller.poll():
            if ready != listener:
                poller.unregister(ready)
                connection, call = forwarded.pop(ready)
                connection.close()
                respond(listener, call, flags=CONTINUE)
                continue
            if events & select.POLLHUP:
                return
            notification = bytearray(NOTIFICATION.size)
            with suppress(OSError):  # a signal may have interrupted the call
                fcntl.ioctl(listener, RECEIVE, notification)
                call, _, fd, _, _ = NOTIFICATION.unpack(notification)
                if fd == PROBE:
                    respond(listener, call, PROBE)
                elif owner := _forward(listener, bytes(notification)):
                    forwarded[owner.fileno()] = owner, call
                    poller.register(owner, select.POLLIN)
                else:
                    respond(listener, call, flags=CONTINUE)


if __name__ == "__main__" and os.fork() == 0:  # so that the filtered process has no child to reap
    with socket.socket(fileno=0) as parent:
        listeners = socket.recv_fds(parent, 1, 1)[1]
    if listeners:
        route(listeners[0])
