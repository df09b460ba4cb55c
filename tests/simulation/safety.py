"""What must be true at every moment, whatever goes wrong."""

from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

from teled.daemon.api import methods, schema
from teled.daemon.hall.talk import Talk
from teled.daemon.seats.peer.presence import PeerPresence
from tests.simulation.world import Booted, Pending

NEVER_BETWEEN_HONEST_ENDS = ("protocol_error", "wrong_peer", "not_authorized", "key_changed")


class ChatTrail:
    """One direction of chat between two stations, through all their calls and crashes."""

    def __init__(self):
        self.typed = self.read = ""

    def type(self, text):
        self.typed += text

    def take(self, text):
        self.read += text
        assert self.typed.startswith(self.read), f"chat {self.read!r} is not {self.typed!r}"


class Safety:
    """Watches what each host tells its owner, and each change to a table in its hall."""

    def __init__(self):
        self.hosts = {}  # by id
        self.facts = {}  # by game: the longest list that any hall has agreed to
        self.held = {}  # by host and game: how many of those it has shown
        self.boards = {}  # by game and moves
        self.proposed = set()  # (game, proposal), for each that a copy's outbox took
        self.letters = set()  # the texts of those that were accepted
        self.chat = defaultdict(ChatTrail)  # by the ids of the sender and the reader

    def add(self, host):
        self.hosts[host.id] = host
        host.watchers.append(self._watch)
        self._watch(host, Booted())

    @contextmanager
    def reading_talk(self):
        """Chat counts as typed, or as read, when the transaction that it is in is committed."""
        take_chat, chat, send_letter = PeerPresence.take_chat, Talk.chat, Talk.send_letter

        def typed(peer, text, **options):
            take_chat(peer, text, **options)
            host = self.hosts[peer._hall.room.owner.id]
            host.disk.once_saved(partial(self.chat[host.id, peer.id].type, text))

        def read(talk, presence, text):
            if presence.user.kind == "station":
                host = self.hosts[talk._room.owner.id]
                host.disk.once_saved(partial(self.chat[presence.id, host.id].take, text))
            chat(talk, presence, text)

        def posted(talk, presence, recipient, text):
            send_letter(talk, presence, recipient, text)
            if text.startswith("letter ") and presence.user.is_guest:
                self.letters.add(text)

        with (
            patch.object(PeerPresence, "take_chat", typed),
            patch.object(Talk, "chat", read),
            patch.object(Talk, "send_letter", posted),
        ):
            yield

    def _watch(self, host, output):
        match output:
            case Booted():
                host.hall.tables.followers.insert(0, partial(self._follow, host))
            case Pending(method=methods.SendMail(text=text), outcome=schema.Empty()):
                self.letters.add(text)
            case schema.StatusChanged(status, reason):
                is_guest = "a guest" in (status.message or "")  # noise can spoil what one types
                assert is_guest or reason not in NEVER_BETWEEN_HONEST_ENDS, status
            case schema.GameDelivered(game_id, ply):
                self._check_delivered(host, game_id, ply)
            case schema.Event() if game := getattr(output, "game", None):
                board = game.game, game.position, game.time_control, game.rated
                assert self.boards.setdefault((game.id, game.moves), board) == board, (
                    "boards differ"
                )

    def _follow(self, host, before, table):
        assert not table.dispute, f"a dispute between honest ends: {table.dispute}"
        assert not table.state.unreadable, table.state.unreadable
        facts, known = table.agreed.facts, self.facts.get(table.id, ())
        assert facts[: len(known)] == known[: len(facts)], "two ends differ on a move or a clock"
        if table.referee and len(facts) > len(known):  # the referee's power failed as it saved
            assert len(self.hosts[table.referee].disk.games[table.id]) >= len(facts), "a copy leads"
        self.facts[table.id] = max(known, facts, key=len)
        if table.serial:
            assert len(facts) >= self.held.get((host, table.id), 0), "a fact that was shown is lost"
            self.held[host, table.id] = len(facts)
            self.proposed.update((table.id, each) for each in table.outbox)

    def _check_delivered(self, host, game_id, ply):
        table = host.hall.tables.get(game_id)
        if peer := self.hosts.get(table.referee or table.opponent_of(host.id)):
            saved = sum(fact[0] == "move" for fact in peer.disk.games.get(game_id, ()))
            assert saved >= ply, f"ply {ply} was acknowledged before it was saved"
