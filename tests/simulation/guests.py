"""A seed with guests: people at terminals, who share the hub with its stations."""

from teled.daemon.api import methods
from teled.daemon.seats.guest.terminal.codings import EVEN
from tests.daemon.seats.guest.callers import Teletype, add_terminal, connected
from tests.daemon.seats.guest.figures import aim
from tests.simulation.scenario import Scenario

PASSWORD = "xyzzy-plugh"
LINES = ("draw", "undo", "yes", "yes", "yes", "no", "say +++ATH", "say NO CARRIER", "resign")
STARTS = ("play", "play pente 0.2+1", "play pente keryo second", "seek pente", "rematch", "yes")
CLUB = ("challenge {} pente", "challenge {} pente 1d rated", "watch {}", "open 1", "claim", "bye")
KEYS = ("\x15", "\x15", "\x17\x17", "\x0e", "\x06", "\x0f", "hi\r", "\x1a\x1a", "\x0c", "\x12\x12")


class CuriousTeletype(Teletype):
    """Says where its cursor is, so that it gets the full screen, and draws nothing."""

    def show(self, data):
        asked = self.received[-len(data) - 3 :].count(b"\x1b[6n")
        self.type(b"\x1b[24;80R" * asked)


TERMINALS = (
    *[(Teletype, {}), (Teletype, {"parity": EVEN}), (Teletype, {"enter": b"\r\n"})] * 2,
    (CuriousTeletype, {}),
)


class GuestScenario(Scenario):
    """Each guest keeps a name by a password. The first may have a modem, and the rest connect."""

    most_callers = 1

    def __init__(self, seed):
        super().__init__(seed)
        self.guests = {}  # by name
        self.ids = {}

    def add_hub(self, modems, **settings):
        self.has_dial_in = not self.world.direct and self.random.random() < 0.25
        return super().add_hub(
            modems + self.has_dial_in, guests=True, idle_timeout=None, **settings
        )

    def begin(self):
        for name in ("Di", "Ed")[: self.random.randint(1, 2)]:
            kind, options = self.random.choice(TERMINALS)
            dials = self.has_dial_in and not self.guests
            if dials:
                guest = add_terminal(self.world, kind, **options)
            else:
                guest = connected(self.hub, kind, **options)
            guest.name, guest.dials, self.guests[name] = name, dials, guest
            self.ids[name] = self._sign_in_calmly(guest)
            self.names.append(name)
        super().begin()

    def act(self):
        if self.random.random() < 0.6:
            super().act()
        elif self.hub.station:
            self.move(self.hub)
        for guest in self.guests.values():
            if presence := self._presence(guest):
                self._guest_acts(guest, presence)
            elif self.random.random() < 0.3:
                self._mend(1)
                self._call_carelessly(guest)

    def _presence(self, guest):
        return self.hub.station and self.hub.hall.room.here(self.ids.get(guest.name))

    def _guest_acts(self, guest, presence):
        random, table = self.random, self.hub.hall.seating.board(presence)
        seat = table and table.seat_of(presence.id)
        is_playing = seat is not None and table.state.result is None
        is_full_screen = guest.received.rfind(b"\x1b[2J") > guest.received.rfind(b"\x1b[24H\r\n")
        chance = random.random()
        if chance < 0.02:
            guest.type(random.randbytes(8) + b"\r")
        elif chance < 0.04:
            guest.port.drop_carrier() if guest.dials else guest.port.close()
        elif is_playing and table.state.turn == seat and chance < 0.7:
            move = self.choose_move(table.state)
            if is_full_screen and table.opening.terms.game == "pente":
                guest.type_keys(*aim(move), "f1")
            else:
                guest.line("/" * is_full_screen + move)
        elif is_full_screen:
            guest.type(random.choice(KEYS))
        elif chance < 0.08:
            guest.line(f"mail {self._other(guest)} {self.letter()}")
        elif chance > 0.9:
            guest.line(random.choice(CLUB).format(self._other(guest)))
        elif chance > 0.7 or not is_playing:
            guest.line(random.choice(LINES if is_playing else STARTS))

    def _reach(self, guest):
        """End the guest's last call, and begin another."""
        world, hub = self.world, self.hub
        if not guest.dials:
            guest.port.close()
            guest.port = world.socket_to(hub, "192.0.2.1")
            return
        line = len(hub.numbers)
        guest.port.set_dtr(False)
        world.run(1)
        guest.port.set_dtr(True)
        world.run(70, lambda: not hub.station or hub.station.statuses.of_line(line).state == "idle")
        guest.port.write(b"\rATDT%b\r" % hub.numbers[-1].encode())
        world.run(30, lambda: guest.port.state == "online")

    def _call_carelessly(self, guest):
        """Type each answer, whether or not its prompt got through."""
        self._reach(guest)
        for answer in ("", *filter(None, [self.secret]), guest.name, PASSWORD):
            self.world.run(self.pause + 3)
            guest.line(answer)
        self.world.run(self.pause + 3)

    def _sign_in_calmly(self, guest):
        guest.settle()
        self._reach(guest)
        guest.sign_in(guest.name, PASSWORD, secret=self.secret)
        user = self.hub.hall.room.named(guest.name)
        assert self.hub.hall.room.here(user.id), "a guest cannot sign in on a perfect line"
        return user.id

    def calm_down(self):
        """Each guest gets the name back, and an unfinished game, and can finish that."""
        super().calm_down()
        self.hub.crash()
        self.world.run(5)
        self.hub.boot()
        for guest in self.guests.values():
            assert self._sign_in_calmly(guest) == self.ids[guest.name]
            table = self.hub.hall.seating.board(self._presence(guest))
            if self.hub.store.games.open_ids(self.ids[guest.name]):
                assert table, "a guest's game is out of reach"
                assert table.is_open or table.state.result.reason == "time", "another game waits"
                if table.live or not table.opening.terms.is_timed:
                    guest.type("\x1a\x1a" * isinstance(guest, CuriousTeletype))
                    guest.command("resign")
                    assert self.hub.hall.tables.get(table.id).state.result, "it cannot be finished"
            self.hub.do(methods.Kick(guest.name))
