"""The club, as stations that visit a third's hall use it."""

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.api.methods import AcceptChallenge, AskForGame, SendChat, SendMail, Tell, Watch
from tests.daemon.seats.guest.callers import visiting
from tests.daemon.steps import FOUR_IN_A_ROW, leave, play, read, refused, visit


def told(host, kind):
    host.world.run(1)
    return [(each.sender, each.text) for each in host.heard(schema.Told) if each.kind == kind]


def letters(host):
    host.world.run(1)
    return [(each.sender, each.text) for each in host.do(methods.ListMail())]


@pytest.fixture
def playing(club):
    """Ann plays Bob."""
    club[1].do(AskForGame("pente", against="Bob"))
    club[2].do(AcceptChallenge())
    club[0].world.run(1)
    return club


def test_the_owner_starts_again_at_a_game_of_their_own_and_not_at_two_callers(club):
    hub, ann, bob, cy = club
    own = cy.do(methods.StartGame("pente"))
    ann.do(AskForGame("pente", against="Bob"))
    bob.do(AcceptChallenge())
    hub.crash()
    hub.boot()
    assert hub.game.id == own.id


def test_two_visitors_play_chat_and_have_a_rematch(world, club):
    hub, ann, bob, cy = club
    asked = ann.send(methods.StartGame("pente", against="bob"))
    world.wait(lambda: bob.heard(schema.Challenged))
    assert bob.do(methods.AcceptOffer()).players == world.result(asked).players == ("Ann", "Bob")
    present = {each.name: (each.game, each.origin) for each in cy.do(methods.ListPresent())}
    assert present == dict.fromkeys(("Ann", "Bob"), (ann.game.id, None)) | dict.fromkeys(
        ("Hub", "Cy"), (None, None)
    )
    ann.do(SendChat("h"))
    play((ann, bob), f"{FOUR_IN_A_ROW} O10")
    assert (read(bob), read(hub), read(cy)) == ("h", "", "")
    bob.do(methods.Rematch())
    world.run(1)
    assert ann.do(methods.AcceptOffer()).players == ("Bob", "Ann")
    assert [(s.name, s.wins, s.losses) for s in cy.do(methods.ListScores())] == [
        ("Ann", 1, 0),
        ("Bob", 0, 1),
    ]


def test_a_matching_seek_starts_a_game_in_which_the_earlier_seeker_moves_first(world, club):
    _, ann, bob, cy = club
    bob.do(AskForGame("pente", clock="5+0"))
    cy.do(AskForGame("pente"))
    assert [each.sender for each in ann.do(methods.ListChallenges())] == ["Bob", "Cy"]
    ann.do(AskForGame("pente"))
    world.run(1)
    assert (ann.game.players, cy.game.turn, bob.game) == (("Cy", "Ann"), "home", None)


@pytest.mark.parametrize("end", ["declined", "withdrawn", "left"])
def test_a_challenge_ends(world, club, end):
    _, ann, bob, _ = club
    ann.do(AskForGame("pente", against="Bob", clock="5+0"))
    if end == "left":
        leave(ann)
    else:
        bob.do(methods.DeclineChallenge()) if end == "declined" else ann.do(methods.Withdraw())
    with refused("no_offer"):
        bob.do(AcceptChallenge())
    assert bob.heard(schema.ChallengeEnded)[0].reason == end.replace("left", "withdrawn")


def test_another_game_between_the_two_leaves_a_challenge_open(world, club):
    hub, ann, *_ = club
    asked = ann.send(methods.StartGame("pente", rated=True))
    ann.do(methods.StartGame("pente"))
    assert hub.do(AcceptChallenge()).id == world.result(asked).id


def test_two_who_are_never_there_together_play_by_post(world, club):
    hub, ann, bob, _ = club
    leave(bob)
    with refused("not_connected", "Bob is away"):
        ann.do(AskForGame("pente", against="Bob", clock="5+0"))
    ann.do(AskForGame("pente", against="Bob", clock="3d", first="away"))
    leave(ann)
    visit(bob, hub)
    assert bob.heard(schema.Challenged)[0].challenge.time_control == "3d"
    bob.do(methods.AcceptOffer())
    leave(bob)
    for move, mover, other in [("K10", bob, ann), ("L10", ann, bob), ("M10", bob, ann)]:
        assert mover.do(methods.MakeMove(move)).undelivered == 1
        for each in (mover, other):
            visit(each, hub)
            leave(each)
        assert (other.game.last.move, other.game.turn, mover.game.undelivered) == (move, "home", 0)


def test_a_turn_in_another_game_is_announced(world, playing):
    _, ann, bob, _ = playing
    other = bob.do(methods.StartGame("pente", against="Hub", first="away"))
    ann.do(methods.MakeMove("K10"))
    world.run(1)
    assert (bob.game.id, bob.heard(schema.TurnCame)[-1].game.id) == (other.id, ann.game.id)
    assert bob.do(methods.OpenGame(ann.game.id[:6])).ply == 1


def test_a_watcher_follows_the_moves_and_no_talk_crosses(world, playing):
    hub, ann, bob, cy = playing
    play((ann, bob), "K10")
    assert (cy.do(Watch("Bob")).moves, cy.game.seated) == (("K10",), False)
    hub.do(Watch("Ann"))
    ann.do(SendChat("secret\n"))
    cy.do(SendChat("a blunder\n"))
    play((ann, bob), "L10")
    assert told(hub, "watcher") == [("Cy", "a blunder")]
    assert (cy.game.ply, read(cy), read(ann), told(ann, "watcher")) == (2, "", "", [])
    with refused("wrong_state", "only watching"):
        cy.do(methods.Resign())
    assert not cy.disk.games
    bob.do(methods.AllowWatchers(False))
    world.run(1)
    assert cy.game is hub.game is None
    with refused("declined"):
        cy.do(Watch("Ann"))


def test_a_watcher_that_reads_nothing_holds_up_nobody(playing):
    _, ann, bob, cy = playing
    cy.do(Watch("Bob"))
    cy.sockets[0].is_stalled = True
    began = cy.world.now
    play((ann, bob), FOUR_IN_A_ROW)
    assert (cy.game.ply, cy.world.now) == (0, pytest.approx(began, abs=1))


def test_words_to_one_and_to_all_stay_text_and_can_be_ignored(club):
    _, ann, bob, cy = club
    assert ann.do(Tell("Bob", "hi\x1b[2J")) == schema.Sent("Bob", by_letter=False)
    cy.do(methods.Ignore("Ann"))
    ann.do(methods.Shout("all"))
    assert (told(bob, "tell"), told(cy, "tell")) == ([("Ann", "hi[2J")], [])
    assert [told(each, "shout") for each in club] == [[("Ann", "all")], []] * 2
    for method in (Tell("Cy", "x"), SendMail("Cy", "x"), AskForGame("pente", against="Cy")):
        with refused("declined"):
            ann.do(method)


def test_letters_wait_for_those_who_are_away_and_the_owner_can_answer(club):
    hub, ann, bob, _ = club
    leave(bob)
    assert ann.do(Tell("Bob", "call me")).by_letter
    ann.do(SendMail("Hub", "x" * 1000))
    leave(ann)
    hub.crash()
    hub.boot()
    assert letters(hub) == [("Ann", "x" * 1000)]
    hub.do(SendMail("Ann", "thanks"))
    bob.do(SendMail("Hub", "written with no call up"))
    for each in (ann, bob):
        visit(each, hub)
    assert (letters(ann), letters(bob)) == ([("Hub", "thanks")], [("Ann", "call me")])
    assert letters(hub)[0] == ("Bob", "written with no call up")


def test_a_letter_that_cannot_be_saved_is_refused(club):
    hub, ann, *_ = club
    hub.disk.full = True
    with refused("storage_failed"):
        ann.do(SendMail("Bob", "lost?"))


def test_a_letter_whose_answer_was_lost_is_kept_once_whichever_end_calls(world, call):
    one, other = call
    third = world.add("third")
    one.do(methods.HangUp())
    world.connect(third, other)
    third.do(SendMail("one", "once"))
    third.do(methods.HangUp())
    world.reach("idle")
    one.send(methods.Dial(other.number))
    world.wait(lambda: one.store.mail.counts(one.id)[0])
    for host in call:
        host.crash()
        host.boot()
    world.run(10)
    world.connect(other, one)
    world.run(5)
    assert (letters(one), other.store.mail.counts(one.id)[0]) == ([("third", "once")], 0)


def test_a_station_with_anothers_name_is_shown_with_a_suffix(world, club):
    hub = club[0]
    for name in ("ann", "Hub", "Computer"):
        visit(namesake := world.add(name, modems=0, joins=True), hub)
        assert hub.do(methods.ListPresent())[-1].name == f"{name}#{namesake.id[:4]}"


def test_only_the_letters_that_were_listed_count_as_read(club):
    hub, ann, *_ = club
    for text in "abc":
        ann.do(SendMail("Hub", text))
    assert [each.text for each in hub.do(methods.ListMail(1, 1))] == ["b"]
    hub.do(methods.ClearMail())
    assert letters(hub) == [("Ann", "c"), ("Ann", "a")]


def test_a_guests_note_to_the_bot_is_saved_before_it_is_confirmed_or_else_refused():
    home, guest = visiting(medium="listen", station={"bot": 1})
    home.disk.full = True
    assert "not saved" in guest.command("say message lost")
    home.disk.full = False
    assert "Thank you" in guest.command(f"say message {'x' * 313}")
    for _ in range(9):
        guest.command(f"say {'y' * 900}")
    home.crash()
    home.boot()
    assert [each.text for each in home.do(methods.ListMail())] == ["x" * 313]
