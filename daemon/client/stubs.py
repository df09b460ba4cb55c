"""A typed Python method for each socket method, written once for both forms of client."""

from collections.abc import Callable, Coroutine
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, overload

from teled.daemon.api import methods
from teled.daemon.api.methods import Method
from teled.daemon.api.schema import (
    Account,
    Challenge,
    Chat,
    Diagram,
    Empty,
    Game,
    Letter,
    ModemReply,
    PastCall,
    Person,
    Score,
    Sent,
    Snapshot,
    Status,
    Tally,
)

P = ParamSpec("P")
R = TypeVar("R")


class _Awaiting(Protocol):
    async def aclose(self) -> None: ...


class _Blocking(Protocol):
    def close(self) -> None: ...


class _Stub(Generic[P, R]):
    """Takes the parameters of a Method class, and passes the instance to the client's `call`."""

    def __init__(self, kind: Callable[P, Method]) -> None:
        self.kind = kind
        self.__doc__ = kind.__doc__

    @overload
    def __get__(self, client: None, owner: type) -> "_Stub[P, R]": ...
    @overload
    def __get__(self, client: _Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    @overload
    def __get__(self, client: _Blocking, owner: type) -> Callable[P, R]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self

        def bound(*args: P.args, **kwargs: P.kwargs) -> Any:
            return client.call(self.kind(*args, **kwargs))

        bound.__doc__ = self.__doc__
        bound.__wrapped__ = self.kind  # type: ignore[attr-defined]  # gives help() the signature
        return bound


class _Gives(Generic[R]):
    """Names a result type while the parameters are inferred, which one generic cannot do."""

    def by(self, kind: Callable[P, Method]) -> _Stub[P, R]:
        return _Stub(kind)


class Stubs:
    """The socket's methods. Each raises ApiError if refused, or Disconnected."""

    status = _Gives[Status]().by(methods.GetStatus)
    dial = _Gives[Status]().by(methods.Dial)
    answer = _Gives[Status]().by(methods.Answer)
    hangup = _Gives[Status]().by(methods.HangUp)
    modem_command = _Gives[ModemReply]().by(methods.ModemCommand)
    say = _Gives[Empty]().by(methods.SendChat)
    clear_chat = _Gives[Empty]().by(methods.ClearChat)
    chat = _Gives[Chat]().by(methods.GetChat)
    start = _Gives[Game]().by(methods.StartGame)
    move = _Gives[Game]().by(methods.MakeMove)
    preview = _Gives[Game]().by(methods.PreviewMove)
    legal_moves = _Gives[list[str]]().by(methods.GetLegalMoves)
    game = _Gives[Game | None]().by(methods.GetGame)
    diagram = _Gives[Diagram]().by(methods.DrawBoard)
    wait = _Gives[Game]().by(methods.WaitForTurn)
    resign = _Gives[Game]().by(methods.Resign)
    offer = _Gives[Game]().by(methods.MakeOffer)
    accept = _Gives[Game]().by(methods.AcceptOffer)
    decline = _Gives[Game | None]().by(methods.DeclineOffer)
    abandon = _Gives[Game]().by(methods.Abandon)
    reset = _Gives[None]().by(methods.ResetGame)
    games = _Gives[list[Game]]().by(methods.ListGames)
    saved_game = _Gives[Game]().by(methods.GetSavedGame)
    calls = _Gives[list[PastCall]]().by(methods.ListCalls)
    block = _Gives[list[str]]().by(methods.Block)
    unblock = _Gives[list[str]]().by(methods.Unblock)
    blocked = _Gives[list[str]]().by(methods.ListBlocked)
    clear_calls = _Gives[Empty]().by(methods.ClearCalls)
    forget_key = _Gives[Empty]().by(methods.ForgetKey)
    challenge = _Gives[Empty]().by(methods.AskForGame)
    rematch = _Gives[Empty]().by(methods.Rematch)
    challenges = _Gives[list[Challenge]]().by(methods.ListChallenges)
    accept_challenge = _Gives[Game]().by(methods.AcceptChallenge)
    decline_challenge = _Gives[Empty]().by(methods.DeclineChallenge)
    withdraw = _Gives[Empty]().by(methods.Withdraw)
    claim = _Gives[Game]().by(methods.Claim)
    open_game = _Gives[Game]().by(methods.OpenGame)
    watch = _Gives[Game | None]().by(methods.Watch)
    allow_watchers = _Gives[Empty]().by(methods.AllowWatchers)
    hint = _Gives[Empty]().by(methods.AskForHint)
    level = _Gives[float]().by(methods.SetLevel)
    who = _Gives[list[Person]]().by(methods.ListPresent)
    scores = _Gives[list[Score]]().by(methods.ListScores)
    tally = _Gives[list[Tally]]().by(methods.GetTally)
    tell = _Gives[Sent]().by(methods.Tell)
    shout = _Gives[Empty]().by(methods.Shout)
    ignore = _Gives[Empty]().by(methods.Ignore)
    send_mail = _Gives[Empty]().by(methods.SendMail)
    mail = _Gives[list[Letter]]().by(methods.ListMail)
    count_mail = _Gives[int]().by(methods.CountMail)
    clear_mail = _Gives[Empty]().by(methods.ClearMail)
    users = _Gives[list[Account]]().by(methods.ListUsers)
    set_password = _Gives[Empty]().by(methods.SetPassword)
    kick = _Gives[Empty]().by(methods.Kick)
    welcome = _Gives[str]().by(methods.SetWelcome)
    store_file = _Gives[str]().by(methods.GetStoreFile)
    subscribe = _Gives[Snapshot]().by(methods.Subscribe)
    discover = _Gives[dict[str, Any]]().by(methods.Discover)
