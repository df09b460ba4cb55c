"""A line's way into the hall for a guest. A recording notes each call of its methods."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from teled.daemon.api import schema
from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import LOOKING, Method
from teled.daemon.hall import codes
from teled.daemon.hall.accounts import TOO_MANY_GUESSES, require_own_password
from teled.daemon.hall.admission import BLOCKED
from teled.daemon.hall.hall import Hall
from teled.daemon.hall.later import Later
from teled.daemon.line.endings import Ending
from teled.daemon.line.io import Input, News
from teled.daemon.line.session import Carrier
from teled.daemon.line.settings import LineSettings
from teled.daemon.seats.causes import cause_of
from teled.daemon.seats.guest.presence import GuestPresence
from teled.daemon.seats.secret import Secret
from teled.daemon.store import origins
from teled.daemon.store.users import User
from teled.daemon.table.actions import as_api_errors, told_to_caller
from teled.games import catalog
from teled.games.protocol import GameError


class SignedIn(Struct, frozen=True):
    """Who a guest has proved to be."""

    name: str
    is_kept: bool  # by a password or a door


class GuestSeat:
    """It serves one call after another. Methods raise ApiError, with words that are fit to show."""

    _carrier: Carrier  # set by `begin`

    def __init__(
        self,
        hall: Hall,
        settings: LineSettings,
        secret: Secret | None,
        tell_line: Callable[[Input], None],
    ) -> None:
        self._hall, self._room = hall, hall.room
        self._settings, self._secret, self._tell_line = settings, secret, tell_line
        self._user: User | None = None  # once signed in
        self._outcome: list[SignedIn | ApiError] = []  # of the password that is being hashed
        self.presence: GuestPresence | None = None

    # Signing in

    def refusal(self, origin: str | None) -> str | None:
        """Why a caller who has no name yet is turned away, if so."""
        try:
            return self._hall.admission.refusal(origin)
        except ApiError as error:
            return told_to_caller(error).message

    def begin(self, carrier: Carrier) -> None:
        self._carrier, self._user, self._outcome = carrier, None, []

    def is_secret(self, typed: str, origin: str | None) -> bool:
        assert self._secret
        if self._hall.admission.is_blocked(origin):
            raise ApiError("not_authorized", BLOCKED)
        guesses, source = self._hall.accounts.guesses, origins.source(origin)
        guess = self._secret.fingerprint.hex(), source or "", self._room.now
        known = self._room.store.users.origins_of_proofs(self._secret.fingerprint)
        if not guesses.are_allowed(*guess, is_usual=source in map(origins.source, known)):
            raise ApiError("too_large", TOO_MANY_GUESSES)
        guesses.count(*guess)
        if is_right := self._secret.is_typed(typed):
            guesses.found_right(*guess)
        return is_right

    def standing(self, name: str) -> Literal["new", "kept", "held"]:
        """A held name is that of a guest with no password, who may come back with a code."""
        user = self._hall.accounts.guest_named(name)
        return "new" if user is None else "held" if user.kind == "passing" else "kept"

    def check_password(self, name: str, password: str) -> None:
        """A held name's code is checked too. `outcome` has the result after News."""
        self._await(self._hall.accounts.check_password(name, password, self._carrier.origin))

    def register(self, name: str, password: str) -> None:
        """Keep a new name. `outcome` has the result after News."""
        self._await(self._hall.accounts.register(name, password, self._carrier.origin))

    def new_code(self) -> str:
        return codes.new_code(self._room.entropy, 1)

    def pass_through(self, name: str, code: str) -> SignedIn:
        """Come in with a code and no password. A held name is given a suffix."""
        self._user = self._hall.accounts.pass_through(name, code)
        return SignedIn(self._user.name, is_kept=False)

    def vouch(self, name: str) -> SignedIn:
        """Come in as a door's user."""
        self._user = self._hall.accounts.door_user(name)
        return SignedIn(self._user.name, is_kept=True)

    def has_password(self) -> bool:
        """Whether the guest has one to change. Raises ApiError for one who can have none."""
        user = self._room.user(self._here.id)
        require_own_password(user)
        return user.kind == "guest"

    def set_password(self, password: str) -> None:
        """`outcome` has the result after News."""
        assert self._user
        self._await(self._hall.accounts.set_password(self._user, password))

    def _await(self, later: Later[User]) -> None:
        outcome = self._outcome = []

        def settle(result: User | ApiError) -> None:
            if outcome is self._outcome:  # or else that call has ended
                if isinstance(result, User):
                    self._user = result
                    outcome.append(SignedIn(result.name, result.kind != "passing"))
                else:
                    outcome.append(told_to_caller(result))
                self._tell_line(News())

        later.then(settle)

    def outcome(self) -> SignedIn | None:
        """None until the hash is done. Raises not_authorized for a wrong password."""
        result = self._outcome.pop() if self._outcome else None
        if isinstance(result, ApiError):
            raise result
        return result

    # In the hall

    def enter(self, sealed: bool) -> schema.Peer:
        """Nobody sees the guest until `open`."""
        user, carrier, settings = self._user, self._carrier, self._settings
        assert user
        if why := self._hall.admission.refusal(carrier.origin, user.id):
            raise ApiError("not_authorized", why)
        if self._secret:
            self._room.store.users.add_proof(user.id, self._secret.fingerprint)
        port = "listen://" if settings.medium == "listen" else ""
        status = schema.Status(
            state="connected",
            baud=carrier.baud,
            name=user.name,
            port=port,
            direct=settings.direct,
            games=catalog.names(),
        )
        presence = GuestPresence(self._room, user, status, self._tell_line)
        presence.origin = carrier.origin
        presence.peer = schema.Peer(user.id, user.name, True, sealed, settings.has_secret)
        self._hall.enter(presence)
        self.presence = presence
        return presence.peer

    def open(self) -> None:
        self._hall.arrive(self._here)
        self._here.show_kept_chat()

    def snapshot(self) -> schema.Snapshot:
        """What a new screen starts from. Take the `news` first."""
        here, game = self._here, self._hall.play.shown(self._here)
        return schema.Snapshot("", 0, here.status(), game, here.transcript.view())

    def news(self) -> list[schema.AnyEvent]:
        return self.presence.take_events() if self.presence else []

    def do(self, method: Method) -> Any:
        """A method of the socket, with the guest as home. One that must wait gives None."""
        if not isinstance(method, LOOKING):  # which a screen may ask for by itself
            self._here.forget_shown_chat()
        try:
            result = self._hall.do(self._here, method)
        except ApiError as error:
            raise told_to_caller(error) from error
        return None if isinstance(result, Later) else result

    def small_diagram(self) -> str:
        """The board, in its narrow form if the game has one."""
        with as_api_errors():
            board = self._hall.play.on_board(self._here).state.board
            return str(getattr(board, "small_diagram", board.diagram)())

    def turn_prompt(self) -> str:
        """What the game says to a guest who is to move, or else an example of a first move."""
        with suppress(ApiError, GameError):
            state = self._hall.play.on_board(self._here).state
            if prompt := getattr(state.board, "turn_prompt", str)():
                return prompt
            for move in () if state.ply else state.board.legal_moves():
                return f"Type it, as in {state.rules.format(move)}"
        return ""

    def host_name(self) -> str:
        return self._room.owner.user.name

    def new_letters(self) -> int:
        return self._room.store.mail.counts(self._here.id)[1]

    def has_open_game(self) -> bool:
        with suppress(ApiError):
            return bool(self._room.store.games.open_ids(self._here.id))
        return False

    def note_shown(self, is_written: bool) -> None:
        """The guest's clock may run. With `is_written`, all the news so far has left too."""
        if self.presence:
            self.presence.note_shown(is_written=is_written)

    def stop_play(self, ending: Ending) -> None:
        if self.presence:
            self._hall.stop_play(self.presence, cause_of(ending))

    def leave(self, ending: Ending, said_goodbye: bool) -> None:
        """`said_goodbye` is false if the line broke before the farewell was written."""
        presence, self.presence, self._outcome = self.presence, None, []
        if presence:
            is_current = self._room.present.get(presence.id) is presence
            presence.close(has_seen_all=said_goodbye and is_current)
            self._hall.leave(presence, ending.reason, cause_of(ending))

    @property
    def _here(self) -> GuestPresence:
        if self.presence is None or self._room.present.get(self.presence.id) is not self.presence:
            raise ApiError("not_connected", "this call has ended")
        return self.presence
