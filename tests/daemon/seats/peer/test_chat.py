import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.api.errors import ApiError
from teled.daemon.api.methods import ClearChat, HangUp, ListMail, MakeMove, SendChat
from teled.daemon.api.schema import ChatCleared, ChatText
from teled.games.text import clean_line
from tests.daemon.steps import connection, read, reason, refused, restart

CONTROLS = "".join(map(chr, [*range(0x20), *range(0x7F, 0xA0)]))


@pytest.mark.parametrize("text", ["+++ATH\n", "\nNO CARRIER\n", "שלום 你好 👩‍🚀 e\u0301\t\b"])
def test_chat_arrives_as_typed(world, call, text):
    one, other = call
    for key in text:
        one.do(SendChat(key))
        world.run(1.5 if key == "+" else 0)
    one.do(SendChat(text))
    world.wait(lambda: read(other) == text * 2)
    assert one.state == other.state == "connected"


def test_control_characters_are_not_sent(world, call):
    one, other = call
    one.do(SendChat(f"a{CONTROLS}z"))
    one.do(HangUp())
    assert read(other) == one.heard(ChatText)[0].text == "a\b\t\nz"
    assert not other.heard(ChatCleared)


@given(st.text())
def test_a_name_is_one_printable_line(text):
    line = clean_line(text + CONTROLS + "\u202e")
    assert not set(line) & set(CONTROLS + "\u202e\u2028\u2029")


def test_a_name_keeps_its_joiners_and_recent_emoji():
    assert clean_line(" 👩\u200d🚀\n\U0001fae9 ") == "👩\u200d🚀 \U0001fae9"


def test_clearing_keeps_its_place_in_the_stream(call):
    one, other = call
    for command in (SendChat("old" * 50), ClearChat(), SendChat("new"), HangUp()):
        one.do(command)
    chat = [getattr(event, "text", "|") for event in other.heard(ChatText | ChatCleared)]
    assert "".join(chat) == "old" * 50 + "|new"


def test_too_much_chat_is_refused_whole(call):
    one, _ = call
    with refused("too_large", "nothing was queued"):
        one.do(SendChat("é" * 40_000))
    assert not one.heard(ChatText)


def test_a_move_overtakes_a_paste(world, game):
    one, other = game
    one.do(SendChat("x" * 10_000))
    one.do(MakeMove("K10"))
    assert world.run(1.5, lambda: other.game.ply == 1)


def test_chat_needs_a_call(pair):
    with refused("not_connected"):
        pair[0].do(SendChat("hello"))


PASTE = "".join(f"{number} ♞ " for number in range(400))


@pytest.mark.parametrize("breaks", [1, 3])
@pytest.mark.parametrize("senders", [[0], [0, 1]])
def test_the_redial_delivers_chat_exactly_once(world, call, senders, breaks):
    for place in senders:
        call[place].do(SendChat(PASTE))
    for _ in range(breaks):
        world.run(2.37)
        assert 0 < len(read(call[1])) < len(PASTE)
        call[0].port.drop_carrier()
        world.reach("redialing", call[0])
        world.reach("connected")
    call[0].do(SendChat("end"))
    world.run(60)
    assert (read(call[1]), read(call[0])) == (PASTE + "end", PASTE * (len(senders) - 1))


def test_chat_that_arrived_unacknowledged_is_not_read_again(world, call):
    one, other = call
    one.do(SendChat("once"))
    world.wait(lambda: read(other))
    world.set_faults(drop=1)
    world.reach("redialing", one)
    world.set_faults(drop=0)
    world.reach("connected")
    one.do(SendChat("!"))
    one.do(HangUp())
    assert read(other) == "once!"


def test_undelivered_chat_is_for_its_own_peer_alone(world, call):
    one, other = call
    stranger = world.add("stranger")
    other.do(SendChat(PASTE))
    one.port.drop_carrier()
    world.reach("idle")
    world.connect(stranger, other)
    stranger.do(HangUp())
    world.connect(one, other)
    world.run(60)
    assert (read(stranger), read(one)) == ("", PASTE)


def test_a_hang_up_waits_for_a_long_paste(call):
    one, other = call
    one.do(SendChat("x" * 21_000))
    assert one.status.link.queued == 21_000
    assert one.do(HangUp()).link.queued == 0
    assert len(read(other)) == 21_000


def test_a_queue_that_is_kept_full_survives_a_broken_call(world, call):
    one, other = call
    typed = 0
    for _ in range(6):
        world.run(0.5)
        while not isinstance(one.send(SendChat("x" * 200)).outcome, ApiError):
            typed += 200
    one.port.drop_carrier()
    world.reach("redialing", one)
    world.reach("connected")
    one.do(HangUp())
    assert len(read(other)) == typed


def test_no_control_character_from_a_peer_reaches_a_client(world, call):
    one, other = call
    for piece in (CONTROLS.encode(), b"\x1b[2J", b"\xc2", b"\x9b", b"\xff\xfez"):
        connection(one).call.session._link.write(piece)
        one.do(SendChat(""))
        world.run(2)
    assert read(other).endswith("z")
    assert set(read(other)) & set(CONTROLS) <= set("\b\t\n")


def test_what_a_second_hang_up_cuts_off_comes_with_the_next_call(world, call):
    one, other = call
    one.do(SendChat("x" * 4000))
    one.send(HangUp())
    world.run(3)
    assert 0 < one.do(HangUp()).link.queued < 4000
    world.connect(one, other)
    one.do(HangUp())
    assert len(read(other)) == 4000


@pytest.mark.parametrize("has_arrived", [False, True])
def test_chat_on_a_stalled_line_comes_once_after_both_ends_restart(world, call, has_arrived):
    one, other = call
    one.do(SendChat("once"))
    world.wait(lambda: read(other) or not has_arrived)
    world.set_faults(drop=1)
    restart(world, one, other)
    world.set_faults(drop=0)
    world.connect(other, one)
    one.do(HangUp())
    assert read(other) == "once"


def test_chat_that_cannot_be_saved_for_sending_is_refused(call):
    call[0].disk.full = True
    with refused("storage_failed"):
        call[0].do(SendChat("hello"))


@pytest.mark.parametrize("fails_late", [False, True])
def test_a_note_to_the_bot_is_confirmed_only_once_it_is_saved(world, fails_late):
    one, bot = world.add("one"), world.add("bot", bot=1)
    world.connect(one, bot)
    world.run(5)
    bot.disk.full, bot.disk.fails_late = True, fails_late
    one.do(SendChat(f"message {'x' * 313}\n"))
    world.reach("idle")
    assert (reason(one), "Thank you" in read(one)) == ("storage_failed", False)
    bot.disk.full = False
    world.connect(one, bot)
    world.wait(lambda: "Thank you" in read(one))
    bot.crash()
    bot.boot()
    assert [letter.text for letter in bot.do(ListMail())] == ["x" * 313]
