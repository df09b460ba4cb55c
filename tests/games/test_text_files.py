import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from teled.games.text_files import decode

# Neither is found in text, and at the start each would make a different byte order mark.
TEXTS = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"))


@given(TEXTS)
@example("# coding: latin-1\né")
@example("é!@#$%^&*()_+{}|:<>?~~~~\r\n")
def test_unicode_reads_as_it_was_written(text):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert decode(text.encode(encoding)) == text
    assert decode(f"\ufeff{text}".encode("utf-16-be")) == text


@pytest.mark.parametrize("text", ["é", "Zoës", "José’s “x” €", '[White "Müller"]\r\n1. K10 L9'])
def test_windows_usual_encoding_is_read(text):
    assert decode(text.encode("cp1252")) == text


def test_other_bytes_are_refused():
    with pytest.raises(UnicodeError, match="not text in UTF-8"):
        decode(b"\x81\x8d\xff")
