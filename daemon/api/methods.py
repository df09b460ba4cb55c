"""The socket API's methods: one class each, whose fields are its parameters."""

from typing import Annotated, Any, TypeAlias

from msgspec import Meta, Struct

from teled.daemon.api.schema import (
    Chat,
    Diagram,
    Empty,
    Game,
    ModemReply,
    OfferKind,
    Options,
    PastCall,
    Side,
    Snapshot,
    Status,
)

MAX_REQUEST_BYTES = 1 << 20  # of one line

Count: TypeAlias = Annotated[int, Meta(ge=0)]


class Method(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="do"):
    """A request. Its tag is the method's name."""


class GetStatus(Method, frozen=True, tag="status"):
    """Say what the daemon is doing."""


class Dial(Method, frozen=True, tag="call.dial"):
    """Call a number, or send a raw dial command. Replies once the opponent has greeted."""

    number: str | None = None
    command: str | None = None


class Answer(Method, frozen=True, tag="call.answer"):
    """Pick up, by a raw command if one is given. Replies once the opponent has greeted."""

    command: str | None = None


class HangUp(Method, frozen=True, tag="call.hangup"):
    """Deliver what is queued, say goodbye and hang up. Replies once on hook."""


class ModemCommand(Method, frozen=True, tag="modem.command"):
    """Send one command line to the idle modem."""

    command: str


class SendChat(Method, frozen=True, tag="chat.send"):
    """Queue text. A newline ends a line and a backspace erases a character."""

    text: str


class ClearChat(Method, frozen=True, tag="chat.clear"):
    """Clear home's text here, which is away's text there."""


class GetChat(Method, frozen=True, tag="chat.get"):
    """Give the recent text of both sides."""


class StartGame(Method, frozen=True, tag="game.start"):
    """Start a game, with a `clock` such as 5+3 if wanted. Replies once the opponent has agreed."""

    game: str
    first: Side = "home"
    position: str | None = None
    options: Options | None = None
    clock: str | None = None


class MakeMove(Method, frozen=True, tag="game.move"):
    """Move for home. With `id` or `ply`, refused if the game has moved on."""

    move: str
    id: str | None = None
    ply: Count | None = None


class PreviewMove(Method, frozen=True, tag="game.preview"):
    """Give the game as it would be after a move. Nothing is played."""

    move: str


class GetLegalMoves(Method, frozen=True, tag="game.legal_moves"):
    """List the moves of the side whose turn it is."""


class GetGame(Method, frozen=True, tag="game.state"):
    """Give the game on the board, or null."""


class DrawBoard(Method, frozen=True, tag="game.diagram"):
    """Draw the game on the board in ASCII."""


class WaitForTurn(Method, frozen=True, tag="game.wait"):
    """Wait until home can move or the game is over, ignoring the finished game `after`."""

    timeout: Annotated[float, Meta(ge=0)] | None = None
    after: str | None = None


class Resign(Method, frozen=True, tag="game.resign"):
    """Resign. Replies once the opponent has agreed on the result."""

    id: str | None = None


class MakeOffer(Method, frozen=True, tag="game.offer"):
    """Offer a draw, or ask to take back home's last move. Replies once it is saved and queued."""

    kind: OfferKind
    id: str | None = None


class AcceptOffer(Method, frozen=True, tag="game.accept"):
    """Accept the opponent's offer. Replies once both ends agree."""

    id: str | None = None


class DeclineOffer(Method, frozen=True, tag="game.decline"):
    """Decline the opponent's offer. Replies once both ends agree."""

    id: str | None = None


class Abandon(Method, frozen=True, tag="game.abandon"):
    """End a suspended game without a winner."""

    id: str


class ResetGame(Method, frozen=True, tag="game.reset"):
    """Clear both boards after the end."""


class ListGames(Method, frozen=True, tag="games.list"):
    """List saved games, the newest first."""

    limit: Annotated[int, Meta(ge=1, le=1000)] = 1000
    offset: Count = 0


class GetSavedGame(Method, frozen=True, tag="games.get"):
    """Give one saved game, by its id or the start of it."""

    id: str


class ListCalls(Method, frozen=True, tag="calls.list"):
    """List past calls, the newest first."""

    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


class Block(Method, frozen=True, tag="calls.block"):
    """Keep out an address, a number or a station id. Gives all that are blocked."""

    who: str


class Unblock(Method, frozen=True, tag="calls.unblock"):
    """Let a blocked caller in again. Gives all that are still blocked."""

    who: str


class ListBlocked(Method, frozen=True, tag="calls.blocked"):
    """List the blocked callers."""


class Subscribe(Method, frozen=True, tag="events.subscribe"):
    """Send events on this connection; with `since` and `run`, the missed ones first."""

    since: Count | None = None
    run: str | None = None


class Discover(Method, frozen=True, tag="rpc.discover"):
    """Describe this API as an OpenRPC document."""


RESULTS: dict[type[Method], object] = {
    GetStatus: Status,
    Dial: Status,
    Answer: Status,
    HangUp: Status,
    ModemCommand: ModemReply,
    SendChat: Empty,
    ClearChat: Empty,
    GetChat: Chat,
    StartGame: Game,
    MakeMove: Game,
    PreviewMove: Game,
    GetLegalMoves: list[str],
    GetGame: Game | None,
    DrawBoard: Diagram,
    WaitForTurn: Game,
    Resign: Game,
    MakeOffer: Game,
    AcceptOffer: Game,
    DeclineOffer: Game,
    Abandon: Game,
    ResetGame: None,
    ListGames: list[Game],
    GetSavedGame: Game,
    ListCalls: list[PastCall],
    Block: list[str],
    Unblock: list[str],
    ListBlocked: list[str],
    Subscribe: Snapshot,
    Discover: dict[str, Any],
}

METHODS: dict[str, type[Method]] = {str(kind.__struct_config__.tag): kind for kind in RESULTS}

# The methods that change a station. The others only look at it, so recordings leave them out.
Command: TypeAlias = (
    Dial
    | Answer
    | HangUp
    | ModemCommand
    | SendChat
    | ClearChat
    | StartGame
    | MakeMove
    | Resign
    | MakeOffer
    | AcceptOffer
    | DeclineOffer
    | Abandon
    | ResetGame
)
