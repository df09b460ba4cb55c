"""The ways in which a call ends, and what a user is told of each."""

from msgspec import Struct

from teled.daemon.api.errors import ERRORS
from teled.wire.events import SealFailure
from teled.wire.link import Heard
from teled.wire.link.frames import VERSION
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
        return self in (HANGUP, SHUTDOWN, IDLE, CALL_LIMIT) or self.reason == "peer_hangup"

    @property
    def accidental(self) -> bool:
        """The line is to blame, so another call may do better."""
        return self.reason in _ACCIDENTS


_ACCIDENTS = ("no_carrier", "silence", "busy", "no_answer", "no_dialtone", "modem_error")

# What a listener that is full sends to another caller, before it closes the connection.
BUSY_LINE = b"\r\nBUSY: this teled line is full. Try again later.\r\n"


HANGUP = Ending("hangup", "hung up")
SHUTDOWN = Ending("shutdown", "the daemon is stopping", Parting.SHUTDOWN)
IDLE = Ending("idle_timeout", "hung up, because nobody had moved or typed", Parting.IDLE)
WRONG_PEER = Ending(
    "wrong_peer", "the redial reached another station than the game's", Parting.WRONG_PEER
)
CARRIER_LOST = Ending("no_carrier", "the carrier was lost")
SILENCE = Ending("silence", "the opponent stopped answering: the line or the other end has failed")
RESTARTED = Ending("peer_restarted", "the other end started again")
CALL_LIMIT = Ending("call_limit", "hung up at the limit on a call's length", Parting.CALL_LIMIT)
BUSY = Ending("busy", "the line is busy: the other end is full", Parting.FULL)
MISSED = Ending("missed", "the caller gave up")
NOT_READING = Ending(
    "protocol_error", "the other end is not taking what is sent to it", Parting.PROTOCOL_ERROR
)

# The peer is told these ahead of the ending, with the seconds that are left.
WARNINGS = {
    IDLE: "Nobody has typed or moved for a while. The call ends in {:.0f} seconds unless you do.",
    CALL_LIMIT: "This call reaches its time limit in {:.0f} seconds.",
}

SEAL_FAILURES: dict[SealFailure, Ending] = {
    "wrong_secret": Ending("not_authorized", "the two ends hold different codes or secrets"),
    "needs_secret": Ending(
        "not_authorized", "the other end asks for its code or secret, and this one was given none"
    ),
    "peer_has_no_secret": Ending(
        "not_authorized", "the other end has no code or secret, and this one asks for it"
    ),
    "too_many_guesses": Ending(
        "not_authorized", "too many wrong codes or secrets were tried: call again in ten minutes"
    ),
    "forged": Ending(
        "protocol_error", "the call's seal is broken: something on the line has altered it"
    ),
}

ECHO = (
    "the line echoes what is sent: check for a loopback plug, a login prompt at the other end,"
    " or a modem where --direct expects a cable"
)

# What the peer's goodbye means here.
PARTINGS = {
    Parting.HANGUP: Ending("peer_hangup", "the opponent hung up"),
    Parting.SHUTDOWN: Ending("peer_hangup", "the opponent's daemon stopped"),
    Parting.IDLE: Ending("peer_hangup", "the opponent hung up, because nobody had moved or typed"),
    Parting.WRONG_PEER: Ending("peer_hangup", "the caller expected another station at this end"),
    Parting.FULL: BUSY,
    Parting.STORAGE_FAILED: Ending(
        "storage_failed", "the other end could not save or read the game: its disk may be full"
    ),
    Parting.KEPT_OUT: Ending(
        "not_authorized", "the other end keeps this caller out: it was blocked, or sent away"
    ),
    Parting.CALL_LIMIT: Ending("peer_hangup", "the other end limits the length of a call"),
    Parting.PROTOCOL_ERROR: Ending("protocol_error", "the other end could not understand this one"),
}

_UNGREETED = {
    Heard.NOTHING: "nothing came from the other end",
    Heard.TEXT: "the other end sent text and no greeting, so it is not teled",
    Heard.NOISE: "the other end sent only garbage",
    Heard.FRAMES: "the other end began a greeting and never finished it",
}
_NOISY = "check the line, which may be very noisy or work in one direction only"
_SPEED = "that both ends use the same speed (--baud)"
_MODEM_SPEED = "check that the modem keeps its port at the same speed as --baud after CONNECT"
_NO_DIRECT = "if it is teled, it needs --direct too"
_TERMINAL = "it may be a person at a terminal, whom --guests would let in"
_ADDRESS = "check the address and the port, and that teled listens there"

# What to check, by how the call was made and what was heard. `None` stands for anything else.
_ADVICE: dict[str, dict[Heard | None, str]] = {
    "dialled": {
        Heard.NOTHING: "a modem answered, so check that teled is running behind it",
        Heard.TEXT: "check the number, and what runs on that line",
        Heard.NOISE: _MODEM_SPEED,
        None: _NOISY,
    },
    "answered": {Heard.NOISE: _MODEM_SPEED, Heard.FRAMES: _NOISY, None: _TERMINAL},
    "cable": {
        Heard.NOTHING: "check that teled is running there,"
        f" the cable (it must be a null-modem one), and {_SPEED}",
        Heard.TEXT: f"check what runs on that port; {_NO_DIRECT}",
        Heard.NOISE: f"check {_SPEED}, and that it is teled",
        None: _NOISY,
    },
    "socket": {Heard.TEXT: f"{_ADDRESS}; {_NO_DIRECT}", None: _ADDRESS},
    "listen": {
        Heard.TEXT: f"{_TERMINAL}; {_NO_DIRECT}",
        Heard.NOTHING: _TERMINAL,
        None: "nothing is wrong at this end",
    },
}


def no_opponent(heard: Heard, clue: str | None, medium: str, *, incoming: bool) -> Ending:
    """Nobody greeted in time. A clue, if there is one, says why better than `heard` does."""
    advice = _ADVICE[("answered" if incoming else "dialled") if medium == "modem" else medium]
    return Ending("no_opponent", clue or f"{_UNGREETED[heard]}: {advice.get(heard, advice[None])}")


def kept_out(why: str) -> Ending:
    return Ending("blocked", f"refused a caller: {why}", Parting.KEPT_OUT)


def broke_protocol(what: str) -> Ending:
    why = f"the other end broke the protocol: it sent {what}"
    return Ending("protocol_error", why, Parting.PROTOCOL_ERROR)


def other_version(version: int) -> str:
    which = "the other end's teled is older, and must" if version < VERSION else "this teled must"
    return f"the two ends speak protocol versions {VERSION} and {version}: {which} upgrade"
