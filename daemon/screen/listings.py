"""The wording of the club's lists, replies and news.

Each function gives lines that its caller wraps, indenting what runs over. A table's rows fit
39 columns as they are. No line begins with what another caller wrote, apart from a harmless name.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

from teled.daemon.api import methods, schema
from teled.daemon.screen import views, wording
from teled.daemon.screen.rows import shorten, width

LONGEST_NAME = 25  # columns: a guest's name, and a suffix
SCORE_NAME = 16
PROVISIONAL = 110  # a rating with this deviation or more is marked with a question mark
SCORE_HEADING = f"No  {'Player':{SCORE_NAME}}   W   D   L Rating"

# A name that could pass for a prompt, a move, another's line or a modem's result is put in quotes.
_MISLEADING = re.compile(
    r"^\W|[:>]|\bplays\b|^(no\s*(carrier|dial|answer)|(ok|ring|connect|busy|error|password)\b)",
    re.IGNORECASE,
)
_SPEAKERS = {
    "tell": "{} tells you: ",
    "shout": "{} shouts: ",
    "watcher": "{}, watching: ",
    "letter": "Letter from {}: ",
    "notice": "",
}


def name(text: str, columns: int = LONGEST_NAME) -> str:
    """A name as it is shown. The suffix that tells it from another is never cut off."""
    stem, mark, suffix = text.partition("#")
    quotes = '"' * bool(_MISLEADING.search(text))
    suffix = mark + suffix[:8]
    return quotes + shorten(stem, columns - width(suffix) - 2 * len(quotes)) + suffix + quotes


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def time_left(seconds: float) -> str:
    """As a clock reads, or in days and hours from two hours up."""
    if seconds < 2 * 3600:
        return wording.time_left(seconds)
    days, hours = divmod(math.ceil(seconds / 3600), 24)
    return f"{days}d {hours}h" if days else f"{hours}h"


def terms(game: schema.Game | schema.Challenge) -> str:
    """The game's title, whether it is rated, and its clock."""
    title = views.title(game.game, game.options)
    others = views.describe_options(game.game, game.options).lower().replace(": on", "")
    return ", ".join(filter(None, [title, others, "rated" * game.rated, game.time_control]))


# Rows


def person(each: schema.Person) -> str:
    return f"- {name(each.name)}" + (f": {each.playing}" if each.playing else "")


def own_game(number: int, game: schema.Game) -> str:
    turn = "YOUR MOVE" if game.turn == "home" else "their move"
    if game.disputed or game.unreadable:
        turn = "cannot go on"
    elif game.clock and game.turn == "home":
        turn += f", {time_left(game.clock.home)} left"
    if game.offer and game.offer.side == "away":
        turn += f", {wording.OFFERS[game.offer.kind]} offered"
    return f"{number}. {name(game.peer.name)}, {views.title(game.game, game.options)}: {turn}"


def score(each: schema.Score) -> str:
    shown = name(each.name, SCORE_NAME)
    results = "".join(f" {count:3}" for count in (each.wins, each.draws, each.losses))
    rating = f"{each.rating:5.0f}{'?' * (each.deviation >= PROVISIONAL)}"
    return f"{each.place:<3} {shown}{' ' * (SCORE_NAME - width(shown))}{results} {rating}"


def letter(each: schema.Letter) -> str:
    sent = each.sent[:16].replace("T", " ")
    return f"- {'NEW ' * each.new}{sent} UTC, from {name(each.sender)}: {each.text}"


def challenge(each: schema.Challenge, me: str) -> str:
    """A sentence, which `me` reads."""
    if each.sender == me:
        wish = f"You challenge {name(each.against)} to" if each.against else "You seek"
    else:
        wish = f"{name(each.sender)} {'challenges you to' if each.against else 'seeks'}"
    is_first = (each.first == each.sender) == (each.sender == me)
    return f"{wish} {terms(each)}. You move {'first' if is_first else 'second'}."


# News


def told(event: schema.Told) -> str:
    return "* " + _SPEAKERS[event.kind].format(name(event.sender)) + event.text


def news(event: schema.Event, me: str) -> str:
    """A line for an event that is not about the game on the board. Empty if there is none."""
    match event:
        case schema.Told():
            return told(event)
        case schema.Challenged(each) if each.against:
            return f"* {challenge(each, me)} Type yes or no."
        case schema.Challenged(each):
            return f"* {challenge(each, me)} Type yes {name(each.sender)} to play."
        case schema.ChallengeEnded(each, "declined") if each.sender == me:
            return f"* {name(each.against or '')} declines your challenge."
        case schema.ChallengeEnded(each, "withdrawn"):
            return f"* The challenge to {terms(each)} from {name(each.sender)} is withdrawn."
        case schema.TurnCame(game):
            return f"* Your move against {name(game.peer.name)}. Type games, then open N."
    return ""


def waiting(games: Sequence[schema.Game], new_letters: int) -> list[str]:
    """Where it is the player's move, and what mail has come."""
    turns = sum(game.turn == "home" for game in games)
    lines = [f"Your move in {counted(turns, 'game')}: type games."] if turns else []
    return lines + [f"{counted(new_letters, 'new letter')}: type mail."] * bool(new_letters)


# Replies


def reply(method: methods.Method, result: Any, me: str) -> list[str]:
    """What to show for a method's result. Nothing, where an event will say it."""
    return _listed(method, result, me) or list(filter(None, [_confirmed(method, result)]))


def asked(method: methods.StartGame | methods.Rematch) -> str:
    """For a challenge or a seek that did not begin a game at once."""
    is_seek = isinstance(method, methods.AskForGame) and method.against is None
    return f"Your {'seek' if is_seek else 'challenge'} is open. To take it back, type withdraw."


def _listed(method: methods.Method, result: Any, me: str) -> list[str]:
    match method:
        case methods.ListPresent():
            return [f"{len(result)} here:", *map(person, result)]
        case methods.ListGames():
            rows = [own_game(number, game) for number, game in enumerate(result, 1)]
            return [*rows, "Type open N to turn to one."] if rows else ["You have no game on."]
        case methods.ListChallenges():
            return [f"- {challenge(each, me)}" for each in result] or ["No challenge is open."]
        case methods.ListMail(limit, offset):
            more = [f"For older letters, type mail {offset // limit + 2}."] * (len(result) == limit)
            none = f"You have no {'older ' * bool(offset)}letters."
            return [*map(letter, result), *more] or [none]
        case methods.ListScores(game, today):
            title = (
                f"{views.title(game) if game else 'All games'}, {'today' if today else 'all time'}:"
            )
            rows = [SCORE_HEADING, *map(score, result)]
            return [title, *(rows if result else ["No game has been finished."])]
    return []


def _confirmed(method: methods.Method, result: Any) -> str:
    match method:
        case methods.Tell() if result.by_letter:
            return f"{name(result.to)} is away, and will find a letter."
        case methods.Tell():
            return f"Told {name(result.to)}."
        case methods.SendMail():
            return "The letter is sent."
        case methods.Shout():
            return "Shouted."
        case methods.Ignore(other, ignored):
            return f"You will {'hear no more from' if ignored else 'again hear'} {name(other)}."
        case methods.ClearMail():
            return "The letters that you have read are deleted."
        case methods.AllowWatchers(allowed):
            return f"{'Others' if allowed else 'Nobody'} may watch your games."
        case methods.SetLevel():
            return f"The computer plays you at level {result:g}."
        case methods.Withdraw():
            return "You have no challenge or seek open now."
        case methods.DeclineChallenge() | methods.DeclineOffer() if not getattr(result, "id", ""):
            return "The challenge is declined."
    return ""
