"""One seed: two players at odds with everything, then calm."""

from collections import Counter
from random import Random

from teled.daemon.api import methods, schema
from teled.daemon.line.io import Stop
from teled.emulator.faults import PERFECT
from teled.emulator.models import MODEL_NAMES
from tests.simulation import liveness
from tests.simulation.safety import Safety
from tests.simulation.world import GAMES, World

ACTIONS = 50
BAUDS = (300, 1200, 2400, 9600, 115200)
QUIRKS = ("plain", "numeric", "double-ok", "picky", "chatty", "junk", "no-dtr", "no-guard", "v34")
CLOCKS = (None, None, None, "0.1+1", "1+0", "30+5")
VARIANTS = ("keryo", "g", "poof", "boat", "o")
PHRASES = ("h", "i\n", "\b", "+++ATH\r", "\r\nNO CARRIER\r\n", "ゲーム ♞", "~}\x11", "paste " * 30)

# How often each thing is tried. Whatever is tried at the wrong moment must be refused.
WEIGHTS = {
    "move": 50,
    "start": 8,
    "chat": 10,
    "clear": 1,
    "resign": 1.5,
    "offer": 6,
    "answer": 9,
    "reset": 1,
    "abandon": 0.5,
    "hang_up": 1,
    "dial": 2,
    "ask_modem": 0.5,
    "lose_carrier": 1.5,
    "crash": 0.7,
    "cut_power": 1,
    "stop": 0.3,
    "unplug": 0.4,
    "fill_disk": 0.4,
}
# Some seeds do little but bargain, so that offers cross each other and broken calls more often.
BARGAINING = WEIGHTS | {"move": 30, "offer": 35, "answer": 30, "chat": 2, "lose_carrier": 4}


class Scenario:
    def __init__(self, seed):
        self.random = random = Random(seed)
        direct = random.random() < 0.25
        baud = random.choice(BAUDS)
        line = {} if direct else {"fast": random.random() < 0.7}
        self.world = World(seed, baud=baud, direct=direct, tick=0.25, **line)
        secret = random.choice((None, b"open sesame"))
        for name in ("one", "other"):
            quirk, has_dcd = random.choice(QUIRKS), random.random() < 0.5
            model = random.choice(MODEL_NAMES) if random.random() < 0.5 else "plain"
            self.world.add(
                name,
                quirk if model == "plain" else None,
                model=model,
                secret=secret,
                has_dcd=has_dcd,
                link_format=random.choice((1, 2, 2, 2)),
            )
        self.world.set_faults(
            ber=random.choice((0, 0, 1e-4, 1e-3, 3e-3)),
            burst=random.choice((0, 0, 2e-3)),
            drop=random.choice((0, 0, 2e-3)),
            insert=random.choice((0, 0, 2e-3)),
            delay=random.choice((0, 0, 0.1, 1)),
            junk=random.choice((0, 20)),
            gap_every=random.choice((0, 0, 30)),
        )
        self.pause = (200 / baud + 0.2) * random.choice((0.3, 1, 3))
        self.weights = BARGAINING if random.random() < 0.3 else WEIGHTS
        self.safety = Safety(*self.world.hosts)

    def run(self):
        """Raises AssertionError, or gives a count of what happened."""
        random, world = self.random, self.world
        for _ in range(ACTIONS):
            self._mend(0.3)
            action = getattr(
                self, random.choices(list(self.weights), list(self.weights.values()))[0]
            )
            hosts = random.sample(world.hosts, 2)
            both = (
                action in (self.move, self.answer) or random.random() < 0.3
            )  # at once, so that they cross
            for host in hosts if both else hosts[:1]:
                if host.station:
                    action(host)
            if random.random() < 0.8:
                world.run(random.expovariate(1 / self.pause))
            if not self._connected() and random.random() < 0.4:
                self._mend(1)
                self.dial(hosts[0])
                world.run(random.uniform(0, 60), self._connected)
        self._mend(1)
        for host in world.hosts:
            host.disk.cut_after = None
        world.set_faults(**vars(PERFECT))
        liveness.check(world, self.safety, self.move)
        return self._tally()

    def _connected(self):
        return all(host.state == "connected" for host in self.world.hosts)

    def _mend(self, chance):
        for host in self.world.hosts:
            if self.random.random() < chance:
                host.disk.full = False
                if host.station is None:
                    host.boot()
                if not host.port.plugged:
                    host.plug()

    def _tally(self):
        events = [event for host in self.world.hosts for event in host.events]
        tally = Counter(moves=sum(map(len, self.safety.moves.values())))
        tally["games"] = len({game_id for game_id, _ in self.safety.moves})
        tally["takebacks"] = len(self.safety.moves) - tally["games"]
        tally.update(reason for _, reason in self.safety.verdicts.values())
        tally["resumes"] = sum(isinstance(event, schema.GameResumed) for event in events) // 2
        tally["seconds"] = round(self.world.now)
        return tally

    def move(self, host):
        state = host.station.game.state
        if not host.station.game.awaits_home(None) or state.result:
            return False
        player = state.rules.player(1, self.random.getrandbits(32))
        host.send(methods.MakeMove(state.rules.format(player.choose(state.board))))
        return True

    def start(self, host):
        name = self.random.choice(list(GAMES))
        # Two kings within reach of both lasers make for games that end on the board.
        duel = name == "laser-chess" and self.random.random() < 0.6
        position = "Ka1 Lc2@N Qe2@N ke4 la4@E" if duel else None
        first, clock = self.random.choice(("home", "away")), self.random.choice(CLOCKS)
        options = {"variant": self.random.choice(VARIANTS)} if name == "pente" else None
        host.send(
            methods.StartGame(name, first, position, self.random.choice((None, options)), clock)
        )

    def offer(self, host):
        if host.state == "connected" and not (host.game and host.game.turn):
            self.start(host)
        else:
            host.send(methods.MakeOffer(self.random.choice(("draw", *["takeback"] * 3))))

    def answer(self, host):
        host.send(self.random.choice((*[methods.AcceptOffer()] * 3, methods.DeclineOffer())))

    def chat(self, host):
        host.send(methods.SendChat(self.random.choice(PHRASES)))

    def clear(self, host):
        host.send(methods.ClearChat())

    def resign(self, host):
        host.send(methods.Resign())

    def reset(self, host):
        host.send(methods.ResetGame())

    def abandon(self, host):
        if host.game:
            host.send(methods.Abandon(host.game.id))

    def hang_up(self, host):
        host.send(methods.HangUp())

    def dial(self, host):
        if host.station:
            host.send(methods.Dial(self.safety.peer[host].number))

    def ask_modem(self, host):
        host.send(methods.ModemCommand(self.random.choice(("ATI", "ATZ", "ATV0"))))

    def lose_carrier(self, host):
        if not self.world.direct:
            host.port.drop_carrier()

    def crash(self, host):
        host.crash()

    def cut_power(self, host):
        host.disk.cut_after = self.random.choice((0, self.random.random(), 1))

    def stop(self, host):
        host.feed(Stop())
        self.world.run(4, lambda: not (host.station and host.station.in_call))
        host.crash()

    def unplug(self, host):
        if host.port.plugged:
            host.unplug()

    def fill_disk(self, host):
        host.disk.full = True
