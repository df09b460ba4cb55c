"""Receives one pty's suspended ioctls from the router, and reaches into their callers' memory."""

import errno
import fcntl
import logging
import os
import re
import socket
import struct
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import trio

from teled.emulator.live.ioctls import router

SIGNAL_POLL_S = 0.1  # how soon a signal interrupts an ioctl that is waiting

logger = logging.getLogger("teled.emulator")


class Ioctl:
    """One suspended call. `argument` is a number or an address, as the request has it."""

    def __init__(self, listener: int, notification: bytes) -> None:
        self._listener = listener
        self._id, self._thread, _, request, argument = router.NOTIFICATION.unpack(notification)
        self.request: int = request & 0xFFFFFFFF
        self.argument: int = argument

    def read_int(self) -> int:
        with self._open_memory() as memory:
            data = memory.read(4)
        if len(data) < 4:
            raise OSError(errno.EFAULT, "the address is not mapped")
        return int(struct.unpack("I", data)[0])

    def write_ints(self, *values: int) -> None:
        with self._open_memory() as memory:
            memory.write(struct.pack(f"{len(values)}I", *values))

    def finish(self, error: int = 0) -> None:
        router.respond(self._listener, self._id, error=error)

    def is_interrupted(self) -> bool:
        """Whether the caller has gone, or has a signal that it cannot take while it waits."""
        try:
            self._check_waiting()
            status = Path(f"/proc/{self._thread}/status").read_bytes()
        except OSError:
            return True
        masks = dict(re.findall(rb"^(SigPnd|ShdPnd|SigBlk):\s(\w+)", status, re.MULTILINE))
        pending = int(masks[b"SigPnd"], 16) | int(masks[b"ShdPnd"], 16)
        return bool(pending & ~int(masks[b"SigBlk"], 16))

    def _check_waiting(self) -> None:
        fcntl.ioctl(self._listener, router.STILL_WAITING, struct.pack("Q", self._id))

    @contextmanager
    def _open_memory(self) -> Iterator[BinaryIO]:
        with Path(f"/proc/{self._thread}/mem").open("r+b", buffering=0) as memory:
            self._check_waiting()  # or the thread's id could be another's by now
            try:
                memory.seek(self.argument)
                yield memory
            except (OSError, OverflowError):
                raise OSError(errno.EFAULT, "the address is not mapped") from None


# Returns whether it has done all that the call asks. If not, the kernel carries it out as well.
Handler = Callable[[Ioctl], Awaitable[bool]]


def listen(device: Path) -> socket.socket:
    """Claim a pty's ioctls, until the socket is closed."""
    listening = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)
    try:
        listening.bind(router.address_of(device.stat()))
        listening.listen()
    except OSError:
        listening.close()
        raise
    return listening


async def serve(listening: socket.socket, handler: Handler) -> None:
    """Run `handler` for each ioctl. An OSError from it becomes the caller's errno."""
    async with trio.open_nursery() as nursery:
        while True:
            await trio.lowlevel.wait_readable(listening)
            await trio.lowlevel.checkpoint_if_cancelled()
            try:
                connection, _ = listening.accept()
            except OSError:  # no descriptor is free
                await trio.sleep(SIGNAL_POLL_S)
            else:
                nursery.start_soon(_serve_one, connection, handler)


async def _serve_one(connection: socket.socket, handler: Handler) -> None:
    with connection, suppress(OSError):
        if not router.is_same_user(connection.getsockopt(*router.credentials_option())):
            return
        await trio.lowlevel.wait_readable(connection)
        notification, listeners, _, _ = socket.recv_fds(connection, router.NOTIFICATION.size, 1)
        for listener in listeners:
            try:
                await _answer(Ioctl(listener, notification), handler)
            finally:
                os.close(listener)


async def _answer(call: Ioctl, handler: Handler) -> None:
    async with trio.open_nursery() as nursery:
        nursery.start_soon(_interrupt_on_signal, call, nursery.cancel_scope)
        try:
            if await handler(call):
                call.finish()
        except PermissionError as error:
            logger.warning("no control lines for a program: cannot open %s", error.filename)
        except OSError as error:
            call.finish(error.errno or errno.EIO)
        nursery.cancel_scope.cancel()


async def _interrupt_on_signal(call: Ioctl, scope: trio.CancelScope) -> None:
    await trio.sleep(SIGNAL_POLL_S)
    while not call.is_interrupted():  # noqa: ASYNC110 (the kernel gives no event)
        await trio.sleep(SIGNAL_POLL_S)
    call.finish(errno.EINTR)
    scope.cancel()
