"""What must be true at every moment, whatever goes wrong."""

from teled.daemon.api import schema
from teled.daemon.api.methods import MakeMove
from teled.daemon.line.io import Log, Reply
from tests.simulation.world import Crashed, Pending

CLEAR = "\f"


def winner(host, game):
    """A result in words that both ends share."""
    names = {"home": host.name, "away": game.peer.name, None: None}
    return names[game.result.winner], game.result.reason


class ChatTrail:
    """One direction of chat, through all its calls. It must be read exactly once, and in order.

    There are two exceptions. A sender that crashed, or said that it dropped some, may skip that.
    A receiver that crashed may be sent again what it had not acknowledged.
    """

    def __init__(self):
        self.typed = ""
        self._places = {0}  # where in `typed` the reader may be
        self._gaps = set()  # where it may skip to

    def sender_dropped(self):
        self._gaps.add(len(self.typed))

    def receiver_crashed(self):
        self._places = set(range(max(self._places) + 1))

    def read(self, text):
        starts = self._places | {gap for gap in self._gaps if gap > min(self._places)}
        self._places = {at + len(text) for at in starts if self.typed.startswith(text, at)}
        assert self._places, f"chat {text!r} does not follow in {self.typed!r}"

    @property
    def complete(self):
        return len(self.typed) in self._places


class Safety:
    """Watches both hosts' outputs."""

    def __init__(self, one, other):
        self.peer = {one: other, other: one}
        self.moves = {}  # by game and count of take-backs: the longest run that was shown
        self.boards = {}  # by game, take-backs and ply
        self.verdicts = {}
        self.accepted = {}  # by game: the last take-backs and ply that a client was told is saved
        self.seen = {}  # by host and game: the take-backs and ply that it has shown
        self.chat = {one: ChatTrail(), other: ChatTrail()}  # by sender
        one.watchers.append(self.watch)
        other.watchers.append(self.watch)

    def watch(self, host, output):
        match output:
            case Pending(MakeMove(), Reply(result=game)):
                self.accepted[game.id] = game.takebacks, game.ply
            case schema.StatusChanged(status, reason):
                assert reason not in ("protocol_error", "wrong_peer", "not_authorized"), status
            case Crashed():
                self.chat[host].sender_dropped()
                self.chat[self.peer[host]].receiver_crashed()
            case Log(text=text) if "dropped" in text:
                self.chat[host].sender_dropped()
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
            self.chat[host].typed += text
        else:
            self.chat[self.peer[host]].read(text)

    def _board(self, host, game):
        run, place = (game.id, game.takebacks), (game.takebacks, game.ply)
        known = self.moves.setdefault(run, ())
        assert game.moves[: len(known)] == known[: game.ply], "the two ends saw different moves"
        self.moves[run] = max(known, game.moves, key=len)
        first = host.name if game.first == "home" else game.peer.name
        board = game.game, first, game.position, game.time_control, game.times
        assert self.boards.setdefault((game.id, place), board) == board, "the boards disagree"
        assert place >= self.seen.get((host, game.id), (0, 0)), "a move that was shown is lost"
        self.seen[host, game.id] = place
        if game.result and game.result.reason != "abandoned":
            verdict = winner(host, game)
            assert self.verdicts.setdefault(game.id, verdict) == verdict, "the results disagree"
