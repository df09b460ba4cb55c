"""Chat with a station, which arrives exactly once even if calls break or daemons restart.

Each direction is a stream of bytes, named by the sender's nonce in the call where it began. A
sender that has undelivered text from an earlier call says where in that stream it starts again.
The receiver knows how far it has read, and skips what it has.
"""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from msgspec.structs import replace

from teled.daemon.api.errors import ApiError
from teled.daemon.hall.talk import MAX_CHAT_BYTES
from teled.daemon.store.database import StorageFailed
from teled.daemon.store.mail import KeptChat
from teled.daemon.store.store import Store
from teled.wire.messages import ResumeChat


class ChatStreams:
    """Both directions of one call's chat."""

    def __init__(self, store: Store, peer_id: str, nonce: bytes, peer_nonce: bytes) -> None:
        self._store, self._peer_id = store, peer_id
        kept = store.mail.chat(peer_id)
        self._kept = kept if kept.unsent else replace(kept, sent_stream=nonce, sent_count=0)
        self._untaken = kept.unsent  # by the line
        self._trimmed = 0  # bytes of this call that have left the store
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._read_from = ResumeChat(peer_nonce, 0, 0)
        self._skip = 0
        self._read = 0  # in this call, skipped bytes included

    @property
    def unsent(self) -> int:
        return len(self._kept.unsent)

    def resumption(self) -> ResumeChat | None:
        kept = self._kept
        return ResumeChat(kept.sent_stream, kept.sent_count, self.unsent) if kept.unsent else None

    def write(self, text: str) -> None:
        """Raises ApiError."""
        if self.unsent + len(data := text.encode()) > MAX_CHAT_BYTES:
            raise ApiError("too_large", "nothing was queued: over 64 KiB of chat would be waiting")
        kept = replace(self._kept, unsent=self._kept.unsent + data)
        self._store.mail.keep_chat(self._peer_id, kept)
        self._store.database.if_rolled_back(partial(self._hold, self._kept, self._untaken))
        self._hold(kept, self._untaken + data)

    def _hold(self, kept: KeptChat, untaken: bytes) -> None:
        self._kept, self._untaken = kept, untaken

    def take(self) -> bytes:
        data, self._untaken = self._untaken, b""
        return data

    def note_delivered(self, count: int) -> None:
        """Forget the whole characters among so many bytes of this call."""
        kept, end = self._kept, count - self._trimmed
        while 0 < end < len(kept.unsent) and kept.unsent[end] & 0xC0 == 0x80:
            end -= 1
        if end:
            self._trimmed += end
            self._kept = replace(kept, unsent=kept.unsent[end:], sent_count=kept.sent_count + end)
            with suppress(StorageFailed):  # then the peer skips what it is sent again
                self._store.mail.keep_chat(self._peer_id, self._kept)

    def peer_resumes(self, resume: ResumeChat) -> None:
        kept, self._read_from = self._kept, resume
        if kept.read_stream == resume.stream:
            self._skip = min(max(kept.read_count - resume.offset, 0), resume.length)

    @contextmanager
    def reading(self, data: bytes) -> Iterator[str]:
        """Give the new text. What is saved of it within is saved together with how far it goes.

        Raises StorageFailed. The call must then end with no receipt, so that the text comes again.
        """
        text = self._decoder.decode(data[max(self._skip - self._read, 0) :])
        self._read += len(data)
        if self._read > self._skip:
            count = self._read_from.offset + self._read - len(self._decoder.getstate()[0])
            self._kept = replace(self._kept, read_stream=self._read_from.stream, read_count=count)
        with self._store.transaction():
            self._store.mail.keep_chat(self._peer_id, self._kept)
            yield text
