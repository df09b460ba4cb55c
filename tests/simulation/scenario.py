"""One seed: a hall and the stations that call it, at odds with everything, and then calm."""

from collections import Counter
from itertools import count
from random import Random

from teled.daemon.api import methods, schema
from teled.emulator.faults import PERFECT
from teled.emulator.models import MODEL_NAMES
from tests.simulation import liveness
from tests.simulation.disk import PowerCut
from tests.simulation.safety import Safety
from tests.simulation.world import Crashed, World

ACTIONS = 36
DAY_S = 86_400
BAUDS = (300, 1200, 2400, 9600, 115200)
QUIRKS = ("plain", "numeric", "double-ok", "picky", "chatty", "junk", "no-dtr", "no-guard", "v34")
CLOCKS = (None, None, None, "0.1+1", "1+0", "30+5", "1d")
VARIANTS = ("keryo", "g", "poof", "boat", "o")
DUEL = "Ka1 Lc2@N Qe2@N ke4 la4@E"  # both kings are within reach, so games end on the board
PHRASES = ("h", "i\n", "\b", "+++ATH\r", "\r\nNO CARRIER\r\n", "ゲーム ♞", "~}\x11", "paste " * 12)
SECRET = "open sesame"

# How often each thing is tried. Whatever is tried at the wrong moment must be refused.
WEIGHTS = {
    "move": 50,
    "start": 5,
    "challenge": 3,
    "chat": 9,
    "resign": 2,
    "offer": 6,
    "answer": 9,
    "write": 2,
    "look_round": 5,
    "abandon": 1,
    "hang_up": 1.5,
    "ask_modem": 0.3,
    "lose_carrier": 1.5,
    "stall": 1.5,
    "crash": 0.7,
    "cut_power": 1.5,
    "stop": 0.3,
    "unplug": 0.3,
    "fill_disk": 0.8,
    "let_days_pass": 0.2,
}
# Some seeds do little but bargain, so that offers cross each other and broken calls more often.
BARGAINING = WEIGHTS | {"move": 30, "offer": 35, "answer": 30, "chat": 2, "lose_carrier": 4}
MEETING = WEIGHTS | {"challenge": 14, "start": 2, "answer": 14, "look_round": 12, "write": 4}


class Scenario:
    """The `hub` has a line to each of the `callers`, which have none to each other."""

    most_callers = 3

    def __init__(self, seed):
        self.random = random = Random(seed)
        direct, baud = random.random() < 0.3, random.choice(BAUDS)
        line = {} if direct else {"fast": random.random() < 0.8}
        self.world = World(seed, baud=baud, direct=direct, tick=0.5, **line)
        self.secret = random.choice((None, SECRET))
        self.safety, self.asked, self._serials = Safety(), [], count()
        callers = min(random.choice((1, 1, 2, 2, 3)), self.most_callers)
        on_serial = int(random.random() < 0.45) + (callers > 1 and not direct and seed % 4 == 0)
        bot = 1 if random.random() < 0.06 else None
        self.hub = self.add_hub(on_serial, bot=bot)
        self.callers = [
            self._add(name, int(place < on_serial), joins=place >= on_serial)
            for place, name in enumerate(("Ann", "Bob", "Cy")[:callers])
        ]
        self.hosts = [self.hub, *self.callers]
        self.names = [host.name for host in self.hosts]
        self.pause = ((200 / baud if on_serial else 0) + 0.1) * random.choice((0.3, 1, 2))
        usual = MEETING if callers > 1 else WEIGHTS
        self.weights = BARGAINING if random.random() < 0.25 else usual

    def add_hub(self, modems, **settings):
        return self._add("Hub", modems, listens=True, **settings)

    def _add(self, name, modems, **settings):
        random = self.random
        model = random.choice(MODEL_NAMES) if random.random() < 0.5 else "plain"
        quirk = random.choice(QUIRKS) if model == "plain" else None
        settings |= {"secret": self.secret and self.secret.encode(), "model": model}
        host = self.world.add(name, quirk, modems=modems, has_dcd=random.random() < 0.5, **settings)
        host.disk.fails_late = random.random() < 0.7
        host.watchers.append(self._forget_questions)
        self.safety.add(host)
        return host

    def _forget_questions(self, host, output):
        if isinstance(output, Crashed):
            self.asked = [each for each in self.asked if each.host is not host]

    def run(self):
        """Raises AssertionError, or gives a count of what happened."""
        random, world = self.random, self.world
        with self.safety.reading_talk():
            self.begin()
            for _ in range(ACTIONS):
                self._mend(0.3)
                self.act()
                if random.random() < 0.8:
                    world.run(random.expovariate(1 / self.pause))
                caller = random.choice(self.callers)
                if not self.is_connected(caller) and random.random() < 0.4:
                    self._call(caller)
            self.calm_down()
            liveness.check(self)
        return self._tally()

    def begin(self):
        random = self.random
        self.world.set_faults(
            ber=random.choice((0, 0, 0, 1e-4, 1e-3, 3e-3)),
            burst=random.choice((0, 0, 2e-3)),
            drop=random.choice((0, 0, 2e-3)),
            insert=random.choice((0, 0, 2e-3)),
            delay=random.choice((0, 0, 0.1, 1)),
            junk=random.choice((0, 20)),
            gap_every=random.choice((0, 0, 30)),
        )
        for caller in self.callers:
            self._call(caller)

    def act(self):
        random = self.random
        [name] = random.choices(list(self.weights), list(self.weights.values()))
        hosts = random.sample(self.hosts, len(self.hosts))
        actors = len(hosts) if name in ("move", "answer") else 1 + (random.random() < 0.3)
        for host in hosts[:actors]:  # at once, so that they cross
            if host.station:
                getattr(self, name)(host)

    def calm_down(self):
        for host in self.hosts:
            host.disk.cut_after = None
        self._mend(1)
        self.world.set_faults(**vars(PERFECT))

    def _mend(self, chance):
        for host in self.hosts:
            if self.random.random() < chance:
                host.disk.full = False
                if host.station is None:
                    host.boot()
                if host.ports and not host.port.plugged:
                    host.plug()
                for socket in host.sockets:
                    socket.is_stalled = False

    def _tally(self):
        facts = [fact for each in self.safety.facts.values() for fact in each]
        tally = Counter(fact.kind for fact in facts)
        tally["takebacks"] = sum((fact.kind, fact.text) == ("accept", "takeback") for fact in facts)
        tally["games"] = len(self.safety.facts)
        tables = list(self.hub.store.games.every())
        tally["between callers"] = sum(each.seat_of(self.hub.id) is None for each in tables)
        tally["guests' games"] = sum(any(p.guest for p in each.opening.players) for each in tables)
        tally["letters"] = len(self.safety.letters)
        tally["resumes"] = len(self.hub.heard(schema.GameResumed))
        tally["seconds"] = round(self.world.now)
        return tally

    # Calls

    def is_connected(self, caller):
        return (
            caller.state == "connected" and self.hub.station and self.hub.hall.room.here(caller.id)
        )

    def _call(self, caller):
        self._mend(1)
        self.dial(caller, by_hub=self.random.random() < 0.3)
        self.world.run(self.random.uniform(0, 60), lambda: self.is_connected(caller))

    def dial(self, caller, *, by_hub):
        place = self.callers.index(caller)
        if self.is_connected(caller):
            return
        if not caller.ports:
            for socket in caller.sockets:
                socket.close()
            self.world.run(0)
            if caller.station and self.hub.station:
                caller.send(methods.Dial())
                self.world.join(caller, self.hub, f"203.0.113.{place}")
        elif by_hub:
            self.ask(self.hub, methods.Dial(caller.number, line=place + 1))
        else:
            self.ask(caller, methods.Dial(self.hub.numbers[place]))

    def hang_up(self, host):
        self.ask(host, methods.HangUp(self.random.randint(1, len(host.lines))))

    def ask_modem(self, host):
        self.ask(host, methods.ModemCommand(self.random.choice(("ATI", "ATZ", "ATV0"))))

    # What players do

    def ask(self, host, method):
        if host.station:
            pending = host.send(method)
            if host.station:
                pending.host = host
                self.asked.append(pending)

    def choose_move(self, state):
        player = state.rules.player(1, self.random.getrandbits(32))
        return state.rules.format(player.choose(state.board))

    def move(self, host):
        """In the game on the board or in any other, with or without a call."""
        tables = [each for each in host.hall.tables.open_of(host.id) if each.state.turn is not None]
        due = [each for each in tables if each.state.turn == each.seat_of(host.id)]
        if due:
            table = self.random.choice(due)
            self.ask(host, methods.MakeMove(self.choose_move(table.state), table.id))
        elif not tables and self.random.random() < 0.3:
            (self.challenge if self.weights is MEETING else self.start)(host)

    def _terms(self):
        random = self.random
        terms = {"first": random.choice(("home", "away")), "clock": random.choice(CLOCKS)}
        if random.random() < 0.25:
            return terms | {"game": "laser-chess", "position": DUEL}
        options = random.choice((None, {"variant": random.choice(VARIANTS)}))
        return terms | {"game": "pente", "options": options, "rated": random.random() < 0.15}

    def _other(self, host):
        return self.random.choice([name for name in self.names if name != host.name])

    def start(self, host):
        self.ask(host, methods.StartGame(**self._terms()))

    def challenge(self, host):
        if self.random.random() < 0.25:
            self.ask(host, methods.AskForGame("pente"))  # a seek that is easy to match
            return
        against = self._other(host) if self.random.random() < 0.9 else "Computer"
        self.ask(host, methods.AskForGame(**self._terms(), against=against))

    def offer(self, host):
        self.ask(host, methods.MakeOffer(self.random.choice(("draw", *["takeback"] * 3))))

    def answer(self, host):
        self.ask(host, self.random.choice((*[methods.AcceptOffer()] * 3, methods.DeclineOffer())))

    def chat(self, host):
        self.ask(host, self.random.choice((*map(methods.SendChat, PHRASES), methods.ClearChat())))

    def letter(self):
        return f"letter {next(self._serials)}"

    def write(self, host):
        self.ask(host, methods.SendMail(self._other(host), self.letter()))

    def look_round(self, host):
        own = host.store.games.open_ids(host.id) or ["0"]
        choices = (
            *[methods.Watch(self._other(host)), methods.OpenGame(self.random.choice(own))] * 3,
            *(methods.Watch(), methods.ResetGame(), methods.Rematch(), methods.Withdraw()),
            *(methods.Claim(), methods.ListPresent(), methods.Shout("hello all")),
        )
        self.ask(host, self.random.choice(choices))

    def resign(self, host):
        self.ask(host, methods.Resign())

    def abandon(self, host):
        if own := host.store.games.open_ids(host.id):
            self.ask(host, methods.Abandon(self.random.choice(own)))

    # What goes wrong

    def lose_carrier(self, host):
        if host.sockets and self.random.random() < 0.6:
            socket = self.random.choice(host.sockets)
            socket.arriving.clear()
            socket.close()
        elif host.ports and not self.world.direct:
            host.port.drop_carrier()

    def stall(self, host):
        for socket in host.sockets:
            socket.is_stalled = True

    def crash(self, host):
        host.crash()

    def cut_power(self, host):
        host.disk.cut_after = self.random.randrange(12)

    def stop(self, host):
        try:
            host.station.stop(host.now)
        except PowerCut:
            return
        self.world.run(4, lambda: not (host.station and host.station.is_in_a_call))
        host.crash()

    def unplug(self, host):
        if host.ports and host.port.plugged:
            host.unplug()

    def fill_disk(self, host):
        host.disk.full = True

    def let_days_pass(self, _):
        for host in self.hosts:
            host.crash()
        self.world.run(self.random.uniform(0.3, 2.5) * DAY_S)
