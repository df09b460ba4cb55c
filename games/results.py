"""How a game ended, in words."""

# Any other reason reads "Home won by captures" or "drawn by agreement".
_WINS = {
    "resignation": "{loser} resigned",
    "abandoned": "{loser} abandoned the game, and lost",
    "absence": "{winner} won: {loser} stayed away",
    "time": "{loser} ran out of time",
    "five_in_a_row": "{winner} won with five in a row",
    "king_captured": "{winner} won by capturing the king",
    "king_shot": "{winner} won: {loser}'s king was shot",
}
_DRAWS = {
    "abandoned": "abandoned",
    "board_full": "drawn: the board is full",
    "both_kings": "drawn: both kings were shot",
    "no_progress": "drawn for lack of progress",
}


def describe(reason: str, winner: str | None, loser: str | None) -> str:
    """Such as "Away resigned". If nobody won, `loser` is whoever abandoned it, or None."""
    words = reason.replace("_", " ")
    if winner is None and loser is not None and reason == "abandoned":
        return f"abandoned by {loser}"
    if winner is None:
        return _DRAWS.get(reason, f"drawn by {words}")
    form = _WINS.get(reason, "{winner} won by {words}")
    return form.format(winner=winner, loser=loser, words=words)
