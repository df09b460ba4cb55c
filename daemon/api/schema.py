"""The socket API's results and events."""

from typing import Literal, TypeAlias

from msgspec import UNSET, Struct, UnsetType, field

Side: TypeAlias = Literal["home", "away"]
OfferKind: TypeAlias = Literal["draw", "takeback"]
Options: TypeAlias = dict[str, bool | int | str]


class Peer(Struct, frozen=True):
    """The station or guest at the other end. Its id is proved; a station's name is only a claim."""

    id: str
    name: str
    guest: bool = False  # a person at a terminal, with no teled
    sealed: bool = False  # the call is encrypted
    verified: bool = False  # it has proved a code or a secret, in this call or an earlier one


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
    line: int = 1  # which of the daemon's lines this is about
    current: bool = True  # false if home's chat and board are with a caller on another line
    callers: int = 0  # on all lines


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
    """How a game ended. `winner` is null in a draw, and if it was abandoned with no loser."""

    winner: Side | None
    reason: str
    row: tuple[str, ...] | UnsetType = UNSET
    by: Side | UnsetType = UNSET  # who abandoned it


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
    time_control: str | None = None  # as `game.start` takes it: 5+3, or 3d
    times: tuple[float, ...] = ()  # with a clock, the mover's seconds left after each move
    players: tuple[str, str] = ("", "")  # the names, the first player's first
    rated: bool = False
    level: float | None = None  # the lowest at which the computer played in it
    seated: bool = True  # false if others play it; `home` is then the first player
    undelivered: int = 0  # what home did that is saved here, and waits for the referee's answer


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


class Person(Struct, frozen=True):
    """Somebody who is here. Only the owner is told the `origin`."""

    name: str
    guest: bool
    origin: str | None
    game: str | None  # the id of the game that they are playing
    playing: str = ""  # the same in words: the game's title, and with whom


class Score(Struct, frozen=True):
    """One player's results, and Glicko-2 rating."""

    name: str
    wins: int
    draws: int
    losses: int
    rating: float
    deviation: float
    place: int = 0


class Tally(Struct, frozen=True):
    """Home's results against one opponent, in one game and at one level of the computer."""

    game: str
    level: float | None
    wins: int
    draws: int
    losses: int


class Letter(Struct, frozen=True):
    """A letter that was left for home."""

    sender: str = field(name="from")
    sent: str  # ISO 8601, UTC
    text: str
    new: bool = False  # it had not been listed before


class Challenge(Struct, frozen=True):
    """An open request for a game. With no `against` it is a seek, which anyone may take."""

    sender: str = field(name="from")
    against: str | None
    game: str
    options: Options
    time_control: str | None
    rated: bool
    first: str  # the name of who would move first, or empty for whoever takes a seek


class Account(Struct, frozen=True):
    """A kept name. `kind` says what keeps it: a `station`'s key, a `guest`'s password, a `door`."""

    id: str
    name: str
    kind: str
    last_seen: str | None  # ISO 8601, UTC
    present: bool


class Sent(Struct, frozen=True):
    """How a word reached somebody: at once, or as a letter."""

    to: str
    by_letter: bool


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
    """The opponent has gone, and this unfinished game waits."""

    game: Game


class GameResumed(Event, frozen=True, tag="game.resumed"):
    """A game was put on the board, or play in it can go on."""

    game: Game


class GameReset(Event, frozen=True, tag="game.reset"):
    """The board was cleared."""

    game: None = None


class GameDelivered(Event, frozen=True, tag="game.delivered"):
    """The opponent has saved the game up to this ply."""

    id: str
    ply: int


class GameDisputed(Event, frozen=True, tag="game.disputed"):
    """The two stations' copies of the game cannot be made to agree."""

    game: Game
    reason: str


class TurnCame(Event, frozen=True, tag="game.turn"):
    """It is home's move in a game that is not on the board."""

    game: Game


class Hinted(Event, frozen=True, tag="game.hint"):
    """The move that `game.hint` asked for."""

    id: str
    ply: int
    move: str


class Told(Event, frozen=True, tag="hall.told"):
    """A line for home alone, for all, among watchers, in a new letter, or from the hall itself."""

    kind: Literal["tell", "shout", "watcher", "letter", "notice"]
    sender: str = field(name="from")
    text: str


class Challenged(Event, frozen=True, tag="hall.challenged"):
    """Somebody challenged home, or seeks a game with anyone."""

    challenge: Challenge


class ChallengeEnded(Event, frozen=True, tag="hall.challenge_ended"):
    """A challenge to or from home is no longer open."""

    challenge: Challenge
    reason: Literal["accepted", "declined", "withdrawn"]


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
    | TurnCame
    | Hinted
    | Told
    | Challenged
    | ChallengeEnded
)
