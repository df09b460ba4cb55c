"""Checks what home put on the line against what it had told its clients."""

from collections import Counter, deque
from dataclasses import replace

from msgspec import structs

from teled.daemon.core.session import translate
from teled.daemon.replay.recording.format import RecordedCommand
from teled.daemon.replay.verify.findings import Mismatch, show
from teled.daemon.table import facts
from teled.daemon.table.clock import parse_time_control
from teled.daemon.table.state import GameState
from teled.games import catalog, guard
from teled.wire import messages

# A recording shows the cause of each of these. It may not show that of the other messages.
_NEEDS_CAUSE = (
    messages.Agree,
    messages.Resign,
    messages.Accept,
    messages.AboutOffer,
    messages.OutOfTime,
)


class SentCheck:
    """The messages that home has cause to send. A call may break before any of them goes."""

    def __init__(self) -> None:
        self.saved: GameState | None = None  # what an earlier call left with this peer
        self.starts: deque[RecordedCommand] = deque()
        self._moves: deque[tuple[GameState, int]] = deque()  # with the ply that each led to
        self._owed: Counter[messages.Message] = Counter()

    def owe(self, message: messages.Message) -> None:
        if isinstance(message, _NEEDS_CAUSE):
            self._owed[message] += 1

    def owe_fact(self, state: GameState, fact: facts.AnyFact) -> None:
        if isinstance(fact, facts.Moved):
            self._moves.append((state, state.ply))
        else:
            self.owe(translate.announcement(state, fact))

    def repeat(self, state: GameState, peer: translate.PeerPosition) -> None:
        """Home sends again what the peer's standing lacks."""
        self._moves += [(state, ply) for ply in range(peer.ply + 1, state.ply + 1)]
        for message in translate.repeats(state, peer):
            self.owe(message)

    def sent(self, message: messages.Message) -> None:
        match message:
            case messages.Move():
                self._sent_move(message)
            case messages.Start():
                self._sent_start(message)
            case messages.Standing():
                if message != (own := translate.standing(self.saved, message.proposal.hex())):
                    raise Mismatch(f"{message} on the line", f"{own}, from the saved game")
            case _ if isinstance(message, _NEEDS_CAUSE):
                if not self._owed[message]:
                    raise Mismatch(f"{type(message).__name__} on the line", "no cause to send it")
                self._owed -= Counter([message])

    def delivered(self, game_id: str, ply: int) -> None:
        """Clients were told that the peer has this move, so it must have crossed."""
        if any(state.id == game_id and owed <= ply for state, owed in self._moves):
            raise Mismatch(f"move {ply} delivered", "it has not been on the line")

    def _sent_move(self, message: messages.Move) -> None:
        if not self._moves:
            raise Mismatch(f"{_describe(message)} on the line", "home has no move to send")
        state, ply = self._moves.popleft()
        own = translate.move_message(state, ply, short=isinstance(message, messages.ShortMove))
        if message != own:
            came = f"{_describe(own)}, for {state.moves[ply - 1]}"
            raise Mismatch(f"{_describe(message)} on the line", came)

    def _sent_start(self, start: messages.Start) -> None:
        if not self.starts:
            raise Mismatch("Start on the line", "no command that asks for one")
        command = self.starts.popleft()
        name = catalog.resolve(command.game, [start.name])
        asked = replace(start, name=name, sender_first=command.first == "home", position="")
        if (command.position is not None or command.options) and name in catalog.names():
            board = guard.load(name).board(command.position or None, command.options)
            asked = replace(  # they cross in the game's own form
                asked,
                options=tuple((name, board.options.get(name, "")) for name, _ in start.options),
                position="" if command.position is None else board.position(),
            )
        if isinstance(asked, messages.TimedStart) != (command.clock is not None):
            raise Mismatch(f"Start {show(start)} on the line", "another clock, from the command")
        if isinstance(asked, messages.TimedStart):
            asked = replace(asked, **structs.asdict(parse_time_control(command.clock or "")))
        if asked != start:
            raise Mismatch(f"Start {show(start)} on the line", f"{show(asked)}, from the command")


def _describe(move: messages.Move) -> str:
    return f"Move {move.move.hex()} with check {move.check:#06x}"
