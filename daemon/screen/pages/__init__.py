"""Pages that cover the game for a while: help, lessons, earlier moves, past games and chat."""
