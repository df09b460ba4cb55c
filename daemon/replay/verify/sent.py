"""Checks what home put on the line against what it had told its clients."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

from teled.daemon.replay.recording.format import RecordedCommand
from teled.daemon.replay.verify.findings import Mismatch, show
from teled.daemon.replay.verify.scoresheet import Scoresheet, load_rules
from teled.wire import messages


class Promises:
    """The messages that home has cause to send. A call may break before any of them goes."""

    def __init__(self) -> None:
        self._moves: deque[tuple[Scoresheet, int]] = deque()  # with the ply that each led to
        self._repeats: deque[tuple[Scoresheet, int]] = deque()  # until home has settled
        self._starts: deque[RecordedCommand] = deque()
        self._allowed: set[messages.Message] = set()
        self._standing = "", 0, 0

    def restore(self, sheet: Scoresheet) -> None:
        """An earlier call left this game, so home will say where it stands."""
        self._standing = sheet.id, sheet.ply, sheet.checks[-1]
        for side in sheet.resigned:
            self.allow(messages.Resign if side == "home" else messages.Accept, sheet)

    def owe(self, sheet: Scoresheet, ply: int) -> None:
        self._moves.append((sheet, ply))

    def repeat(self, sheet: Scoresheet, peer_ply: int) -> None:
        """Home may send again the moves that the peer's standing lacks."""
        self._repeats = deque((sheet, ply) for ply in range(peer_ply + 1, sheet.ply + 1))

    def propose(self, command: RecordedCommand) -> None:
        self._starts.append(command)

    def allow(self, kind: Callable[[bytes], messages.Message], sheet: Scoresheet) -> None:
        self._allowed.add(kind(bytes.fromhex(sheet.id)))

    def sent(self, message: messages.Message) -> None:
        match message:
            case messages.Move():
                self._sent_move(message)
            case messages.Settled():
                self._repeats.clear()
            case messages.Start():
                self._sent_start(message)
            case messages.Standing(game, ply, check) if (game.hex(), ply, check) != self._standing:
                raise Mismatch(
                    f"home's standing {show((game.hex(), ply, check))}, as on the line",
                    f"{show(self._standing)}, from the saved game",
                )
            case messages.Agree() | messages.Resign() | messages.Accept():
                if message not in self._allowed:
                    raise Mismatch(f"{type(message).__name__} on the line", "no cause to send it")
                self._allowed.remove(message)

    def delivered(self, game_id: str, ply: int) -> None:
        """Clients were told that the peer has this move, so it must have crossed."""
        unsent = (*self._repeats, *self._moves)
        if any(sheet.id == game_id and owed <= ply for sheet, owed in unsent):
            raise Mismatch(f"move {ply} delivered", "it has not been on the line")

    def _sent_move(self, message: messages.Move) -> None:
        if not (waiting := self._repeats or self._moves):
            raise Mismatch(f"{_describe(message)} on the line", "home has no move to send")
        sheet, ply = waiting.popleft()
        if message != (own := sheet.message(ply)):
            move = sheet.rules.format(sheet.moves[ply - 1])
            raise Mismatch(f"{_describe(message)} on the line", f"{_describe(own)}, for {move}")

    def _sent_start(self, start: messages.Start) -> None:
        if not self._starts:
            raise Mismatch("Start on the line", "no command that asks for one")
        command = self._starts.popleft()
        rules = load_rules(command.game)
        asked = replace(start, name=rules.name, sender_first=command.first == "home", position="")
        if command.position is not None or command.options:  # they cross in the game's own form
            board = rules.board(command.position, command.options)
            asked = replace(
                asked,
                options=tuple((name, board.options.get(name, "")) for name, _ in start.options),
                position="" if command.position is None else board.position(),
            )
        if asked != start:
            raise Mismatch(f"Start {show(start)} on the line", f"{show(asked)}, from the command")


def _describe(move: messages.Move) -> str:
    return f"Move {move.move.hex()} with check {move.check:#06x}"
