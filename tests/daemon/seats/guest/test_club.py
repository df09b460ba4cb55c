"""Guests in line mode meet, watch, talk and play by post."""

import re
import runpy
from pathlib import Path

import pytest

from teled.daemon.api import methods
from teled.games import catalog
from tests.daemon.replay.taping import replayed, taping
from tests.daemon.seats.guest.callers import AnsiTerminal, add_terminal, connected
from tests.daemon.steps import FOUR_IN_A_ROW
from tests.simulation.world import World

NIM = Path(__file__).parents[3] / "games" / "tiny" / "teled_nim.py"


def open_club(**settings):
    """A hall with a listener and a modem at 300 baud."""
    world = World(baud=300, tick=0.01, fast=True)
    return world.add("Home", guests=True, listens=True, **settings)


@pytest.fixture
def club():
    return open_club()


def enter(club, name, password="pw", *, by_modem=False, **options):
    guest = add_terminal(club.world).dial(club) if by_modem else connected(club, **options)
    guest.greeting = words(guest.sign_in(name, password))
    return guest


def words(text):
    """Without the breaks that fit it to 39 columns."""
    return " ".join(text.split())


def ask(guest, line):
    return words(guest.command(line).partition("\n")[2])


def news(guest):
    return words(guest.settle())


def sit_down(club, terms="pente"):
    ann, bob = enter(club, "Ann"), enter(club, "Bob")
    ann.command(f"challenge bob {terms}")
    bob.command("yes")
    ann.settle()
    return ann, bob


def play(first, second, moves):
    for ply, move in enumerate(moves.split()):
        mover, other = (second, first) if ply % 2 else (first, second)
        mover.line(move)
        other.expect(f"plays {move}\r\n")


def test_an_evening_of_six_is_played_and_replays(tmp_path):
    with taping(tmp_path):
        spend_the_evening(open_club())
    assert len(replayed(tmp_path)) >= 6


def spend_the_evening(club):
    ann = enter(club, "Ann", by_modem=True)
    bob, mary, dan, eve = (enter(club, name) for name in ("Bob", "Mary Jo", "Dan", "Eve"))
    fay = enter(club, "Fay", password="")
    everyone = ann, bob, mary, dan, eve, fay

    assert "challenge is open" in ask(ann, "challenge bob pente rated")
    assert re.search(r"\a \* Ann challenges you to Pente, .*rated. You move second", news(bob))
    assert "against Ann" in ask(bob, "yes")
    assert "seek is open" in ask(mary, "seek laser chess")
    assert "Mary Jo seeks Laser Chess" in news(dan)
    assert "Mary Jo is to move" in ask(dan, "seek laser")
    assert "- Dan: Laser Chess with Mary Jo" in ask(eve, "who")

    assert "watching Ann and Bob" in ask(eve, "watch bob")
    fay.command("watch ann")
    ann.command("say good luck")
    assert "Ann: good luck" in news(bob)
    eve.command("say she will win")
    assert "* Eve, watching: she will win" in news(fay)
    moves = "K10 A1 N10 A2 M10 A3 L10 B5 O10"
    play(ann, bob, moves)
    seen = eve.settle()
    assert re.findall(r"^(\w+) plays (\w+)\r$", seen, re.MULTILINE) == [
        (("Ann", "Bob")[ply % 2], move) for ply, move in enumerate(moves.split())
    ]
    assert "Ann won with five in a row" in seen
    assert "good luck" not in eve.text
    assert "she will win" not in ann.text + bob.text

    play(mary, dan, "b1c3")
    dan.command("resign")
    assert "Told Mary Jo" in ask(dan, "tell mary jo well played")
    assert "* Dan tells you: well played" in news(mary)
    mary.command("ignore fay")
    fay.command("shout last orders")
    assert ["Fay shouts: last orders" in news(each) for each in (bob, mary)] == [True, False]

    bob.command("rematch")
    assert "Bob is to move" in ask(ann, "yes")
    table = ask(fay, "scores pente today")
    assert re.search(r"1 Ann 1 0 0 1[6-9]\d\d\? 2 Bob 0 0 1 1[0-3]\d\d\? >", table)
    assert "Mary Jo 1 0 0 1500?" in ask(fay, "scores")

    ann.line("bye")
    ann.expect("NO CARRIER")
    assert "Ann is away. Your moves will be kept." in news(bob)
    bob.command("k10")
    assert "will find a letter" in ask(bob, "tell ann your go")
    ann.dial(club)
    greeting = words(ann.sign_in("ann", "pw"))
    assert "Bob plays K10 Your move. Your move in 1 game: type games. 1 new letter" in greeting
    assert re.search("NEW 1987.* from Bob: your go", ask(ann, "mail"))
    for guest in everyone:
        assert max(map(len, re.split("[\r\n]", guest.text))) < 40


def test_several_games_by_post(club):
    for name in ("Bob", "Cy"):
        enter(club, name).command("bye")
    ann = enter(club, "Ann")
    assert "Bob is away" in ask(ann, "challenge bob pente 5+3")
    ann.command("challenge bob pente 3d")
    ann.command("challenge cy laser-chess second")
    assert "- You challenge Bob to Pente, 3d. You move first." in ask(ann, "challenges")
    bob, cy = enter(club, "Bob"), enter(club, "Cy")
    assert "Ann challenges you to Pente, 3d" in bob.greeting
    bob.command("yes ann")
    cy.command("yes")
    ann.settle()
    cy.command("b1c3")
    assert "\a * Your move against Cy." in news(ann)
    listed = ask(ann, "games")
    assert "1. Bob, Pente: YOUR MOVE, 3d 0h left 2. Cy, Laser Chess: YOUR MOVE" in listed
    assert "Your move in 2 games" in ask(ann, "who")
    bob.command("resign")
    assert "Cy plays b1c3" in ask(ann, "open 2")  # as it was listed
    assert "by its number" in ask(ann, "open 3")
    cy.command("bye")
    assert "Abandoned by Ann." in ask(ann, "abandon")


def test_a_bell_comes_with_a_turn_and_not_at_the_start_of_a_line(club):
    ann, bob = sit_down(club)
    assert "\a" not in ann.command("k10")
    assert bob.settle() == "\a\r\nAnn plays K10\r\n> "


def test_play_is_with_the_host_whoever_was_played_last(club):
    ann, _ = sit_down(club)
    ann.command("resign")
    assert "against Home" in ask(ann, "play pente")
    assert club.game.peer.name == "Ann"


def test_a_challenge_can_be_declined_or_withdrawn(club):
    ann, bob = sit_down(club)
    cy = enter(club, "Cy")
    ann.command("draw")
    cy.command("challenge ann")
    assert "challenge is declined" in ask(ann, "no")  # and not her own offer
    assert "Ann declines your challenge" in news(cy)
    cy.command("challenge bob")
    cy.command("withdraw")
    assert "is withdrawn" in news(bob)
    assert "No such challenge" in ask(bob, "yes cy")


def test_a_win_is_claimed_from_an_opponent_who_left(club):
    ann, bob = sit_down(club, "pente rated 10+0")
    play(ann, bob, "K10 A1")
    bob.port.close()
    assert "The clocks have stopped. After five minutes you may type claim." in news(ann)
    assert "may still come back" in ask(ann, "claim")
    club.world.run(300)
    assert "Ann won: Bob stayed away." in ask(ann, "claim")


def test_players_can_refuse_watchers(club):
    ann, bob = sit_down(club)
    eve = enter(club, "Eve")
    eve.command("watch ann")
    assert "only watching" in ask(eve, "k10")
    assert "First: Ann." in ask(eve, "board")
    bob.command("watchers off")
    assert "allow no watchers" in news(eve)
    bob.command("watchers on")
    eve.command("watch ann")
    assert "stopped watching" in ask(eve, "unwatch")
    play(ann, bob, FOUR_IN_A_ROW)
    assert "plays" not in eve.settle()


@pytest.mark.parametrize("name", ["Bob", "NO CARRIER", "Cy plays K10", "> x", "Home: hi"])
def test_nothing_that_a_caller_writes_begins_a_line(club, name):
    ann, rogue = enter(club, "Ann"), enter(club, name)
    forged = "x" * 30 + " NO CARRIER" * 3 + " Home plays K10" * 3 + " > " * 20
    rogue.command("challenge ann pente")
    ann.command("yes")
    for line in ("k10", *(f"{verb} {forged}" for verb in ("say", "shout", "tell ann", "mail ann"))):
        rogue.command(line)
    rogue.command("resign")
    for line in ("who", "mail", "scores", "games", "board", "tell nobody x"):
        ann.command(line)
    assert words(ann.text).count("x" * 30) == 5
    assert not re.search("^(NO CARRIER|Home plays|Cy plays|Home:|> [x>]|x)", ann.text, re.MULTILINE)


def test_a_word_goes_to_nobody_if_the_name_could_be_two(club):
    ann, mary, mary_jo = (enter(club, name) for name in ("Ann", "Mary", "Mary Jo"))
    assert "could be for Mary or Mary Jo" in ask(ann, "tell mary jo is here")
    for line in ("tell mary: jo is here", "tell mary jo: one", "tell maryjo two"):
        ann.command(line)
    assert re.findall("you: ([\\w ]+)", mary.settle()) == ["jo is here"]
    assert re.findall("you: ([\\w ]+)", mary_jo.settle()) == ["one", "two"]


@pytest.mark.parametrize("bot", [None, 1])
def test_the_hosts_chat_does_not_pass_for_that_of_one_who_left(bot):
    ann, bob = sit_down(club := open_club(bot=bot))
    bob.command("resign")
    bob.command("bye")
    if bot:
        ann.line("say level 2")
    else:
        club.do(methods.SendChat("Playing is over\n"))
    assert "Home: Playing" in news(ann)


def test_shouts_do_not_bury_a_slow_guest(club):
    slow, loud = enter(club, "Slow", by_modem=True), enter(club, "Loud")
    for _ in range(5):
        loud.line("shout" + " la" * 300)
    loud.line("tell slow still there?")
    said = words(slow.expect("to all.", seconds=80))
    assert "still there?" in said
    assert "Skipped, to keep up: 4 lines" in said


def test_letters_are_read_and_cleared(club):
    ann = enter(club, "Ann")
    club.do(methods.SendMail("ann", "club night is Friday"))
    assert "Letter from Home: club night" in news(ann)
    assert "1 new letter" in ask(ann, "games")
    ann.command("mail clear")
    assert "club night" in ask(ann, "mail")
    ann.command("mail clear")
    assert "no letters" in ask(ann, "mail")


def test_the_computer_hints_and_remembers_its_level(club):
    ann = enter(club, "Ann")
    assert "level 1" in ask(ann, "level 1")
    ann.command("bye")
    ann = enter(club, "Ann")
    assert "level 1" in ask(ann, "level")
    ann.command("challenge computer pente")
    assert "Hint: K10" in ask(ann, "hint")
    assert "Computer plays" in ask(ann, "k10")
    ann.command("play pente")
    assert "only for a game against the computer" in ask(ann, "hint")


def test_the_rules_are_those_of_the_game_on_the_board(club):
    ann = enter(club, "Ann")
    assert "knight" in ask(ann, "rules laser").lower()
    assert "SWAP" not in ask(ann, "rules")
    ann.command("play pente swap2")
    assert "SWAP" in ask(ann, "rules")


def test_a_choice_of_colours_is_asked_for_when_it_is_due(club):
    ann, bob = sit_down(club, "pente d")
    assert "Place 4 stones" in ann.text
    ann.command("k10 l10 k11 m12")
    assert re.search(r"To play O: keep\. To play X and move: swap \w+\.", news(bob))
    bob.command("swap n9")
    assert "First player: O. Second player: X." in news(ann)
    play(ann, bob, "A1 A2")
    assert ann.settle() == "> "


def test_a_plug_ins_game_is_played_and_watched(monkeypatch):
    installed = {"nim": runpy.run_path(str(NIM))["GAME"]}
    monkeypatch.setattr(catalog, "_plugins", lambda: installed)
    ann, bob = sit_down(club := open_club(), "nim")
    eve = enter(club, "Eve")
    eve.command("watch bob")
    assert "Nim does not explain its rules" in ask(ann, "rules")
    ann.command("move 1")
    assert "Ann plays 1" in news(eve)
    assert "Last move: 1" in ask(bob, "board")
    bob.command("resign")
    assert "1 Ann 1 0 0" in ask(eve, "scores nim")


def test_a_guest_on_the_full_screen_plays_one_in_line_mode(club):
    ann, bob = enter(club, "Ann"), enter(club, "Bob", kind=AnsiTerminal)
    ann.command("challenge bob pente second")
    club.step(lambda: club.hall.do(club.hall.room.everyone()[-1], methods.AcceptChallenge()))
    bob.press("f1", "hello\r")
    assert "Bob plays K10 Bob: hello" in news(ann).replace("> ", "")
    ann.command("say hi there")
    bob.see("hi there")
