"""What one player's screen knows, and what follows from that. `model` keeps it up to date."""

from dataclasses import replace

from teled.daemon.api import schema
from teled.daemon.screen import views
from teled.daemon.screen.dialer import Dialer
from teled.daemon.screen.display import Display
from teled.daemon.screen.new_game import COMPUTER, NewGame
from teled.games.view import View

NOTICE_SECONDS = 8.0
HOUR_SECONDS = 3600

ON_HOOK = ("no_port", "listening", "starting", "idle", "ringing")
CALLING = ("dialing", "answering", "waiting", "redialing")
_NETWORK_PORTS = ("listen://", "socket://")


class Situation:
    def __init__(self, display: Display, choice: str | None = None) -> None:
        self.display = display
        if display.guest:
            display.look = replace(display.look, slow=True)
        self.now = 0.0  # seconds, from any origin; the shell sets it before events and drawing
        self.status: schema.Status | None = None  # None while the daemon cannot be reached
        self.game: schema.Game | None = None
        self.chat: dict[schema.Side, str] = {"home": "", "away": ""}
        self.view: View | None = None
        self.view_error = ""
        self.dialer = Dialer()
        self.modem_reply: tuple[str, ...] = ()
        self.caller = ""
        self.peer_hung_up = False
        self.was_connected = False
        self._notice, self._noticed_at = "", 0.0
        self.is_news = False  # the notice is from the club, and no failure
        self.asking = ""  # the key whose action waits to be confirmed
        self.entry: str | None = None  # what is on the command line, if that is open
        self.wants_password = False  # a guest has asked to change it
        self.posting = False  # with no call, the board has the focus and not the line
        self.aiming = False  # the last key went to the board or the settings, and so would Enter
        self.choosing = False  # the choice of game covers the last board
        self.chatting = False  # letters go to chat although the view takes them
        self.line = ""  # the end of the line of chat that the last keys typed
        self.move_sent = False
        self.quitting = False
        self.beeps = 0
        self.new_game = NewGame(display, choice)
        self.hint: str | None = ""  # the computer's choice, or None while it thinks
        self._taken_back_at: float | None = None  # if nothing has happened in the game since
        self._reported_at = 0.0  # when `game` came, and so when its clocks were read
        self.stray_typing = False  # letters that look like chat are going to the board

    @property
    def notice(self) -> str:
        """The latest failure or news. It goes at the next key, or after a while."""
        return self._notice if self._is_recent(self._noticed_at) else ""

    @notice.setter
    def notice(self, text: str) -> None:
        self._notice, self._noticed_at, self.is_news = text, self.now, False

    def announce(self, news: str) -> None:
        """News does not cover a failure that is being shown."""
        if news and (self.is_news or not self.notice):
            self.notice, self.is_news = news, True

    @property
    def taken_back(self) -> bool:
        return self._is_recent(self._taken_back_at)

    @property
    def next_change(self) -> float | None:
        """When the screen will differ though nothing has happened."""
        shown = (self._noticed_at if self.notice else None, self._taken_back_at)
        times = [each + NOTICE_SECONDS for each in shown if each is not None]
        turn = self.game.turn if self.game and self._clock_runs else None
        if turn and (left := self.seconds_left(turn)):
            step = 1 if left <= 2 * HOUR_SECONDS else HOUR_SECONDS
            times.append(self.now + (left % step or step))
        return min((each for each in times if each > self.now), default=None)

    def _is_recent(self, moment: float | None) -> bool:
        return moment is not None and self.now < moment + NOTICE_SECONDS

    @property
    def state(self) -> str:
        return self.status.state if self.status else "no_daemon"

    @property
    def connected(self) -> bool:
        return self.state == "connected"

    @property
    def home(self) -> str:
        if self.game and self.watching:
            return views.player(self.game.name, "Home")
        return views.player(self.status.name if self.status else "", "Home")

    @property
    def away(self) -> str:
        return views.player(self.peer.name if self.peer else "", "Away")

    @property
    def against_computer(self) -> bool:
        is_alone = self.display.solo and not self.display.hotseat
        return is_alone or (
            self.game is not None and self.game.seated and self.game.peer.name == COMPUTER
        )

    @property
    def players(self) -> list[tuple[schema.Side, str]]:
        """In the one order in which they are shown: whoever moved first comes first."""
        both: list[tuple[schema.Side, str]] = [("home", self.home), ("away", self.away)]
        return both[::-1] if self.game and self.game.first == "away" else both

    @property
    def shows_board(self) -> bool:
        is_covered = self._is_inviting or (self.choosing and self.can_start)
        return self.view is not None and not is_covered

    @property
    def _is_inviting(self) -> bool:
        """A host's last game must not cover the address that the friend needs."""
        has_turned_away = self.connected or self.was_connected or self.posting or self.live
        return bool(self.display.invitation) and not has_turned_away

    @property
    def watching(self) -> bool:
        return self.game is not None and not self.game.seated

    @property
    def unfinished(self) -> bool:
        """Whether the board has an unfinished game of home's own."""
        return self.game is not None and self.game.seated and self.game.result is None

    @property
    def suspended(self) -> bool:
        return self.game is not None and self.unfinished and self.game.suspended

    @property
    def live(self) -> bool:
        """Whether home and the opponent are both at the game."""
        return self.status is not None and self.unfinished and not self.suspended

    @property
    def by_post(self) -> bool:
        """Whether the opponent is away, and the game can go on even so."""
        game = self.game
        if not (game and self.suspended) or game.disputed or game.unreadable:
            return False
        has_days = (game.time_control or "d").endswith("d")
        return has_days and (self.connected or self.state in ON_HOOK)

    @property
    def takes_turns_with_the_line(self) -> bool:
        """Whether a game by post shares the keys with a call that could be made."""
        is_awaited = bool(self.display.invitation) and not (self.connected or self.was_connected)
        return self.by_post and (self.can_dial or self.can_answer or is_awaited)

    @property
    def playing(self) -> bool:
        """Whether keys go to a game on the board."""
        has_focus = self.posting or not self.takes_turns_with_the_line
        return self.live or (self.by_post and has_focus and not self.choosing)

    @property
    def on_turn(self) -> bool:
        return self.playing and self.game is not None and self.game.turn == "home"

    @property
    def can_start(self) -> bool:
        has_opponent = self.connected or (self.choosing and self.new_game.against is not None)
        return has_opponent and not self.live

    @property
    def at_a_table(self) -> bool:
        """Whether the screen is about a game or its choice, and not about making a call."""
        return self.connected or self.playing or self.can_start

    @property
    def can_dial(self) -> bool:
        has_modem = self.status is not None and not self.status.direct
        return has_modem and self.state in ON_HOOK and not self.display.guest

    @property
    def can_answer(self) -> bool:
        """A cable never rings: after a goodbye, answering greets the other end again."""
        return self.state == ("idle" if self.status and self.status.direct else "ringing")

    @property
    def shares_letters(self) -> bool:
        """Whether the board and the chat both want letters, so that one has the focus."""
        return self.playing and self.view is not None and self.view.takes_letters

    @property
    def steering(self) -> bool:
        return self.shares_letters and not self.chatting

    @property
    def on_network(self) -> bool:
        """Whether the line is a TCP connection, with no modem or cable to speak of."""
        status = self.status
        return status is not None and status.direct and status.port.startswith(_NETWORK_PORTS)

    @property
    def peer(self) -> schema.Peer | None:
        """The opponent at the board, or else whoever is on the line."""
        on_the_line = self.status.peer if self.status else None
        if self.game and not (on_the_line and on_the_line.id == self.game.peer.id):
            return self.game.peer
        return on_the_line

    @property
    def partner(self) -> str:
        """The name of whoever a new game would be with, unless another is chosen."""
        peer = self.status.peer if self.status and self.watching else self.peer
        return peer.name if peer else ""

    @property
    def _clock_runs(self) -> bool:
        """A clock of days runs while its player is away, once the last move has been delivered."""
        game = self.game
        if game is None or game.result or self.status is None:
            return False
        has_days = (game.time_control or "").endswith("d")
        return not game.undelivered if has_days else not game.suspended

    def offer_from(self, side: schema.Side) -> schema.OfferKind | None:
        offer = self.game.offer if self.game and self.playing else None
        return offer.kind if offer and offer.side == side else None

    def seconds_left(self, side: schema.Side) -> float | None:
        """None in a game without clocks."""
        if self.game is None or self.game.clock is None:
            return None
        left = self.game.clock.home if side == "home" else self.game.clock.away
        is_running = self._clock_runs and self.game.turn == side
        return max(0.0, left - (self.now - self._reported_at) * is_running)
