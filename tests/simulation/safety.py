"""What must be true at every moment, whatever goes wrong."""

from teled.daemon.api import schema
from teled.daemon.api.methods import MakeMove
from teled.daemon.core.io import Reply
from tests.simulation.world import Pending

CLEAR = "\f"


def winner(host, game):
    """A result in words that both ends share."""
    names = {"home": host.name, "away": game.peer.name, None: None}
    return names[game.result.winner], game.result.reason


class Safety:
    """Watches both hosts' outputs."""

    def __init__(self, one, other):
        self.peer = {one: other, other: one}
        self.moves = {}  # by game: the longest run that either end has shown
        self.boards = {}  # by game and ply
        self.verdicts = {}
        self.accepted = {}  # by game: the last ply that a client was told is saved
        self.seen = {}  # by host and game: the ply that it has shown
        self.typed = {one: "", other: ""}  # in each one's latest call
        self.read = {one: "", other: ""}
        one.watchers.append(self.watch)
        other.watchers.append(self.watch)

    def watch(self, host, output):
        match output:
            case Pending(MakeMove(), Reply(result=game)):
                self.accepted[game.id] = game.ply
            case schema.StatusChanged(status, reason):
                assert reason not in ("protocol_error", "wrong_peer", "not_authorized"), status
                if status.state == "connected":
                    self.typed[host] = self.read[host] = ""
            case schema.ChatText(side, text):
                self._chat(host, side, text)
            case schema.ChatCleared(side):
                self._chat(host, side, CLEAR)
            case schema.GameDisputed(reason=reason):
                raise AssertionError(f"a dispute between honest ends: {reason}")
            case schema.GameDelivered(game_id, ply):
                files = self.peer[host].disk.files
                held = sum(files[name].count(b'"moved"') for name in files if game_id in name)
                assert held >= ply, f"ply {ply} was acknowledged before it was saved"
            case schema.Event() if getattr(output, "game", None):
                self._board(host, output.game)

    def _chat(self, host, side, text):
        if side == "home":
            self.typed[host] += text
        else:
            self.read[host] += text
            typed = self.typed[self.peer[host]]
            assert typed.startswith(self.read[host]), f"chat {self.read[host]!r} of {typed!r}"

    def _board(self, host, game):
        known = self.moves.setdefault(game.id, ())
        assert game.moves[: len(known)] == known[: game.ply], "the two ends saw different moves"
        self.moves[game.id] = max(known, game.moves, key=len)
        first = host.name if game.first == "home" else game.peer.name
        board = game.game, first, game.position
        assert self.boards.setdefault((game.id, game.ply), board) == board, "the boards disagree"
        assert game.ply >= self.seen.get((host, game.id), 0), "a move that was shown is lost"
        self.seen[host, game.id] = game.ply
        if game.result and game.result.reason != "abandoned":
            verdict = winner(host, game)
            assert self.verdicts.setdefault(game.id, verdict) == verdict, "the results disagree"
