"""The ways in which a call ends, and what a user is told of each."""

from msgspec import Struct

from teled.daemon.api.errors import ERRORS
from teled.wire.link import Heard
from teled.wire.messages import Parting


class Ending(Struct, frozen=True):
    """`reason` is a stable name for programs, and `message` is for people."""

    reason: str
    message: str
    parting: Parting = Parting.HANGUP  # what the peer is told

    @property
    def error(self) -> str:
        """The error for a client that was waiting for this call to connect."""
        if self.reason in ERRORS:
            return self.reason
        return "not_connected" if self.orderly else "no_opponent"

    @property
    def orderly(self) -> bool:
        """Somebody chose it, so nothing is wrong."""
        return self in (HANGUP, SHUTDOWN, IDLE) or self.reason == "peer_hangup"

    @property
    def accidental(self) -> bool:
        """The line is to blame, so another call may do better."""
        return self.reason in ("no_carrier", "silence", "busy", "no_answer", "no_dialtone")


HANGUP = Ending("hangup", "hung up")
SHUTDOWN = Ending("shutdown", "the daemon is stopping", Parting.SHUTDOWN)
IDLE = Ending("idle_timeout", "hung up, because nobody had moved or typed", Parting.IDLE)
WRONG_PEER = Ending(
    "wrong_peer", "the redial reached another station than the game's", Parting.WRONG_PEER
)
CARRIER_LOST = Ending("no_carrier", "the carrier was lost")
SILENCE = Ending("silence", "the opponent stopped answering: check the line and the other end")
RESTARTED = Ending("peer_restarted", "the other end started again")
MISSED = Ending("missed", "the caller gave up")
NOT_READING = Ending(
    "protocol_error", "the other end is not taking what is sent to it", Parting.PROTOCOL_ERROR
)

ECHO = (
    "the line echoes what is sent: check for a loopback plug, a login prompt at the other end,"
    " or a modem where --direct expects a cable"
)

# What the peer's goodbye means here.
PARTINGS = {
    Parting.HANGUP: Ending("peer_hangup", "the opponent hung up"),
    Parting.SHUTDOWN: Ending("peer_hangup", "the opponent's daemon stopped"),
    Parting.IDLE: Ending("peer_hangup", "the opponent hung up, because nobody had moved or typed"),
    Parting.WRONG_PEER: Ending("peer_hangup", "the caller was redialling another station"),
    Parting.NOT_AUTHORIZED: Ending(
        "not_authorized", "the other end refused this one: compare their --secret-file"
    ),
    Parting.STORAGE_FAILED: Ending(
        "storage_failed", "the other end could not save or read the game: its disk may be full"
    ),
    Parting.PROTOCOL_ERROR: Ending("protocol_error", "the other end could not understand this one"),
}

_UNGREETED = {
    Heard.NOTHING: "nothing came from the other end: check that teled is running there,"
    " the cable (it must be a null-modem one), and that both ends use the same speed (--baud)",
    Heard.TEXT: "the other end sent text and no greeting, so it is not teled:"
    " check the number, and what runs on that port",
    Heard.NOISE: "the other end sent only garbage: check that both ends use the same speed"
    " (--baud), and that it is teled",
    Heard.FRAMES: "the other end began a greeting and never finished it:"
    " check the line, which may be very noisy or work in one direction only",
}


def no_opponent(heard: Heard, clue: str | None) -> Ending:
    """Nobody greeted in time. A clue, if there is one, says why better than `heard` does."""
    return Ending("no_opponent", clue or _UNGREETED[heard])
