import pytest

from tests.fuzz import peer


@pytest.mark.parametrize("seed", range(20))
def test_no_sequence_of_messages_raises_or_damages_a_game(seed):
    peer.message(peer.random_calls(seed))
