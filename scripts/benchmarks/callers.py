"""Callers that are cheap enough to run by the thousand in one process, on asyncio's callbacks."""

import asyncio
import os
import re
import time
from collections.abc import Callable
from ipaddress import IPv4Address
from typing import Any, Self

from benchmarks.rig import GAME, NETWORK_BAUD, BenchError
from teled.daemon.api import methods, schema
from teled.daemon.hall.room import HallSettings
from teled.daemon.line import io
from teled.daemon.line.settings import LineSettings
from teled.daemon.station.station import Station
from teled.daemon.store.store import Store
from tests.support.processes import PATIENCE

_LOOPBACK = IPv4Address("127.0.0.1")
_CURSOR = rb"(?<!\x1b)\["  # drawn on the board only on the guest's own turn


class Caller(asyncio.Protocol):
    """A connection on loopback. As it stands, it is a caller of the bare relay."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.heard = b""  # since the last thing that was waited for
        self._awaited: tuple[Callable[[], object], asyncio.Future[float]] | None = None

    @classmethod
    async def dial(cls, port: int, number: int) -> Self:
        """Each has a loopback address of its own, as callers have."""
        loop, name, own = asyncio.get_running_loop(), f"Guest{number}", str(_LOOPBACK + number)
        _, caller = await loop.create_connection(
            lambda: cls(name), str(_LOOPBACK), port, local_addr=(own, 0)
        )
        return caller

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.heard += data
        self._check()

    def _check(self) -> None:
        if self._awaited and not self._awaited[1].done() and self._awaited[0]():
            self._awaited[1].set_result(time.monotonic())

    async def until(self, condition: Callable[[], object]) -> float:
        """Give the time at which it came true."""
        self._awaited = condition, asyncio.get_running_loop().create_future()
        self._check()
        try:
            return await asyncio.wait_for(self._awaited[1], PATIENCE)
        except TimeoutError:
            raise BenchError(f"{self.name} waited in vain, after {self.heard[-200:]!r}") from None

    async def expect(self, pattern: bytes) -> float:
        came_at = await self.until(lambda: re.search(pattern, self.heard))
        self.heard = b""
        return came_at

    async def ask(self, line: str, answer: bytes) -> float:
        """Type a line, and give the seconds until the answer."""
        began, self.heard = time.monotonic(), b""
        self.transport.write(f"{line}\r".encode())
        return await self.expect(answer) - began

    async def sign_in(self) -> None:
        """The relay asks for nothing."""

    async def start_game(self, other: Self) -> None:
        """This one moves first."""
        for each in (self, other):
            await each.ask(self.name, b"seated")

    def move(self, move: str) -> None:
        self.transport.write(f"{move}\r".encode())

    async def see(self, ply: int, move: str) -> float:
        """Give the time at which another's move was shown."""
        return await self.expect(move.encode())


class LineGuest(Caller):
    async def sign_in(self) -> None:
        """With no password."""
        await self.ask(f"\r{self.name}", b"Password: ")
        await self.ask("", b"> ")

    async def start_game(self, other: Self) -> None:
        await self.ask(f"challenge {other.name} {GAME}", b"\n> ")
        await other.ask(f"yes {self.name}", b"begins")

    async def see(self, ply: int, move: str) -> float:
        return await self.expect(f"plays {move}\r".encode())


class ScreenGuest(LineGuest):
    """80 by 24, in UTF-8 and full colour."""

    async def start_game(self, other: Self) -> None:
        await super().start_game(other)
        for each in (self, other):
            await each.ask("screen utf8 colour", b"Help")  # on the last row

    def move(self, move: str) -> None:
        self.heard = b""
        super().move(f"/{move}")

    async def see(self, ply: int, move: str) -> float:
        return await self.expect(_CURSOR)


class StationCaller(Caller):
    """A whole station, as `teled join` runs, but with its store in memory."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._began, self._events = time.monotonic(), list[schema.AnyEvent]()
        self._timer: asyncio.TimerHandle | None = None
        (store := Store(":memory:")).set("private_key", os.urandom(32))
        line = LineSettings(name=self.name, baud=NETWORK_BAUD, direct=True, port="socket://hall:1")
        hall = HallSettings(name=self.name)
        self._station = Station(store, hall, [(line, None)], os.urandom, time.time())
        self._station.listeners.append(self._events.append)
        [[self._connection]] = self._station.lines
        self._connection.put = self._put
        self._step(self._station.feed, self._connection, io.PortOpened())

    def _put(self, output: io.PortOutput) -> None:
        if isinstance(output, io.Write) and not self.transport.is_closing():
            self.transport.write(output.data)

    def data_received(self, data: bytes) -> None:
        self._step(self._station.feed, self._connection, io.Received(data))

    def _step(self, step: Callable[..., object], *arguments: object) -> None:
        step(*arguments, time.monotonic() - self._began)
        if self._timer:
            self._timer.cancel()
        if (due := self._station.deadline) is not None:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_at(self._began + due, self._step, self._station.tick)
        self._check()

    def _do(self, method: methods.Method) -> None:
        self._events.clear()
        self._step(self._station.request, self._station.owner, method)

    async def _event(self, kind: type, condition: Callable[[Any], bool] = bool) -> float:
        return await self.until(
            lambda: any(isinstance(each, kind) and condition(each) for each in self._events)
        )

    async def sign_in(self) -> None:
        await self._event(schema.StatusChanged, lambda event: event.status.state == "connected")

    async def start_game(self, other: Self) -> None:
        self._do(methods.AskForGame(GAME, against=other.name))
        await other._event(schema.Challenged)
        other._do(methods.AcceptChallenge(self.name))
        for each in (self, other):
            await each._event(schema.GameStarted)

    def move(self, move: str) -> None:
        self._do(methods.MakeMove(move))

    async def see(self, ply: int, move: str) -> float:
        return await self._event(schema.GameMoved, lambda event: event.game.ply == ply + 1)
