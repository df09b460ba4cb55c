"""What line mode says of the game on the board, to a player or a watcher."""

from teled.daemon.api import schema
from teled.daemon.screen import listings, wording


def names(game: schema.Game) -> dict[schema.Side, str]:
    return {"home": listings.name(game.name), "away": listings.name(game.peer.name)}


def is_own_turn(game: schema.Game) -> bool:
    """Whether the guest can move now."""
    return game.seated and game.turn == "home" and not _is_stopped(game)


def introduction(game: schema.Game) -> list[str]:
    """For a game that has just come onto the board."""
    home, away = names(game).values()
    if not game.seated:
        return [f"You are watching {home} and {away} at {listings.terms(game)}. Type unwatch."]
    if game.result:
        return [f"Your last game with {away}: {result(game)}"]
    how = "goes on" if game.moves else "begins"
    title, _, others = listings.terms(game).partition(", ")
    lines = [f"{title} {how}.", f"You play against {away}{f' ({others})' * bool(others)}."]
    lines += absence(game)
    if game.last and game.last.side == "away":
        lines += move(game)
    return lines + (offer(game) if game.offer and game.offer.side == "away" else [])


def absence(game: schema.Game) -> list[str]:
    """Why play cannot go on as usual, if so."""
    if why := game.disputed or game.unreadable:
        return [f"The game cannot go on: {why}."]
    if not game.suspended:
        return []
    if not game.seated:
        return ["A player has left."]
    words = "The clocks have stopped." if _is_stopped(game) else "Your moves will be kept."
    can_claim = game.rated and game.ply > 1 and not _is_by_days(game)
    advice = " After five minutes you may type claim." * can_claim
    return [f"{names(game)['away']} is away. {words}{advice}"]


def move(game: schema.Game) -> list[str]:
    assert game.last
    side, removed = game.last.side, game.last.removed
    lines = []
    if side == "away" or not game.seated:
        lines.append(f"{names(game)[side]} plays {game.last.move}")
    if removed:
        lines.append(f"Taken: {' '.join(each.square for each in removed)}")
    return lines + (clocks(game) if is_own_turn(game) else [])


def turn(game: schema.Game) -> list[str]:
    if game.turn is None or _is_stopped(game):
        return []
    return ["Your move." if is_own_turn(game) else f"{names(game)[game.turn]} is to move."]


def offer(game: schema.Game) -> list[str]:
    if game.offer is None:
        return []
    if game.seated and game.offer.side == "home":
        return [f"{names(game)['away']} has been asked."]
    advice = " Type yes or no." * game.seated
    return [f"{names(game)[game.offer.side]} {wording.WISHES[game.offer.kind]}.{advice}"]


def clocks(game: schema.Game) -> list[str]:
    if game.clock is None:
        return []
    home, away = names(game).values()
    left = [listings.time_left(seconds) for seconds in (game.clock.home, game.clock.away)]
    return [f"Time: {'you' if game.seated else home} {left[0]}, {away} {left[1]}"]


def result(game: schema.Game) -> str:
    assert game.result
    reason, winner, by = game.result.reason, game.result.winner, game.result.by
    home, away = names(game).values()
    if by:
        outcome = ", who loses" * bool(winner)
        return f"Abandoned by {names(game)[by]}{outcome}."
    players = {"home": (home, away), "away": (away, home), None: (None, None)}
    return wording.result(reason, *players[winner])


def caption(game: schema.Game) -> list[str]:
    """What goes under the board."""
    place = "first" if game.first == "home" else "second"
    who = f"You play {place}" if game.seated else f"First: {names(game)['home']}"
    return [
        *([f"Last move: {game.last.move}"] if game.last else []),
        f"{who}. Taken: {game.captures.home}-{game.captures.away}.",
        *clocks(game),
        *([result(game)] if game.result else absence(game)),
    ]


def _is_by_days(game: schema.Game) -> bool:
    return (game.time_control or "").endswith("d")


def _is_stopped(game: schema.Game) -> bool:
    needs_both = game.clock is not None and not _is_by_days(game)
    return bool(game.disputed or game.unreadable or (game.suspended and needs_both))
