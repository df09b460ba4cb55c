"""The club on the screens of real stations: a host's, and those of its visitors."""

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.screen.display import Display
from teled.daemon.screen.input import press
from teled.daemon.screen.model import Model
from teled.daemon.screen.rows import wrap
from tests.daemon.screen.models import answer, game, model, shown, status
from tests.daemon.screen.test_input import said
from tests.simulation.world import Pending


class Player:
    """Somebody at the screen of a host's owner."""

    def __init__(self, host):
        self.host, self.model = host, Model(Display())
        chat = host.station.owner.transcript.view()
        current = host.station.statuses.current()
        self.model.attach(schema.Snapshot("", 0, current, host.do(methods.GetGame()), chat))
        self._inbox = []
        host.watchers.append(lambda host, happening: self._inbox.append(happening))
        self.settle()

    def settle(self):
        """Pass on commands, replies and events until there are no more."""
        self.host.world.run(3)
        while self._inbox or self.model.commands:
            self.model.now = self.host.world.now
            while self._inbox:
                self._take(self._inbox.pop(0))
            while self.model.commands:
                self.host.send(self.model.commands.popleft())
            self.host.world.run(3)

    def _take(self, happening):
        if not isinstance(happening, Pending):
            self.model.apply(happening)
        elif isinstance(happening.outcome, ApiError):
            self.model.refused(happening.method, happening.outcome.message)
        else:
            self.model.replied(happening.method, happening.outcome)

    def press(self, *keys):
        self.settle()
        for key in keys:
            press(self.model, key)
            if len(key) > 1 or self.model.display.pages:
                self.settle()
        self.settle()

    def type(self, line):
        self.press("/", *line, "enter")

    def choose(self, words):
        """Go down a page's list to the entry with these words."""
        row = next(y for y, line in enumerate(shown(self.model)) if words in line)
        self.press(*["down"] * (row - 3))

    @property
    def text(self):
        """The margin's words and then the rest, each with its lines joined."""
        self.settle()
        lines = shown(self.model)
        if not self.model.display.pages:
            lines = [line[1:32] for line in lines] + [line[33:] for line in lines]
        return " ".join(" ".join(lines).split())


@pytest.fixture
def club(world):
    host = world.add("Sysop", modems=0, listens=True)
    visitors = [world.add(name, modems=0, joins=True) for name in ("Ann", "Bob", "Cy")]
    players = [Player(each) for each in (host, *visitors)]
    for visitor in visitors:
        world.join(visitor, host)
        world.reach("connected", visitor)
    for player in players:
        player.settle()
        player.model.beeps = 0
    return players


def ann_plays_bob(club, terms="pente"):
    _, ann, bob, _ = club
    ann.type(f"challenge Bob {terms}")
    bob.press("ctrl w", "enter")
    ann.settle()


def test_two_visitors_meet_by_the_list_and_play_a_rated_game(club):
    _, ann, bob, _ = club
    ann.press("f1")
    ann.choose("- Bob")
    ann.press("enter")
    assert "Challenge Bob" in ann.text
    ann.press("tab", "tab", "tab", "right", "f3")
    assert "You challenge Bob to Pente" in ann.text
    assert "rated. You move second. ^W accepts" in bob.text
    assert bob.model.beeps
    bob.press("ctrl w", "enter")
    ann.press("f1")
    bob.type("a1")
    ann.press(*"hi")
    assert ("Ann" in bob.text, "►hi" in bob.text) == (True, True)
    ann.press("enter", "ctrl r", "enter")
    assert "Ann resigned. You win!" in bob.text
    bob.type("scores")
    assert "All games, all time 1 Bob 1 0 0" in bob.text
    bob.press("t", "g")
    assert "Pente, today 1 Bob" in bob.text
    bob.press("esc")
    bob.type("rematch")
    assert "Bob challenges you" in ann.text
    ann.press("f8")
    assert "Ann declines your challenge" in bob.text


def test_a_seek_is_taken_from_the_list(club):
    _, ann, bob, _ = club
    ann.press("f1", "s", "down", "f4")
    assert "Ann seeks Laser Chess. You move first. Type /yes Ann" in bob.text
    bob.press("f1", "right", "enter")
    assert bob.model.on_turn
    assert "Waiting for Bob to move." in ann.text
    assert (ann.model.beeps, ann.model.club.challenges) == (1, [])


def test_a_watcher_follows_the_moves_and_cannot_make_one(club):
    _, ann, bob, cy = club
    ann_plays_bob(club)
    cy.press("f1")
    cy.choose("- Ann")
    cy.press("w")
    ann.press("f1", *"secret", "enter")
    assert "Watching Ann and Bob. Bob to move." in cy.text
    assert "K10" in cy.text
    assert "secret" not in cy.text
    cy.press("up", *"psst", "enter")
    assert "psst" not in ann.text + bob.text
    cy.press("f8")
    assert cy.model.game is None


def test_a_word_is_news_and_not_chat_and_a_refused_line_is_given_back(club):
    _, ann, _, cy = club
    ann_plays_bob(club)
    cy.type("shout hello all")
    cy.type("tell Ann good luck")
    assert "* Cy tells you: good luck" in ann.text
    assert ann.model.chat["away"] == ""
    ann.press("club news")
    assert "* Cy tells you: good luck * Cy shouts: hello all" in ann.text
    cy.type("tell Nobody a long letter")
    assert cy.model.entry == "tell Nobody a long letter"
    assert "Nobody here is called" in said(cy.model)


def test_the_owner_finds_letters_and_answers_one(club):
    sysop, ann, _, _ = club
    ann.type("mail Sysop is the line open on Sunday?")
    assert "1 new letter: type /mail." in sysop.text
    later = Player(sysop.host)
    assert "1 new letter" in later.text
    later.type("mail")
    assert "from Ann: is the line open on Sunday?" in later.text
    later.press("enter", *"yes", "enter")
    assert "new letter" not in later.text
    assert "yes" in ann.text


def test_a_letter_that_was_counted_before_its_news_came_counts_once():
    home = model()
    answer(home, methods.CountMail, 1)
    home.apply(schema.Told("letter", "Ann", "your move"))
    answer(home, methods.CountMail, 1)
    assert home.club.waiting(None) == ["1 new letter: type /mail."]


def test_a_command_is_not_parted_from_its_slash():
    assert wrap("type /games.", 8)[1][0].text == "/games."


def test_a_visitor_plays_the_computer_and_gets_a_hint(club):
    _, ann, _, _ = club
    ann.press("f1")
    ann.choose("- Computer")
    ann.press("enter", "shift tab", *["left"] * 3)
    assert "Computer ◄ level 1." in ann.text
    ann.press("f3", "f1", "ctrl a")
    assert "Hint: " in ann.text
    assert ann.model.game.level < 2


def test_a_move_is_made_with_no_call_up_and_goes_with_the_next(world, call):
    one, other = map(Player, call)
    one.press("tab", "tab", *"3d", "f3", "f1", "ctrl d", "enter")
    world.reach("idle")
    assert "F2 lets you move now." in other.text
    other.press("f2", "up", "f1")
    assert "Your move goes with the next call." in other.text
    assert "3d 0h" in other.text
    other.press("f2", *one.host.number, "enter")
    world.reach("connected")
    assert "Your move" in one.text
    assert one.model.game.moves == ("K10", "K11")


def test_one_of_several_games_is_turned_to(club):
    _, ann, bob, cy = club
    ann_plays_bob(club, "pente 3d")
    ann.press("f1")
    cy.type("challenge Bob laser 3d second")
    assert "Type /yes or /no." in bob.text
    bob.type("yes")
    bob.type("games")
    assert "1. Ann, Pente: YOUR MOVE" in bob.text
    assert "2. Cy, Laser Chess: YOUR MOVE" in bob.text
    bob.press("enter")
    assert (bob.model.game.game, bob.model.away) == ("pente", "Ann")


def test_another_line_s_status_changes_nothing():
    player = model(game())
    before = shown(player)
    player.apply(schema.StatusChanged(status("ringing", line=2, current=False)))
    assert shown(player) == before


@pytest.mark.parametrize(("verified", "word"), [(False, "sealed"), (True, "verified")])
def test_the_bar_says_how_far_the_caller_is_proved(verified, word):
    player = model(peer=schema.Peer("g", "Garage", sealed=True, verified=verified))
    assert f"CONNECTED  2400 baud {word}" in shown(player)[0]
    assert ("nothing proves who it is" in said(player)) != verified


def test_the_screen_says_when_it_will_next_change():
    assert model(game()).next_change is None
    timed = model(game(clock=schema.Clock(10.25, 20), time_control="1+0"))
    assert timed.next_change == 0.25
    by_post = model(game(clock=schema.Clock(86400, 86400), time_control="1d", suspended=True))
    assert by_post.next_change == 3600


def test_the_owner_s_talk_while_watching_reaches_no_player(club):
    sysop, ann, bob, cy = club
    ann_plays_bob(club)
    for watcher in (sysop, cy):
        watcher.type("watch Ann")
    sysop.press(*"she should play K10", "enter")
    assert "Sysop, watching: she should play K10" in cy.text
    assert "should" not in ann.text + bob.text
    assert not any("should" in line for line in (*ann.model.club.news, *bob.model.club.news))
