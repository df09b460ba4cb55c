"""A stand-in daemon behind the real server, and a client that speaks raw lines to it."""

import json
import socket
import threading
from contextlib import asynccontextmanager, contextmanager, suppress

import trio

from teled.daemon.api import methods
from teled.daemon.api.errors import ApiError
from teled.daemon.api.schema import Captures, Chat, ChatText, Empty, Game, Peer, Status
from teled.daemon.api.server.listener import listening
from teled.daemon.api.server.server import Server

PEER = Peer("00ff", "Away")


def a_game(**changes):
    fields = {
        "id": "a1b2c3d4",
        "game": "pente",
        "options": {},
        "start": "",
        "peer": PEER,
        "suspended": False,
        "first": "home",
        "ply": 0,
        "turn": "home",
        "moves": (),
        "position": "",
        "captures": Captures(0, 0),
        "last": None,
        "result": None,
    }
    return Game(**fields | changes)


class FakeDaemon:
    """Notes each method. `answers` maps a kind of method to a result, an error or a coroutine."""

    def __init__(self, path):
        self.path = path
        self.server = Server(self, "run-1")
        self.status = Status(state="idle", baud=2400)
        self.game = None
        self.calls = []
        self.waiting = 0
        self.turn = trio.Event()
        self.answers = {methods.WaitForTurn: self._wait, methods.SendChat: self._say}

    def view(self):
        return self.status, self.game, Chat("", "")

    async def saved(self):
        pass

    async def handle(self, method):
        self.calls.append(method)
        await trio.lowlevel.checkpoint()
        usual = {methods.GetStatus: self.status, methods.GetGame: self.game}
        answer = (usual | self.answers).get(type(method), ApiError("no_game", "there is no game"))
        if isinstance(answer, Exception):
            raise answer
        return await answer(method) if callable(answer) else answer

    async def _wait(self, method):
        self.waiting += 1
        try:
            await self.turn.wait()
        finally:
            self.waiting -= 1
        return a_game()

    async def _say(self, method):
        self.server.publish(ChatText("home", method.text))
        return Empty()


@asynccontextmanager
async def serving(path):
    daemon = FakeDaemon(path)
    with listening(path, None) as listener:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(daemon.server.serve, listener)
            yield daemon
            nursery.cancel_scope.cancel()


@contextmanager
def serving_in_thread(path):
    """For blocking clients. The daemon gains `publish` and `stop`, for use from the caller."""
    ready, made = threading.Event(), []

    async def main():
        token, stopped = trio.lowlevel.current_trio_token(), trio.Event()
        async with serving(path) as daemon:

            def soon(function):
                with suppress(trio.RunFinishedError):
                    token.run_sync_soon(function)

            daemon.publish = lambda *events: soon(lambda: list(map(daemon.server.publish, events)))
            daemon.stop = lambda: soon(stopped.set)
            made.append(daemon)
            ready.set()
            await stopped.wait()

    thread = threading.Thread(target=trio.run, args=[main], daemon=True)
    thread.start()
    ready.wait()
    try:
        yield made[0]
    finally:
        made[0].stop()
        thread.join()


def line(method, id=1, **params):
    request = {"jsonrpc": "2.0", "method": method, "params": params}
    return json.dumps(request if id is ... else request | {"id": id}).encode() + b"\n"


def error_name(reply):
    return reply["error"]["data"]["name"]


class Raw:
    """A client that can misbehave."""

    def __init__(self, path):
        sock = socket.socket(socket.AF_UNIX)
        sock.connect(str(path))
        self.stream = trio.SocketStream(trio.socket.from_stdlib_socket(sock))
        self._buffer = bytearray()

    def close(self):
        self.stream.socket.close()

    async def send(self, data):
        await self.stream.send_all(data)

    async def read_line(self):
        while (end := self._buffer.find(b"\n")) < 0:
            try:
                data = await self.stream.receive_some()
            except trio.BrokenResourceError:
                data = b""
            if not data:
                return None
            self._buffer += data
        text = bytes(self._buffer[:end])
        del self._buffer[: end + 1]
        return text

    async def read(self):
        text = await self.read_line()
        return None if text is None else json.loads(text)

    async def read_all(self):
        messages = []
        while (message := await self.read()) is not None:
            messages.append(message)
        return messages

    async def ask(self, method, **params):
        await self.send(line(method, **params))
        return await self.read()
