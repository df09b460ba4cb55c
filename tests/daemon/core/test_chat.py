from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.api.methods import ClearChat, HangUp, MakeMove, SendChat
from teled.daemon.api.schema import ChatCleared, ChatText
from teled.daemon.core.session import auth
from teled.daemon.core.session.chat import ChatReader, clean_line
from teled.daemon.line.io import Log, Reply
from teled.wire.greeting import Feature
from tests.daemon.steps import outputs, read, refused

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


@given(st.lists(st.binary(max_size=8) | st.sampled_from([b"\x1b[2J", b"\xc2", b"\x9b", b"\f"])))
def test_no_control_character_from_a_peer_reaches_a_client(pieces):
    reader = ChatReader("away")
    events = [event for piece in pieces for event in reader.read(piece)]
    text = "".join(event.text for event in events if isinstance(event, ChatText))
    assert set(text) & set(CONTROLS) <= set("\b\t\n")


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
    assert one.station.status().link.queued == 21_000
    assert one.do(HangUp()).link.queued == 0
    assert len(read(other)) == 21_000


def test_a_second_hang_up_says_how_much_it_dropped(world, call):
    one, other = call
    one.do(SendChat("x" * 21_000))
    one.send(HangUp())
    world.run(3)
    dropped = one.do(HangUp()).link.queued
    assert 21_000 - len(read(other)) <= dropped < 21_000
    world.connect(one, other)
    world.run(30)
    assert len(read(other)) < 2000


def test_a_peer_that_cannot_resume_chat_is_not_sent_it_again(world, pair):
    one, other = pair
    said = outputs(one)
    with patch.object(auth, "FEATURES", auth.FEATURES & ~Feature.RESUMED_CHAT):
        world.connect(one, other)
        one.do(SendChat(PASTE))
        one.port.drop_carrier()
        world.reach("idle")
        world.connect(one, other)
    world.run(60)
    assert len(read(other)) < len(PASTE) / 2
    assert any("they are dropped" in log.text for log in said if isinstance(log, Log))


def test_a_queue_that_is_kept_full_survives_a_broken_call(world, call):
    one, other = call
    typed = 0
    for _ in range(6):
        world.run(0.5)
        while isinstance(one.send(SendChat("x" * 200)).outcome, Reply):
            typed += 200
    one.port.drop_carrier()
    world.reach("redialing", one)
    world.reach("connected")
    one.do(HangUp())
    assert len(read(other)) == typed
