"""Every queue that a caller can fill has a bound, and a refusal that says so."""

import pytest

from teled.daemon.api import methods
from teled.daemon.api.methods import AskForGame, SendMail, StartGame, Tell
from teled.daemon.hall import accounts, admission, challenges, seating, talk
from teled.daemon.seats.peer import channel, sharing
from teled.daemon.seats.peer.club import MAX_REQUESTS
from teled.daemon.table import actions
from tests.daemon.steps import leave, play, refused, visit


def against(name):
    return AskForGame("pente", against=name)


GAME = StartGame("pente", against="Hub")
# A bound, a low value for it, what fills it, what is then refused, and words of the refusal.
BOUNDS = [
    (challenges, "MAX_OPEN_GAMES", 2, [GAME] * 2, GAME, "unfinished games"),
    (challenges, "MAX_SENT", 1, [against("Bob")] * 2, against("Cy"), "are open"),
    (challenges, "MAX_RECEIVED", 0, [], against("Cy"), "wait for that player"),
    (talk, "MAX_OWNERS_LETTERS", 1, [SendMail("Hub", "a")], SendMail("Hub", "b"), "is full"),
    (talk, "MAX_LETTERS", 1, [SendMail("Cy", "a")], SendMail("Cy", "b"), "is full"),
    (talk, "MAX_UNREAD_FROM_ONE", 1, [SendMail("Cy", "a")], SendMail("Cy", "b"), "unread"),
    (talk, "MAX_IGNORED", 1, [methods.Ignore("Bob")], methods.Ignore("Cy"), "the most"),
    (talk, "MAX_TEXT", 3, [Tell("Bob", "abc")], SendMail("Hub", "abcd"), "nothing was sent"),
    (actions, "MAX_FACTS", 1, [GAME, methods.MakeMove("K10")], methods.MakeOffer("draw"), "long"),
]


@pytest.mark.parametrize("bound", BOUNDS, ids=[each[1] for each in BOUNDS])
def test_what_a_caller_fills(club, monkeypatch, bound):
    module, name, most, filling, extra, words = bound
    _, ann, _, cy = club
    leave(cy)
    monkeypatch.setattr(module, name, most)
    for method in filling:
        ann.do(method)
    with refused("too_large", words):
        ann.do(extra)


@pytest.mark.parametrize(
    ("method", "most"),
    [
        (Tell("Bob", "hi"), talk.MAX_TELLS),
        (methods.Shout("hi"), talk.MAX_SHOUTS),
        (against("Bob"), challenges.MAX_ASKS),
        (methods.SetLevel(), MAX_REQUESTS),
    ],
)
def test_a_flood_is_refused_for_a_while_and_only_to_its_sender(world, club, method, most):
    _, ann, _, cy = club
    for _ in range(most):
        ann.do(method)
    with refused("too_large", f"at most {most}"):
        ann.do(method)
    cy.do(method)
    world.run(61)
    ann.do(method)


def test_watchers(club, monkeypatch):
    _, ann, bob, cy = club
    monkeypatch.setattr(seating, "MAX_WATCHERS", 1)
    ann.do(GAME)
    bob.do(methods.Watch("Ann"))
    with refused("too_large", "watchers"):
        cy.do(methods.Watch("Ann"))


def test_requests_that_wait_for_the_host(club):
    _, ann, *_ = club
    ann.sockets[0].is_stalled = True
    for _ in range(channel.MAX_TICKETS):
        ann.send(methods.SetLevel())
    with refused("too_large", "already wait"):
        ann.do(methods.SetLevel())


def test_kept_names(world, club, monkeypatch):
    hub, ann, *_ = club
    monkeypatch.setattr(accounts, "MAX_NAMES", 3)
    world.join(newcomer := world.add("Di", modems=0, joins=True), hub)
    assert not world.run(5, lambda: newcomer.state == "connected")
    leave(ann)
    visit(ann, hub)


def test_the_owners_lists(club, monkeypatch):
    monkeypatch.setattr(admission, "MAX_BLOCKED", 1)
    club[0].do(methods.Block("5550009"))
    for method in (methods.Block("5550008"), methods.SetWelcome("x" * 1001)):
        with refused("too_large"):
            club[0].do(method)


def test_a_game_too_long_to_send_is_not_watched_and_goes_on(club, monkeypatch):
    hub, ann, bob, _ = club
    monkeypatch.setattr(sharing, "MAX_SENT_FACTS", 1)
    ann.do(StartGame("pente"))
    play((hub, ann), "K10 L10")
    assert bob.do(methods.Watch("Ann")) is None
    play((hub, ann), "M10")
