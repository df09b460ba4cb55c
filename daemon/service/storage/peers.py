"""What a station remembers of the stations that it has met. Losing it loses no game."""

from contextlib import suppress

import msgspec

from teled.daemon.core.effects import KeptChat
from teled.daemon.service.storage.disk import Disk
from teled.wire.digests import greeting_digest

FORMAT = "teled-peer"
VERSION = 1
MAX_GREETINGS = 1000
MAX_FILE_BYTES = 8 << 10
MAX_CHATS = 32  # the latest peers'; each holds at most a link's queue


class _GreetingFile(msgspec.Struct):
    format: str
    version: int
    greeting: bytes


class Peers:
    """Greetings are kept on a disk, if there is one. Chat is kept only while the daemon runs."""

    def __init__(self, disk: Disk | None = None) -> None:
        self._disk = disk
        self._chats: dict[str, KeptChat] = {}

    def greeting(self, digest: bytes) -> bytes | None:
        """The greeting with that digest. A file that is missing or damaged is just not known."""
        if self._disk:
            with suppress(OSError, ValueError, RecursionError, msgspec.MsgspecError):
                data = self._disk.read(_name(digest), MAX_FILE_BYTES)
                stored = msgspec.json.decode(data.decode("utf-8-sig"), type=_GreetingFile)
                return stored.greeting if greeting_digest(stored.greeting) == digest else None
        return None

    def keep_greeting(self, greeting: bytes) -> None:
        if self._disk is None:
            return
        name = _name(greeting_digest(greeting))
        with suppress(OSError):  # the peer will send it whole again
            names = self._disk.names()
            if name in names or len(names) >= MAX_GREETINGS:
                self._disk.remove(name if name in names else names[0])
            stored = msgspec.json.encode(_GreetingFile(FORMAT, VERSION, greeting))
            self._disk.write(name, 0, stored + b"\n")

    def chat(self, peer: str) -> KeptChat | None:
        return self._chats.get(peer)

    def keep_chat(self, peer: str, chat: KeptChat) -> None:
        self._chats.pop(peer, None)
        self._chats[peer] = chat
        if len(self._chats) > MAX_CHATS:
            del self._chats[next(iter(self._chats))]


def _name(digest: bytes) -> str:
    return f"{digest.hex()}.json"
