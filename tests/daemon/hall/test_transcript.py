from hypothesis import given
from hypothesis import strategies as st

from teled.daemon.api.schema import Chat, ChatCleared, ChatText
from teled.daemon.hall.transcript import MAX_CHARACTERS, Transcript


@given(st.lists(st.text("ab\n\b♞")))
def test_erasures_apply_however_the_text_is_cut(pieces):
    transcript, expected = Transcript(), ""
    for piece in pieces:
        transcript.follow(ChatText("away", piece))
    for key in "".join(pieces):
        expected = expected[:-1] if key == "\b" else expected + key
    assert transcript.view() == Chat("", expected)


def test_only_the_recent_text_is_kept_until_it_is_cleared():
    transcript = Transcript()
    transcript.follow(ChatText("home", "old" + "x" * MAX_CHARACTERS))
    assert transcript.view().home == "x" * MAX_CHARACTERS
    assert transcript.sides_with_text() == ["home"]
    transcript.follow(ChatCleared("home"))
    assert transcript.view() == Chat("", "")
