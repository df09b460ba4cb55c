"""A game between home and away: its facts, the state that they give, and the game on show."""
