"""One seed with a guest: a person at a terminal, at odds with everything, then calm."""

from collections import Counter
from random import Random

from teled.daemon.api import methods, schema
from teled.daemon.line.io import Log, Reply
from teled.daemon.seats.guest.terminal.codings import EVEN
from teled.emulator.faults import PERFECT
from tests.daemon.seats.guest.callers import Teletype, add_terminal
from tests.daemon.seats.guest.figures import aim
from tests.simulation.scenario import BAUDS, WEIGHTS, Scenario
from tests.simulation.world import Pending, World

ACTIONS = 40
PASSWORD, SECRET = "xyzzy-plugh", "open sesame"
LINES = ("draw", "undo", "yes", "yes", "no", "board", "say +++ATH", "say NO CARRIER", "screen")
STARTS = ("play", "play pente 0.2+1", "play pente keryo second", "play laser", "play pente 5+3")
KEYS = ("\x15", "\x15", "\x17\x17", "\x0e", "\x06", "\x0f", "hi\r", "\x1a\x1a", "\x0c", "\x07\x1b")
HOME_ACTIONS = {
    name: weight
    for name, weight in WEIGHTS.items()
    if name not in ("dial", "ask_modem", "lose_carrier")
}


class CuriousTeletype(Teletype):
    """Says where its cursor is, so that it gets the full screen, and draws nothing."""

    def show(self, data):
        asked = self.received[-len(data) - 3 :].count(b"\x1b[6n")
        self.type(b"\x1b[24;80R" * asked)


class GuestScenario(Scenario):
    """Home does what it does against another station."""

    def __init__(self, seed):
        self.random = random = Random(seed)
        direct, baud = random.random() < 0.25, random.choice(BAUDS)
        line = {} if direct else {"fast": True}
        self.world = World(seed, baud=baud, direct=direct, tick=0.05, **line)
        self.secret = random.choice((None, SECRET))
        secret = self.secret and self.secret.encode()
        self.home = self.world.add(
            "Home", guests=True, secret=secret, has_dcd=random.random() < 0.5
        )
        kind, options = random.choice(
            ((CuriousTeletype, {}), (Teletype, {"parity": EVEN}), (Teletype, {"enter": b"\r\n"}))
        )
        self.guest = add_terminal(self.world, kind, **options)
        self.pause = 400 / baud + 0.5
        self.accepted = {}  # by game: the last take-backs and ply that anybody was shown
        self.verdicts = {}
        self.home.watchers.append(self._watch)

    def _watch(self, host, output):
        assert not (isinstance(output, Log) and "screen failed" in output.text), output
        game = getattr(output, "game", None)
        if isinstance(output, Pending) and isinstance(output.outcome, Reply):
            game = output.outcome.result
        if isinstance(game, schema.Game):
            place = game.takebacks, game.ply
            assert place >= self.accepted.get(game.id, (0, 0)), "a move that was shown is lost"
            self.accepted[game.id] = place
            if game.result and game.result.reason != "abandoned":
                assert self.verdicts.setdefault(game.id, game.result) == game.result

    def run(self):
        """Raises AssertionError, or gives a count of what happened."""
        random, world, home = self.random, self.world, self.home
        self._sign_in_calmly()
        guest_id = home.station.status().peer.id
        world.set_faults(
            ber=random.choice((0, 0, 1e-4, 1e-3)),
            drop=random.choice((0, 0, 2e-3)),
            insert=random.choice((0, 0, 2e-3)),
            delay=random.choice((0, 0, 0.1, 1)),
            junk=random.choice((0, 20)),
        )
        for _ in range(ACTIONS):
            self._mend(0.5)
            if home.station:
                name = random.choices(list(HOME_ACTIONS), list(HOME_ACTIONS.values()))[0]
                getattr(self, name)(home)
            if home.state == "connected":
                self._guest_acts()
            elif random.random() < 0.6:
                self._mend(1)
                self._call_carelessly()
            world.run(random.expovariate(1 / self.pause))
        self._check_calm(guest_id)
        return self._tally()

    def _mend(self, chance):
        if self.random.random() < chance:
            self.home.disk.full = False
            if self.home.station is None:
                self.home.boot()
            if not self.home.port.plugged:
                self.home.plug()

    def _guest_acts(self):
        random, guest, game = self.random, self.guest, self.home.game
        is_full_screen = guest.received.rfind(b"\x1b[2J") > guest.received.rfind(b"\x1b[24H\r\n")
        chance = random.random()
        if chance < 0.03:
            guest.type(random.randbytes(8))
        elif chance < 0.06 and not self.world.direct:
            guest.port.drop_carrier()
        elif chance < 0.1:
            guest.type("\x12\x12" if is_full_screen else random.choice(("resign\r", "bye\r")))
        elif game and game.turn == "away" and chance < 0.7:
            move = self._choose_move()
            if not is_full_screen:
                guest.line(move)
            elif game.game == "pente":
                guest.type_keys(*aim(move), "f1")
            else:
                guest.type("".join(random.choices("wasd \r\x1b\x05", k=8)))
        elif is_full_screen:
            guest.type(random.choice(KEYS))
        else:
            guest.line(random.choice(LINES if game and game.turn else STARTS))

    def _choose_move(self):
        state = self.home.station.game.state
        return state.rules.format(
            state.rules.player(1, self.random.getrandbits(32)).choose(state.board)
        )

    def _go_on_hook(self):
        if not self.world.direct:
            self.guest.port.set_dtr(False)
            self.world.run(1)
            self.guest.port.set_dtr(True)
        self.world.run(70, lambda: self.home.state in ("idle", "crashed"))

    def _call_carelessly(self):
        """Type each answer, whether or not its prompt got through."""
        self._go_on_hook()
        guest = self.guest
        if not self.world.direct:
            guest.port.write(b"ATDT5550001\r")
            self.world.run(20, lambda: self.home.state == "waiting")
        secret = [self.secret] if self.secret else []
        for answer in ("", *secret, "Guest", PASSWORD):
            self.world.run(self.pause + 3)
            guest.line(answer)
        self.world.run(self.pause + 3)

    def _sign_in_calmly(self):
        self.guest.settle()
        self.guest.dial(self.home).sign_in(
            "Guest", PASSWORD, secret=self.secret, welcomed=self.world.direct
        )
        assert self.home.state == "connected", "a guest cannot sign in on a perfect line"

    def _check_calm(self, guest_id):
        """The guest gets the name back, and the last game, and can finish that."""
        world, home, guest = self.world, self.home, self.guest
        self._mend(1)
        home.disk.cut_after = None
        world.set_faults(**vars(PERFECT))
        home.do(methods.HangUp())
        self._go_on_hook()
        world.run(610)  # for wrong guesses to be forgotten
        home.do(methods.HangUp())  # answers that were still on their way may have signed it in
        self._sign_in_calmly()
        assert home.station.status().peer.id == guest_id
        games = home.archive.views(0, 1000)
        saved = {game.id: (game.takebacks, game.ply) for game in games}
        assert all(saved[id] >= place for id, place in self.accepted.items()), "a move is lost"
        last = next((game for game in games if game.peer.id == guest_id), None)
        if last and last.result is None:
            assert (home.game.id, home.game.suspended) == (last.id, False)
            guest.type("\x1a\x1a")
            guest.command("resign")
            assert home.game.result, "the guest cannot finish the game"
        home.do(methods.HangUp())
        assert not home.pending, "a command was never answered"

    def _tally(self):
        home = self.home
        tally = Counter(result.reason for result in self.verdicts.values())
        tally["games"] = tally["guests' games"] = len(self.accepted)
        tally["moves"] = len(home.heard(schema.GameMoved))
        tally["takebacks"] = len(home.heard(schema.GameTakenBack))
        tally["resumes"] = len(home.heard(schema.GameResumed))
        tally["seconds"] = round(self.world.now)
        return tally
