"""Chat with one peer, which arrives exactly once even if calls break in between.

Each direction is a stream of bytes, named by the sender's nonce in the call where it began. A
sender that has undelivered text from an earlier call says where in that stream it starts again.
The receiver knows how far it has read, and skips what it has.
"""

from collections.abc import Iterator

from teled.daemon.api.schema import ChatCleared, ChatText
from teled.daemon.core.effects import KeptChat
from teled.daemon.core.session.chat import ChatReader
from teled.wire.link import MAX_STREAM_WAITING, Link, LinkFull
from teled.wire.messages import ResumeChat


def bytes_to_skip(kept_stream: bytes, kept_count: int, resume: ResumeChat) -> int:
    """How much of a resumed stream its receiver has had already."""
    return max(kept_count - resume.offset, 0) if kept_stream == resume.stream else 0


class ChatStream:
    """Both directions of one call's chat. `kept` is what the last call with this peer left."""

    def __init__(self, link: Link, kept: KeptChat, nonce: bytes, peer_nonce: bytes) -> None:
        self._link = link
        self._kept = kept
        self._unsent = bytearray(kept.unsent.encode())  # all that is not known to have arrived
        self._sent_stream = kept.sent_stream if kept.unsent else nonce
        self._first_offset = kept.sent_count if kept.unsent else 0
        self._trimmed = 0  # bytes of this call that have left `_unsent`
        self._reader = ChatReader("away")
        self._read_from = ResumeChat(peer_nonce, 0)
        self._skip = 0
        self._read_count = 0  # in this call, skipped bytes included

    def resumption(self) -> ResumeChat | None:
        """What to tell the peer while settling, if there is text to send again."""
        return ResumeChat(self._sent_stream, self._first_offset) if self._unsent else None

    def open(self) -> None:
        """Send again what the last call left undelivered."""
        self._link.write(bytes(self._unsent))

    def write(self, text: str) -> None:
        """Raises LinkFull. What is in flight counts too, so that the next call can queue it all."""
        self._trim()
        if len(self._unsent) + len(data := text.encode()) > MAX_STREAM_WAITING:
            raise LinkFull(f"over {MAX_STREAM_WAITING // 1024} KiB of chat would be waiting")
        self._link.write(data)
        self._unsent += data

    def peer_resumes(self, resume: ResumeChat) -> None:
        self._read_from = resume
        self._skip = bytes_to_skip(self._kept.read_stream, self._kept.read_count, resume)

    def read(self, data: bytes) -> Iterator[ChatText | ChatCleared]:
        new = data[max(self._skip - self._read_count, 0) :]
        self._read_count += len(data)
        return self._reader.read(new)

    def leftovers(self) -> KeptChat:
        """What the next call with this peer needs."""
        self._trim()
        read = self._kept.read_stream, self._kept.read_count
        if self._read_count > self._skip:
            whole = self._read_count - self._reader.incomplete
            read = self._read_from.stream, self._read_from.offset + whole
        sent_count = self._first_offset + self._trimmed
        return KeptChat(self._unsent.decode(), self._sent_stream, sent_count, *read)

    def _trim(self) -> None:
        """Forget the whole characters that the peer has acknowledged."""
        end = self._link.stream_delivered - self._trimmed
        while 0 < end < len(self._unsent) and self._unsent[end] & 0xC0 == 0x80:
            end -= 1
        del self._unsent[:end]
        self._trimmed += end
