"""The socket API's methods: one class each, whose fields are its parameters."""

from typing import Annotated, Any, TypeAlias

from msgspec import Meta, Struct

from teled.daemon.api.schema import (
    Account,
    Challenge,
    Chat,
    Diagram,
    Empty,
    Game,
    Letter,
    ModemReply,
    OfferKind,
    Options,
    PastCall,
    Person,
    Score,
    Sent,
    Side,
    Snapshot,
    Status,
    Tally,
)

MAX_REQUEST_BYTES = 1 << 20  # of one line

Count: TypeAlias = Annotated[int, Meta(ge=0)]
Limit: TypeAlias = Annotated[int, Meta(ge=1, le=1000)]
LineName: TypeAlias = int | str | None  # its number from 1, or its port; the first by default


class Method(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, tag_field="do"):
    """A request. Its tag is the method's name."""


class GetStatus(Method, frozen=True, tag="status"):
    """Say what the daemon is doing."""

    line: LineName = None


class Dial(Method, frozen=True, tag="call.dial"):
    """Call a number, or send a raw dial command. Replies once the opponent has greeted."""

    number: str | None = None
    command: str | None = None
    line: LineName = None


class Answer(Method, frozen=True, tag="call.answer"):
    """Pick up, by a raw command if one is given. Replies once the opponent has greeted."""

    command: str | None = None
    line: LineName = None


class HangUp(Method, frozen=True, tag="call.hangup"):
    """Deliver what is queued, say goodbye and hang up. Replies once on hook."""

    line: LineName = None


class ModemCommand(Method, frozen=True, tag="modem.command"):
    """Send one command line to the idle modem."""

    command: str
    line: LineName = None


class SendChat(Method, frozen=True, tag="chat.send"):
    """Queue text. A newline ends a line and a backspace erases a character."""

    text: str


class ClearChat(Method, frozen=True, tag="chat.clear"):
    """Clear home's text here, which is away's text there."""


class GetChat(Method, frozen=True, tag="chat.get"):
    """Give the recent text of both sides."""


class StartGame(Method, frozen=True, tag="game.start"):
    """Start a game with home's opponent, or `against` a name. Replies once it is accepted."""

    game: str
    first: Side = "home"
    position: str | None = None
    options: Options | None = None
    clock: str | None = None
    against: str | None = None
    rated: bool = False


class AskForGame(StartGame, frozen=True, tag="hall.challenge"):
    """Challenge somebody, or with no `against` seek anyone. Replies once that is saved."""


class Rematch(Method, frozen=True, tag="game.rematch"):
    """Challenge the opponent to the finished game on the board again, with the seats exchanged."""


class ListChallenges(Method, frozen=True, tag="hall.challenges"):
    """List the challenges to and from home, and every seek."""


class AcceptChallenge(Method, frozen=True, tag="hall.accept"):
    """Take that player's challenge or seek, or else the latest challenge to home."""

    name: str | None = None


class DeclineChallenge(Method, frozen=True, tag="hall.decline"):
    """Decline that player's challenge, or else the latest."""

    name: str | None = None


class Withdraw(Method, frozen=True, tag="hall.withdraw"):
    """Withdraw home's challenges and seek."""


class MakeMove(Method, frozen=True, tag="game.move"):
    """Move for home, in the game `id` if given. With `ply`, refused if the game has moved on."""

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
    """Accept the opponent's offer, or else a challenge. Replies once both ends agree."""

    id: str | None = None


class DeclineOffer(Method, frozen=True, tag="game.decline"):
    """Decline the opponent's offer, or else a challenge. Replies once both ends agree."""

    id: str | None = None


class Abandon(Method, frozen=True, tag="game.abandon"):
    """End a suspended game. That loses a timed or rated one, unless the opponent left it."""

    id: str


class Claim(Method, frozen=True, tag="game.claim"):
    """Take the win from an opponent who has been away from a rated game for five minutes."""

    id: str | None = None


class OpenGame(Method, frozen=True, tag="game.open"):
    """Put one of home's games on the board, by its id or the start of it."""

    id: str


class Watch(Method, frozen=True, tag="game.watch"):
    """Put the game that this player is playing on the board. With no name, stop watching."""

    name: str | None = None


class AllowWatchers(Method, frozen=True, tag="hall.allow_watchers"):
    """Say whether others may watch home's games."""

    allowed: bool


class AskForHint(Method, frozen=True, tag="game.hint"):
    """In a game against the computer, have its choice for home sent as an event."""


class SetLevel(Method, frozen=True, tag="hall.level"):
    """Give the level at which the computer plays against home, after setting it if one is given."""

    level: float | None = None


class ListPresent(Method, frozen=True, tag="hall.who"):
    """List those who are here."""

    limit: Limit = 1000


class ListScores(Method, frozen=True, tag="hall.scores"):
    """Give the standings, over all games or one. Home's own row follows those within `limit`."""

    game: str | None = None
    today: bool = False
    limit: Annotated[int, Meta(ge=1)] | None = None


class GetTally(Method, frozen=True, tag="games.tally"):
    """Count home's results against the player with this id."""

    peer: str


class Tell(Method, frozen=True, tag="hall.tell"):
    """Say a line to somebody, by a letter if away. If `to` is empty, `text` begins with it."""

    to: str
    text: str


class Shout(Method, frozen=True, tag="hall.shout"):
    """Say a line to all who are here."""

    text: str


class Ignore(Method, frozen=True, tag="hall.ignore"):
    """Hear no more from somebody, or with `ignored` false hear them again."""

    name: str
    ignored: bool = True


class SendMail(Method, frozen=True, tag="mail.send"):
    """Leave somebody a letter, addressed as `hall.tell` is. Replies once it is saved."""

    to: str
    text: str


class ListMail(Method, frozen=True, tag="mail.list"):
    """List home's letters, the newest first. Those listed then count as read."""

    limit: Limit = 1000
    offset: Count = 0


class CountMail(Method, frozen=True, tag="mail.count"):
    """Count home's letters that have not been read."""


class ClearMail(Method, frozen=True, tag="mail.clear"):
    """Delete the letters that home has read."""


class ListUsers(Method, frozen=True, tag="users.list"):
    """List the kept names, in alphabetical order."""

    limit: Limit = 1000
    offset: Count = 0


class SetPassword(Method, frozen=True, tag="users.password"):
    """Give a guest a new password. The guest's games are kept."""

    name: str
    password: str


class Kick(Method, frozen=True, tag="hall.kick"):
    """Hang up on a caller."""

    name: str


class SetWelcome(Method, frozen=True, tag="hall.welcome"):
    """Give the text that callers are shown on arriving, after setting it if one is given."""

    text: str | None = None


class ResetGame(Method, frozen=True, tag="game.reset"):
    """Clear both boards after the end."""


class ListGames(Method, frozen=True, tag="games.list"):
    """List saved games, the newest first, or only home's `unfinished` ones, the oldest first."""

    limit: Limit = 1000
    offset: Count = 0
    unfinished: bool = False


class GetSavedGame(Method, frozen=True, tag="games.get"):
    """Give one saved game, by its id or the start of it."""

    id: str


class ListCalls(Method, frozen=True, tag="calls.list"):
    """List past calls, the newest first."""

    limit: Limit = 100


class ClearCalls(Method, frozen=True, tag="calls.clear"):
    """Empty the log of past calls."""


class ForgetKey(Method, frozen=True, tag="calls.forget"):
    """Accept whichever station next answers at this address or number."""

    address: str


class Block(Method, frozen=True, tag="calls.block"):
    """Keep out an address, a number, a station id or a name. Gives all that are blocked."""

    who: str


class Unblock(Method, frozen=True, tag="calls.unblock"):
    """Let a blocked caller in again. Gives all that are still blocked."""

    who: str


class ListBlocked(Method, frozen=True, tag="calls.blocked"):
    """List the blocked callers."""


class GetStoreFile(Method, frozen=True, tag="store.file"):
    """Give the path of the daemon's store."""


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
    DeclineOffer: Game | None,
    AskForGame: Empty,
    Rematch: Empty,
    ListChallenges: list[Challenge],
    AcceptChallenge: Game,
    DeclineChallenge: Empty,
    Withdraw: Empty,
    Claim: Game,
    OpenGame: Game,
    Watch: Game | None,
    AllowWatchers: Empty,
    AskForHint: Empty,
    SetLevel: float,
    ListPresent: list[Person],
    ListScores: list[Score],
    GetTally: list[Tally],
    Tell: Sent,
    Shout: Empty,
    Ignore: Empty,
    SendMail: Empty,
    ListMail: list[Letter],
    CountMail: int,
    ClearMail: Empty,
    ListUsers: list[Account],
    SetPassword: Empty,
    Kick: Empty,
    SetWelcome: str,
    ClearCalls: Empty,
    ForgetKey: Empty,
    Abandon: Game,
    ResetGame: None,
    ListGames: list[Game],
    GetSavedGame: Game,
    ListCalls: list[PastCall],
    Block: list[str],
    Unblock: list[str],
    ListBlocked: list[str],
    GetStoreFile: str,
    Subscribe: Snapshot,
    Discover: dict[str, Any],
}

METHODS: dict[str, type[Method]] = {str(kind.__struct_config__.tag): kind for kind in RESULTS}

# The methods that a line carries out. The hall has the others.
LineCommand: TypeAlias = Dial | Answer | HangUp | ModemCommand

# The methods that are of use only for their results.
LOOKING = (
    *(GetStatus, GetChat, GetGame, PreviewMove, GetLegalMoves, DrawBoard, WaitForTurn, GetTally),
    *(ListGames, GetSavedGame, ListCalls, ListBlocked, ListChallenges, ListPresent, ListScores),
    *(ListMail, CountMail, ListUsers, GetStoreFile, Subscribe, Discover),
)
