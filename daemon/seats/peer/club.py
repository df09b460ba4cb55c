"""The hall's methods, events and letters between two stations. They cross as the socket's JSON."""

from contextlib import suppress
from functools import partial
from typing import Any, Union

import msgspec
from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.hall import IN_THE_HOSTS_HALL
from teled.daemon.hall.later import Later
from teled.daemon.hall.limits import RateLimit
from teled.daemon.hall.talk import MAX_LETTERS, MAX_TEXT
from teled.daemon.seats.peer import translate
from teled.daemon.seats.peer.games import SharedGames
from teled.daemon.seats.peer.sharing import Sharing
from teled.daemon.store.database import StorageFailed
from teled.daemon.table import actions
from teled.games.text import clean_line
from teled.wire import messages
from teled.wire.messages import BadMessage

MAX_ROWS = 50  # of a list that crosses the line
MAX_REQUESTS, REQUESTS_S = 100, 10.0

Noticed = schema.Told | schema.Challenged | schema.ChallengeEnded | schema.Hinted
_REQUESTED: Any = Union[(*IN_THE_HOSTS_HALL, methods.AskForGame, methods.OpenGame)]


class Club:
    def __init__(self, sharing: Sharing, games: SharedGames) -> None:
        self._sharing, self._games = sharing, games
        self._hall, self._channel, self._peer = sharing.hall, sharing.channel, sharing.peer
        self._requests = RateLimit(MAX_REQUESTS, REQUESTS_S)
        self._is_posting = False

    # What this end asks

    def ask(self, method: methods.Method) -> Later[Any]:
        later: Later[Any] = Later()
        if not self._peer.user.visited:
            self._hall.room.save_user(self._peer.user, visited=True)
        message: Any = partial(messages.Request, json=msgspec.json.encode(method))
        if isinstance(method, methods.StartGame):
            terms = actions.requested_terms(method, dict(self._sharing.rules))
            if type(method) is methods.StartGame and method.against is None:
                wired = translate.wire_terms(terms, self._sharing.rules)
                message = partial(messages.Start, sender_first=method.first == "home", terms=wired)
        self._channel.ask(message, lambda answer: later.settle(self._result(method, answer)))
        return later

    def _result(self, method: methods.Method, answer: bytes | ApiError) -> object:
        if isinstance(answer, ApiError):
            return answer
        kind = methods.RESULTS[type(method)]
        if kind not in (schema.Game, schema.Game | None):
            return _read(answer, kind)
        table = self._games.copies.own(_read(answer, str | None) or "")
        if table is None and kind is schema.Game:
            return ApiError("no_game", "the other end did not send the game")
        return table and self._hall.play.view(self._hall.room.owner, table)

    def send_notice(self, event: schema.Event) -> None:
        if isinstance(event, Noticed):
            with suppress(ApiError):  # it does not fit, which only a game's options can cause
                self._channel.send(messages.Notice(msgspec.json.encode(event)))

    def post_letters(self) -> None:
        """Send the oldest letter, and the next when that is saved. A refused one is kept here."""
        mail = self._hall.room.store.mail
        if self._is_posting or not (letters := mail.letters(self._peer.id, MAX_LETTERS)):
            return

        def posted(answer: bytes | ApiError) -> None:
            if not isinstance(answer, ApiError):
                mail.remove(min(letters))
                self._is_posting = False
                self.post_letters()

        self._is_posting = True
        letter = msgspec.json.encode(letters[min(letters)])
        self._channel.ask(partial(messages.Post, json=letter), posted)

    # What the peer asks

    def read(
        self, message: messages.Start | messages.Request | messages.Post | messages.Notice
    ) -> None:
        now, ticket = self._hall.room.now, getattr(message, "ticket", 0)
        try:
            is_counted = not (self._peer.is_host or isinstance(message, messages.Start))
            if is_counted and self._requests.is_reached(self, now):
                raise ApiError("too_large", f"at most {MAX_REQUESTS} requests in ten seconds")
            self._requests.count(self if is_counted else None, now)
            match message:
                case messages.Notice(json):
                    self._pass_on(_read(json, Noticed))
                case messages.Post(_, json):
                    self._keep(_read(json, schema.Letter))
                    self._respond(ticket, None)
                case messages.Request(_, json):
                    self._do(ticket, _read(json, _REQUESTED))
                case messages.Start(_, first, terms):
                    self._start(
                        ticket, translate.start_method(terms, self._sharing.rules, first=first)
                    )
        except ApiError as error:
            if isinstance(error, StorageFailed) and isinstance(message, messages.Post):
                raise  # which ends the call, and the next brings the letter again
            if ticket:
                self._channel.refuse(ticket, error)

    def _start(self, ticket: int, method: methods.StartGame) -> None:
        """If the game begins at once, its Opened bears the ticket and is the only answer."""
        referee = self._games.referee
        referee.ticket = ticket
        try:
            result = self._hall.do(self._peer, method)
        finally:
            is_answered, referee.ticket = referee.ticket == 0, 0
        if not is_answered:
            self._respond(ticket, result)

    def _do(self, ticket: int, method: methods.Method) -> None:
        if isinstance(method, methods.ListPresent | methods.ListScores):
            method = replace(method, limit=min(method.limit or MAX_ROWS, MAX_ROWS))
        self._respond(ticket, self._hall.do(self._peer, method))

    def _respond(self, ticket: int, result: object) -> None:
        if isinstance(result, Later):
            result.then(partial(self._respond, ticket))
            return
        try:
            if isinstance(result, ApiError):
                raise result
            plain = result.id if isinstance(result, schema.Game) else result
            rows = plain[: MAX_ROWS + 1] if isinstance(plain, list) else plain
            self._channel.send(messages.Response(ticket, msgspec.json.encode(rows)))
        except ApiError as error:
            self._channel.refuse(ticket, error)

    def _sender(self, name: str) -> str:
        """Only a host speaks for others. Any other station's name follows the sender's."""
        station = self._peer.user.name
        is_own = name in ("", station.partition("#")[0])
        return name if self._peer.is_host else station if is_own else f"{name[:30]}@{station}"

    def _pass_on(self, event: Noticed) -> None:
        owner = self._hall.room.owner
        if self._peer.id in owner.ignored:
            return
        if isinstance(event, schema.Told):
            # A notice is shown with no name, as the hall's own word.
            kind = "tell" if event.kind == "notice" and not self._peer.is_host else event.kind
            owner.send(schema.Told(kind, self._sender(event.sender), event.text[:MAX_TEXT]))
        elif owner.partner == self._peer.id:
            if not isinstance(event, schema.Hinted) and event.challenge.against:
                owner.is_invited = isinstance(event, schema.Challenged)
            owner.send(event)

    def _keep(self, letter: schema.Letter) -> None:
        room = self._hall.room
        name, sent = letter.sender[:100], letter.sent[: len(room.date())]
        letter = schema.Letter(self._sender(name), sent, letter.text[:MAX_TEXT])
        # If its Response was lost, it came before, perhaps in a call whose host was the other end.
        names = letter.sender, name, f"{name[:30]}@{self._peer.user.name}"
        if not any(room.store.mail.has(room.owner.id, replace(letter, sender=n)) for n in names):
            self._hall.talk.keep_letter(self._peer.id, room.owner.user, letter)


def _read(json: bytes, kind: Any) -> Any:
    """The peer's JSON as this type, with each string made one printable line."""
    try:
        return msgspec.convert(_cleaned(msgspec.json.decode(json)), kind)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise BadMessage(f"JSON that does not fit ({error})") from error


def _cleaned(value: object) -> object:
    if isinstance(value, dict):
        return {clean_line(key): _cleaned(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return clean_line(value) if isinstance(value, str) else value
