"""What each key asks of the daemon, and what the player is told."""

import pytest

from teled.daemon.api import methods, schema
from teled.daemon.screen import messages, views
from teled.daemon.screen.model import LONGEST_CHAT, MOST_COMMANDS, to_move
from teled.games.pente import variants
from teled.games.view import TypedMoves
from tests.daemon.screen.models import game, model, press, shown, status

WON = schema.Result("home", "five_in_a_row")


def said(model):
    return messages.system_message(model, model.view.draw(True).prompt if model.view else "").text


@pytest.mark.parametrize(
    ("typed", "command"),
    [
        ("555-0002", methods.Dial("555-0002")),
        (" bbs.example:23 ", methods.Dial("bbs.example:23")),
        ("atari.example:23", methods.Dial("atari.example:23")),
        ("ATDT5550002", methods.Dial(command="ATDT5550002")),
        ("atdtbbs.example:23", methods.Dial(command="atdtbbs.example:23")),
        ("ATM0 S7=60 &D2 DP1", methods.Dial(command="ATM0 S7=60 &D2 DP1")),
        ("ata", methods.Answer("ata")),
        ("ATI4", methods.ModemCommand("ATI4")),
        ("AT&D2", methods.ModemCommand("AT&D2")),
        ("AT+VCID=1", methods.ModemCommand("AT+VCID=1")),
        ("\tCALL 12", methods.Dial(command="CALL 12")),
        ("\t\tPICKUP", methods.Answer("PICKUP")),
        ("\t\t\tRESET", methods.ModemCommand("RESET")),
    ],
)
def test_the_call_box(typed, command):
    typing = ["tab" if key == "\t" else key for key in typed]
    assert press(model(state="idle"), *typing, "x", "backspace", "enter") == [command]


def test_up_recalls_the_last_number():
    assert press(model(state="idle"), "5", "enter", "up", "enter") == [methods.Dial("5")] * 2


def test_a_ring_names_the_caller_and_enter_answers():
    ringing = model(state="ringing")
    ringing.apply(schema.Ring(1, "5550002", "GARAGE"))
    assert said(ringing) == "RING! GARAGE 5550002 is calling. Press Enter to answer."
    assert press(ringing, "enter", "ctrl a") == [methods.Answer()] * 2


def test_on_a_cable_enter_connects_again_after_a_hang_up():
    cabled = model(game(suspended=True), direct=True)
    cabled.apply(schema.StatusChanged(status("idle", direct=True), "peer_hangup"))
    assert said(cabled) == (
        "The opponent hung up. The game is kept for the next call. F2 lets you move now."
        " Press Enter to connect."
    )
    assert press(cabled, "5", "enter") == [methods.Answer()]


@pytest.mark.parametrize("state", ["dialing", "answering", "waiting", "redialing"])
def test_esc_gives_up_a_call(state):
    assert press(model(state=state), "5", "enter", "esc") == [methods.HangUp()]


def test_chat_keeps_its_place_among_other_commands():
    assert press(model(), *"hi", "backspace", "enter", "f9", "é") == [
        methods.SendChat("hi\b\n"),
        methods.ClearChat(),
        methods.SendChat("é"),
    ]


def test_the_queue_of_commands_is_bounded():
    pasted = press(model(), *"x" * (LONGEST_CHAT + 1))
    assert [len(command.text) for command in pasted] == [LONGEST_CHAT, 1]
    stuck = model()
    stuck.commands.clear()
    assert len(press(stuck, *["f9"] * 300)) == MOST_COMMANDS
    assert "not keeping up" in said(stuck)


@pytest.mark.parametrize(
    ("key", "state", "command"),
    [
        ("f6", game(), methods.HangUp()),
        ("ctrl d", game(), methods.HangUp()),
        ("ctrl r", game(), methods.Resign("1")),
        ("f8", game(suspended=True, disputed="boards differ"), methods.Abandon("1")),
    ],
)
def test_a_key_that_ends_something_is_confirmed_by_enter_or_by_itself(key, state, command):
    careful = model(state)
    assert press(careful, key) == []
    assert "? Enter confirms" in said(careful)
    assert press(careful, "f1", key) == []
    assert press(careful, key) == [command]
    assert press(model(state), key, "enter") == [command]


def test_f8_resets_only_after_the_end():
    playing = model(game())
    assert press(playing, "f8", "f8") == []
    assert "only after the end" in said(playing)
    assert press(model(game(result=WON)), "f8") == [methods.ResetGame()]


def test_the_choice_of_game_starts_at_pente_and_skips_what_the_peer_lacks():
    assert press(model(), "f3", "down", "f4") == [
        methods.StartGame("pente", "home"),
        methods.StartGame("laser-chess", "away"),
    ]
    assert press(model(games=("laser-chess",)), "f3") == [methods.StartGame("laser-chess")]


def test_a_move_is_sent_once_and_can_be_made_again_if_refused():
    playing = model(game())
    [move] = press(playing, "f1", "f1")
    assert move == methods.MakeMove("K10", "1", 0)
    playing.refused(move, "the disk is full")
    assert said(playing) == "The disk is full."
    assert press(playing, "f1") == [move]


def test_out_of_turn_nothing_is_sent():
    waiting = model(game("laser-chess", first="away"))
    assert press(waiting, "f9", "esc", "y") == []
    assert said(waiting) == "It is Garage's turn. F2 turns to chat."


def test_while_chat_has_the_focus_no_key_acts_on_the_game():
    playing = model(game("laser-chess"))
    press(playing, "click e2", "click e3", "f2")
    board = [line[33:] for line in shown(playing)[:-1]]
    assert press(playing, "f5", "f9", "esc", "esc", "up", "p") == [
        methods.ClearChat(),
        methods.SendChat("p"),
    ]
    assert [line[33:] for line in shown(playing)[:-1]] == board
    assert press(playing, "f2", "esc") == [methods.MakeMove("e2e3", "1", 0)]


def test_a_game_that_starts_in_mid_word_leaves_the_focus_in_chat():
    typing = model()
    press(typing, *"hel")
    typing.apply(schema.GameStarted(game("laser-chess")))
    assert press(typing, *"p") == [methods.SendChat("p")]


def test_a_paste_neither_steers_nor_dials():
    paste = ("begin paste", *" w", "enter", "end paste")
    assert press(model(game("laser-chess")), *paste) == [methods.SendChat(" w\n")]
    assert press(model(state="idle"), *paste) == []


def test_quitting_without_a_call_says_that_the_game_is_kept():
    idle = model(game(suspended=True), "idle")
    assert press(idle, "ctrl q") == []
    assert idle.display.farewell == "The game with Garage is kept for the next call."


def test_a_demo_promises_no_next_call_and_gives_the_number():
    playing, idle = model(game()), model(game(suspended=True), "idle")
    playing.display.demo_number = idle.display.demo_number = "5550002"
    press(playing, "f6")
    assert "kept" not in "".join(shown(playing))
    press(playing, "esc", "f10")
    assert "end the demo" in "".join(shown(playing))
    assert "Dial 5550002" in "".join(shown(idle))
    press(idle, "ctrl q")
    assert idle.display.farewell == ""


@pytest.mark.parametrize(
    ("state", "words"),
    [
        (game(result=WON), "Attic won with five in a row. You win! F3 or F4"),
        (game(result=schema.Result("away", "captures")), "Garage won by captures."),
        (game(result=schema.Result("home", "resignation")), "Garage resigned."),
        (game(result=schema.Result(None, "board_full")), "Drawn: the board is full."),
        (game(suspended=True, disputed="the boards differ"), "The boards differ. F8 abandons"),
        (game("pente", "A1"), "cannot be shown here: the first move must be the centre"),
    ],
)
def test_the_system_message(state, words):
    assert words in said(model(state))


def test_a_state_from_a_later_daemon_is_shown_by_name():
    assert said(model(state="on_hold")) == "On hold."


def test_only_the_opponent_s_arrival_beeps_three_times():
    calling = model(state="waiting")
    calling.apply(schema.StatusChanged(status()))
    assert (calling.beeps, model().beeps) == (3, 0)


def test_the_hot_seat_goes_to_whoever_is_to_move():
    first, second = model(game("pente", "K10")), model(game(first="away"))
    assert to_move([first, second], first) is first
    second.apply(schema.GameMoved(game("pente", "K10", first="away")))
    assert to_move([first, second], first) is second


def test_a_game_without_a_view_takes_typed_moves(monkeypatch):
    assert views.view_class("no-such-view") is TypedMoves
    monkeypatch.setattr(views, "view_class", lambda name: TypedMoves)
    playing = model(game("pente", "K10", first="away"))
    assert any("(X)" in line for line in shown(playing))
    assert press(playing, *"k10", "enter") == []
    assert said(playing) == "K10 already holds a stone."
    assert press(playing, "backspace", "1", "enter") == [methods.MakeMove("K11", "1", 1)]


@pytest.mark.parametrize("key", ["ctrl c", "ctrl q", "ctrl d", "f6"])
def test_a_guest_is_asked_twice_however_it_leaves(key):
    guest = model(game(), guest=True)
    assert press(guest, key, "x", key) == []
    assert press(guest, key) == [methods.HangUp()]


@pytest.mark.parametrize("state", ["idle", "ringing"])
def test_a_guest_can_neither_dial_nor_answer(state):
    guest = model(state=state, guest=True)
    assert press(guest, "enter", "ctrl a", *"ATZ", "enter") == []


def test_settings_are_chosen_with_keys_or_clicks_and_only_changes_are_sent():
    choosing = model()
    assert press(choosing, "right", "tab", "left", "f3") == [
        methods.StartGame("pente", options={"variant": "keryo", "tournament": True})
    ]
    assert press(choosing, "setting 1", "down", "f3", "up", "left", "f3") == [
        methods.StartGame("laser-chess"),
        methods.StartGame("pente"),
    ]


def test_both_players_see_the_options_and_the_next_game_keeps_them():
    options = {"variant": "keryo", "tournament": True}
    other = model()
    other.apply(schema.GameStarted(game(options=options, first="away")))
    screen = "\n".join(shown(other))
    assert all(words in screen for words in ("Keryo-Pente", "Tournament rule: on", "of 15 stones"))
    other.apply(schema.GameEnded(game(options=options, result=WON)))
    assert press(other, "f3") == [methods.StartGame("pente", options=options)]


def test_forbidden_points_are_marked():
    def marks(**options):
        return "".join(
            line[33:] for line in shown(model(game("pente", "K10", "A1", options=options)))
        ).count("x")

    assert (marks(), marks(tournament=True), marks(variant="g")) == (0, 24, 32)


def test_chat_typed_at_the_board_is_never_lost_in_silence():
    playing = model(game("laser-chess"))
    for key in "hi, friend?":
        assert press(playing, key) == []
        assert "That was not sent" in said(playing)
    assert not playing.display.flipped
    assert press(playing, "f2", "h") == [methods.SendChat("h")]
    waiting = model(game("laser-chess", first="away"))
    press(waiting, *"off you go?")
    assert (waiting.display.flipped, waiting.display.pages) == (False, [])
    assert "F2 turns to chat" in said(waiting)
    alone = model(state="listening", direct=True)
    press(alone, "h")
    assert "nobody to chat with" in said(alone)


def test_black_sits_at_black_s_edge_and_can_turn_the_board_out_of_turn():
    waiting = model(game("laser-chess", first="away"))
    assert any("i    h    g" in line for line in shown(waiting))
    press(waiting, "f")
    assert any("a    b    c" in line for line in shown(waiting))


def test_solo_play_has_a_level_a_hint_and_nothing_to_hang_up():
    solo = model(solo=True)
    assert press(solo, "tab", "tab", "tab", "right") == [methods.SetLevel(2.3)]
    solo.apply(schema.GameStarted(game("pente", "K10", first="away")))
    assert press(solo, "ctrl a") == [methods.AskForHint()]
    assert said(solo) == "Thinking of a hint..."
    solo.apply(schema.Hinted("1", 1, "M12"))
    assert said(solo).startswith("Hint: M12.")
    assert press(solo, "f1") == [methods.MakeMove("M12", "1", 1)]
    assert press(solo, "f6", "f6") == []
    assert solo.display.farewell == "The game with Garage is kept for next time."


@pytest.mark.parametrize("state", ["no_port", "listening", "idle", "waiting", "connected"])
@pytest.mark.parametrize("key", ["up", "f6"])
def test_a_network_is_not_spoken_of_as_a_telephone(state, key):
    remote = model(state=state, direct=True, port="socket://127.0.0.1:6400")
    press(remote, key)
    screen = " ".join(shown(remote)).lower()
    assert [word for word in ("hook", "cable", "baud", "modem", "hang") if word in screen] == []


def test_a_guest_s_pente_move_changes_few_cells():
    moves = ["K10", "L9", "H12", "M8", "G7", "N13", "F6", "C3"]
    guest = model(game("pente", *moves[:-1]), guest=True)
    before = "".join(shown(guest))
    guest.apply(schema.GameMoved(game("pente", *moves)))
    assert sum(a != b for a, b in zip(before, "".join(shown(guest)), strict=True)) <= 22


@pytest.mark.parametrize(
    ("kind", "keys", "words"),
    [("draw", ["ctrl w"] * 2, "offers a draw"), ("takeback", ["ctrl u"], "take a move back")],
)
def test_the_key_that_makes_an_offer_also_accepts_one(kind, keys, words):
    def offered(side):
        return schema.GameOffered(game("pente", "K10", offer=schema.Offer(kind, side)))

    asker, asked = model(game("pente", "K10")), model(game("pente", "K10", first="away"))
    assert press(asker, *keys) == [methods.MakeOffer(kind, "1")]
    asker.apply(offered("home"))
    asked.apply(offered("away"))
    assert words in said(asked)
    assert to_move([asker, asked], asker) is asked
    assert press(asked, "f8", *keys) == [methods.DeclineOffer("1"), methods.AcceptOffer("1")]
    asker.apply(schema.GameDeclined(game("pente", "K10")))
    assert said(asker) == f"Garage declined the {kind.replace('takeback', 'take-back')}."


def test_a_move_can_be_made_again_after_it_is_taken_back():
    playing = model(game())
    [move] = press(playing, "f1")
    playing.apply(schema.GameMoved(game("pente", "K10")))
    playing.apply(schema.GameTakenBack(game(takebacks=1)))
    assert said(playing).startswith("Taken back. Your move.")
    assert press(playing, "f1") == [move]


def test_only_the_mover_s_clock_runs_and_only_in_a_call():
    timed = model()
    assert press(timed, "tab", "tab", *["right"] * 3, "f3") == [
        methods.StartGame("pente", clock="5+3")
    ]
    timed.now = 1000.0
    timed.apply(schema.GameStarted(game(clock=schema.Clock(300, 300), time_control="5+3")))
    timed.now += 61.5
    assert any("3:59  Attic" in line and "5:00  Garage" in line for line in shown(timed))
    timed.now += 1000
    assert timed.seconds_left("home") == 0
    timed.apply(schema.GameSuspended(game(clock=schema.Clock(7, 300), suspended=True)))
    timed.now += 5
    assert timed.seconds_left("home") == 7


def test_a_guest_and_the_caller_s_origin_are_shown():
    host = model(peer=schema.Peer("g", "Garage", guest=True), origin="5550002")
    assert said(host).startswith("Garage is on the line as a guest, from 5550002.")
    assert "GUEST" in shown(host)[0]


def test_a_guest_on_the_board_does_not_make_the_call_a_guest_s():
    watcher = model(game(peer=schema.Peer("g", "Ann", guest=True), seated=False))
    assert "CONNECTED" in shown(watcher)[0]


@pytest.mark.parametrize(
    ("level", "commands"), [(0, []), (1, [methods.MakeOffer("takeback", "1")])]
)
def test_only_in_solo_play_is_an_overtaken_take_back_asked_for_again(level, commands):
    asker = model(game("pente", "K10", offer=schema.Offer("takeback", "home")))
    asker.display.solo = bool(level)
    asker.apply(schema.GameMoved(game("pente", "K10", "L10")))
    assert press(asker) == commands


def test_a_host_sees_the_invitation_first_and_is_told_when_the_friend_leaves():
    line = {"direct": True, "port": "listen://127.0.0.1:6400"}
    host = model(game(suspended=True), "listening", **line)
    host.display.invitation = (" teled join 127.0.0.1",)
    assert "teled join" in "".join(shown(host))
    host.apply(schema.StatusChanged(status(**line)))
    host.apply(schema.StatusChanged(status("idle", **line), "peer_hangup"))
    host.apply(schema.StatusChanged(status("listening", **line)))
    assert said(host) == "The opponent left. The game is kept for next time. You can move now."
    assert "A B C D" in "".join(shown(host))


def beside_the_boxes(model):
    return " ".join(" ".join(line[33:] for line in shown(model)).split())


@pytest.mark.parametrize("place", range(1, len(variants.TABLE)))
def test_a_variants_rules_are_shown_whole_before_the_game_and_in_the_help(place):
    choosing = model()
    press(choosing, *["right"] * place)
    assert variants.TABLE[place].about in beside_the_boxes(choosing)
    assert "▀██▀▀" in beside_the_boxes(choosing)
    press(choosing, "f10")
    helped = " ".join(" ".join(line[37:] for line in shown(choosing)).split())
    assert variants.TABLE[place].about in helped


def test_an_option_that_a_variant_implies_is_shown_and_not_kept_for_the_next():
    choosing = model()
    choosing.apply(schema.GameStarted(game(options={"variant": "g", "tournament": True})))
    choosing.apply(schema.GameReset())
    assert "Tournament rule on" in beside_the_boxes(choosing)
    assert press(choosing, "right", "f3")[0].options == {"variant": "poof"}
