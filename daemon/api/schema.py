"""The socket API's results and events."""

from typing import Literal, TypeAlias

from msgspec import UNSET, Struct, UnsetType

Side: TypeAlias = Literal["home", "away"]
OfferKind: TypeAlias = Literal["draw", "takeback"]
Options: TypeAlias = dict[str, bool | int | str]


class Peer(Struct, frozen=True):
    """The station at the other end. Its id is proved; its name is only a claim."""

    id: str
    name: str
    guest: bool = False  # a person at a terminal, with no teled


class LinkStats(Struct, frozen=True):
    """Counts for the present call, or for the last one."""

    bytes_sent: int = 0
    bytes_received: int = 0
    frames_sent: int = 0
    frames_received: int = 0
    bad_frames: int = 0
    resends: int = 0
    rtt: float | None = None  # seconds
    queued: int = 0  # bytes of home's chat that the opponent has not acknowledged
    mended: int = 0  # damaged frames that parity put right


class Status(Struct, frozen=True, kw_only=True):
    """What the daemon is doing.

    `state` is no_port, listening, starting, idle, ringing, dialing, answering, waiting,
    connected, hanging_up or redialing. `message` says what went wrong last, and what to check.
    """

    state: str
    peer: Peer | None = None
    baud: int
    link: LinkStats = LinkStats()
    name: str = ""  # home's
    port: str = ""
    direct: bool = False
    games: tuple[str, ...] = ()  # those that can be started: in a call, the ones both ends have
    message: str | None = None
    origin: str | None = None  # the caller's address or number


class Captures(Struct, frozen=True):
    """What each side has taken."""

    home: int
    away: int


class Removed(Struct, frozen=True):
    """A piece that left the board."""

    square: str
    piece: str


class LastMove(Struct, frozen=True):
    """The latest move and what it did."""

    side: Side
    move: str
    removed: tuple[Removed, ...]
    beam: tuple[tuple[str, ...], ...]


class Result(Struct, frozen=True):
    """How a game ended. `winner` is null in a draw and in an abandoned game."""

    winner: Side | None
    reason: str
    row: tuple[str, ...] | UnsetType = UNSET


class Offer(Struct, frozen=True):
    """A side offers a draw, or asks to take its last move back."""

    kind: OfferKind
    side: Side


class PastOffer(Struct, frozen=True):
    """An offer, the ply at which it was made, and its answer if it got one."""

    kind: OfferKind
    side: Side
    ply: int
    answer: Literal["accepted", "declined"] | None = None


class Clock(Struct, frozen=True):
    """The seconds that each side has left. While a game is played, those of its `turn` run."""

    home: float
    away: float


class Game(Struct, frozen=True, kw_only=True):
    """One game as home sees it."""

    id: str
    game: str
    options: Options
    start: str
    peer: Peer
    suspended: bool
    first: Side
    ply: int
    turn: Side | None
    moves: tuple[str, ...]
    position: str
    captures: Captures
    last: LastMove | None
    result: Result | None
    name: str = ""  # home's, when the game began
    started: str | None = None  # ISO 8601, UTC
    disputed: str | None = None  # why the two ends disagree; such a game is also suspended
    rules_version: int = 1
    unreadable: str | None = None  # why the installed rules cannot follow it; it then has no board
    offer: Offer | None = None  # the one that stands now
    offers: tuple[PastOffer, ...] = ()  # all that were made
    takebacks: int = 0  # how many were granted
    clock: Clock | None = None
    time_control: str | None = None  # as `game.start` takes it: 5+3
    times: tuple[float, ...] = ()  # with a clock, the mover's seconds left after each move


class PlayedGame(Struct, frozen=True):
    """How far a game had come when a call ended."""

    id: str
    game: str
    ply: int
    result: Result | None


class PastCall(Struct, frozen=True, kw_only=True):
    """One call. `reason` names why it ended, and `chat` is what away typed."""

    started: str  # ISO 8601, UTC
    seconds: float
    peer: Peer | None
    origin: str | None
    reason: str
    games: tuple[PlayedGame, ...]
    chat: str


class Chat(Struct, frozen=True):
    """The recent text of both sides, with erasures applied."""

    home: str
    away: str


class ModemReply(Struct, frozen=True):
    """A modem's answer to one command."""

    lines: tuple[str, ...]
    result: str


class Diagram(Struct, frozen=True):
    """A board drawn in ASCII."""

    text: str


class Empty(Struct, frozen=True):
    """The result of a method that has nothing to say."""


class Snapshot(Struct, frozen=True):
    """All that a subscriber needs to follow the events after `seq`."""

    run: str
    seq: int
    status: Status
    game: Game | None
    chat: Chat


class Event(Struct, frozen=True, kw_only=True, tag_field="type"):
    """Something that happened. The server numbers each one as it publishes it."""

    seq: int = 0


class StatusChanged(Event, frozen=True, tag="status"):
    """The state changed. When a call ends or fails, `reason` names why."""

    status: Status
    reason: str | UnsetType = UNSET


class Ring(Event, frozen=True, tag="ring"):
    """The phone rang."""

    count: int
    number: str | UnsetType = UNSET
    name: str | UnsetType = UNSET


class ChatText(Event, frozen=True, tag="chat.text"):
    """Text as typed, backspaces included."""

    side: Side
    text: str


class ChatCleared(Event, frozen=True, tag="chat.cleared"):
    """One side wiped its text."""

    side: Side


class GameStarted(Event, frozen=True, tag="game.started"):
    """Both ends agreed on a new game."""

    game: Game


class GameMoved(Event, frozen=True, tag="game.moved"):
    """Either side moved."""

    game: Game


class GameEnded(Event, frozen=True, tag="game.ended"):
    """The game has a result."""

    game: Game


class GameOffered(Event, frozen=True, tag="game.offered"):
    """Either side offered a draw or asked for a take-back."""

    game: Game


class GameDeclined(Event, frozen=True, tag="game.declined"):
    """An offer was declined."""

    game: Game


class GameTakenBack(Event, frozen=True, tag="game.taken_back"):
    """One or two moves were undone, and it is the turn of the side that asked."""

    game: Game


class GameSuspended(Event, frozen=True, tag="game.suspended"):
    """The call ended, and this unfinished game waits for the next."""

    game: Game


class GameResumed(Event, frozen=True, tag="game.resumed"):
    """A new call put the last game with this peer back on the board."""

    game: Game


class GameReset(Event, frozen=True, tag="game.reset"):
    """The board was cleared."""

    game: None = None


class GameDelivered(Event, frozen=True, tag="game.delivered"):
    """The opponent has saved the game up to this ply."""

    id: str
    ply: int


class GameDisputed(Event, frozen=True, tag="game.disputed"):
    """The peer sent an illegal move, or the boards differ."""

    game: Game
    reason: str


AnyEvent: TypeAlias = (
    StatusChanged
    | Ring
    | ChatText
    | ChatCleared
    | GameStarted
    | GameMoved
    | GameEnded
    | GameSuspended
    | GameResumed
    | GameReset
    | GameDelivered
    | GameDisputed
    | GameOffered
    | GameDeclined
    | GameTakenBack
)
