"""How games begin: at once with the host or the computer, and otherwise by consent."""

from functools import partial

from msgspec.structs import replace

from teled.daemon.api import methods, schema
from teled.daemon.api.errors import ApiError
from teled.daemon.hall.later import Later
from teled.daemon.hall.limits import RateLimit
from teled.daemon.hall.play import Play
from teled.daemon.hall.presence import Presence
from teled.daemon.hall.room import COMPUTER, Room
from teled.daemon.hall.seating import Seating
from teled.daemon.hall.tables import Tables
from teled.daemon.store import origins
from teled.daemon.store.games import OpenChallenge
from teled.daemon.store.users import User
from teled.daemon.table import actions
from teled.daemon.table.facts import Opening, Player, Terms
from teled.daemon.table.state import begin
from teled.daemon.table.table import Table

GAME_ID_BYTES = 8
MAX_OPEN_GAMES = 30  # of one caller
MAX_SENT, MAX_RECEIVED = 10, 50  # open challenges of one user
MAX_ASKS, ASKS_S = 20, 60.0  # challenges and seeks from one user
DAY_S = 86_400.0


class Challenges:
    def __init__(self, room: Room, tables: Tables, seating: Seating, play: Play) -> None:
        self._room = room
        self._tables = tables
        self._seating = seating
        self._play = play
        self._seeks: dict[str, OpenChallenge] = {}  # by sender, the oldest first
        self._waiting: dict[tuple[str, str | None], Later[schema.Game]] = {}  # by sender and target
        self._started = RateLimit(room.settings.game_limit or 1, DAY_S)
        self._asked = RateLimit(MAX_ASKS, ASKS_S)

    # Asking

    def start(
        self, presence: Presence, method: methods.StartGame
    ) -> schema.Game | Later[schema.Game]:
        room = self._room
        opponent = room.named(method.against) if method.against else self._usual_opponent(presence)
        challenge = self._challenge(presence, opponent, method)
        # A caller who plays the owner has agreed to that by calling.
        is_agreed = presence is room.owner and method.against is None
        if table := self._ask(presence, challenge, is_agreed=is_agreed):
            return self._play.once_agreed(presence, table)
        later = self._waiting[presence.id, opponent.id] = Later()
        return later

    def ask(self, presence: Presence, method: methods.AskForGame) -> None:
        opponent = self._room.named(method.against) if method.against else None
        self._ask(presence, self._challenge(presence, opponent, method))

    def rematch(self, presence: Presence) -> None:
        table = self._play.on_board(presence)
        seat, opponent = table.seat_of(presence.id), table.opponent_of(presence.id)
        if seat is None or table.state.result is None:
            raise ApiError("game_in_progress", "a rematch follows a finished game of your own")
        self._ask(presence, OpenChallenge(presence.id, opponent, table.opening.terms, seat == 1))

    def _usual_opponent(self, presence: Presence) -> User:
        partner, table = self._seating.partner(presence), self._seating.board(presence)
        if partner is None and presence is self._room.owner:
            raise ApiError("not_connected", "there is no call")
        is_own = table and not table.state.result and table.seat_of(presence.id) is not None
        if table and is_own and table.opponent_of(presence.id) == partner:
            raise ApiError("game_in_progress", "a game is in progress: finish it or resign")
        return self._room.user(partner or self._room.owner.id)

    def _challenge(
        self, presence: Presence, opponent: User | None, method: methods.StartGame
    ) -> OpenChallenge:
        other = self._room.present.get(opponent.id if opponent else "", presence)
        shared = {
            name: max(common)
            for name, versions in presence.rules.items()
            if (common := set(versions) & set(other.rules.get(name, ())))
        }
        terms = actions.requested_terms(method, shared)
        return OpenChallenge(
            presence.id, opponent.id if opponent else None, terms, method.first == "home"
        )

    def _ask(
        self, presence: Presence, challenge: OpenChallenge, *, is_agreed: bool = False
    ) -> Table | None:
        """Give the game if it begins at once."""
        room, terms, target = self._room, challenge.terms, challenge.target
        self._check(challenge)
        is_agreed |= target in (room.owner.id, COMPUTER.id)
        if target and is_agreed and not terms.rated:
            return self._begin(challenge, target, presence)
        for other in self._offered_to(presence):
            is_match = other.terms == terms and other.sender != presence.id
            if (
                is_match
                and target is None
                and other.target is None
                and self._can_meet(other, presence)
            ):
                return self._take(other, presence)
            if is_match and other.sender == target and other.sender_first != challenge.sender_first:
                return self._take(other, presence)
        self._post(presence, challenge)
        return None

    def _post(self, presence: Presence, challenge: OpenChallenge) -> None:
        room, games, target = self._room, self._room.store.games, challenge.target
        if self._asked.is_reached(presence.id, room.now):
            raise ApiError("too_large", f"at most {MAX_ASKS} challenges a minute: wait a little")
        self._asked.count(presence.id, room.now)
        if target is None:
            self._seeks.pop(presence.id, None)
            self._seeks[presence.id] = challenge
            hearers = [each for each in room.everyone() if not self._seating.playing(each)]
        else:
            sent = [each for each in games.challenges(presence.id) if each.sender == presence.id]
            if sum(each.target != target for each in sent) >= MAX_SENT:
                raise ApiError(
                    "too_large", f"{MAX_SENT} of your challenges are open: withdraw them"
                )
            if len(games.challenges(target)) >= MAX_RECEIVED:
                raise ApiError("too_large", f"{MAX_RECEIVED} challenges wait for that player")
            games.add_challenge(challenge)
            self._answer(challenge, ApiError("declined", "a later challenge took its place"))
            hearers = list(filter(None, [room.here(target)]))
        for hearer in hearers:
            if hearer is not presence and presence.id not in hearer.ignored:
                hearer.send(schema.Challenged(self._describe(challenge)))

    def _check(self, challenge: OpenChallenge) -> None:
        """Raise ApiError unless these players could play this game now."""
        room, terms = self._room, challenge.terms
        if challenge.sender == challenge.target:
            raise ApiError("wrong_state", "you cannot play yourself")
        users = [room.user(each) for each in (challenge.sender, challenge.target) if each]
        away = [each for each in users if each.id != COMPUTER.id and not room.here(each.id)]
        if away and terms.is_timed:
            why = f"{away[0].name} is away: choose a clock of days, such as 3d, or none"
            raise ApiError("not_connected", why)
        needs_names = away or terms.rated or (terms.clock and terms.clock.days)
        for user, other in zip(users, reversed(users), strict=True):
            if needs_names and user.kind == "passing":
                why = f"ratings and play by post need a kept name, and {user.name} has no password"
                raise ApiError("wrong_state", why)
            if terms.rated and room.is_computer(user.id):
                raise ApiError("declined", "the computer plays no rated games")
            if other.id in room.store.users.ignored_by(user.id):
                raise ApiError("declined", f"{user.name} plays no games with {other.name}")
            self._check_room(user, terms)

    def _check_room(self, user: User, terms: Terms) -> None:
        room = self._room
        is_caller = user.kind not in ("owner", "computer")
        if is_caller and len(room.store.games.open_ids(user.id)) >= MAX_OPEN_GAMES:
            why = f"{user.name} has {MAX_OPEN_GAMES} unfinished games, which is the most"
            raise ApiError("too_large", why)
        if presence := room.here(user.id):
            if terms.rules not in presence.rules.get(terms.game, ()):
                raise ApiError("unknown_game", f"{user.name} lacks the rules of {terms.game}")
            if terms.is_timed and presence is not room.owner:
                self._seating.require_no_clock(presence)

    def _can_meet(self, seek: OpenChallenge, presence: Presence) -> bool:
        try:
            self._check(replace(seek, target=presence.id))
        except ApiError:
            return False
        return True

    # Answering

    def listed(self, presence: Presence) -> list[schema.Challenge]:
        stored = self._room.store.games.challenges(presence.id)
        return [self._describe(each) for each in (*stored, *self._seeks.values())]

    def waiting_for(self, presence: Presence) -> list[OpenChallenge]:
        stored = self._room.store.games.challenges(presence.id)
        return [each for each in stored if each.target == presence.id]

    def accept(self, presence: Presence, name: str | None) -> schema.Game | Later[schema.Game]:
        table = self._take(self._chosen(presence, name), presence)
        return self._play.once_agreed(presence, table)

    def decline(self, presence: Presence, name: str | None) -> None:
        if (challenge := self._chosen(presence, name)).target is None:
            raise ApiError("no_offer", "a seek needs no answer")
        self._room.store.games.remove_challenge(challenge)
        self._tell_end(challenge, schema.ChallengeEnded(self._describe(challenge), "declined"))

    def withdraw(self, presence: Presence, *, has_left: bool = False) -> None:
        """Somebody who has left keeps the challenges that can be played by post."""
        room = self._room
        self._seeks.pop(presence.id, None)
        for challenge in room.store.games.challenges(presence.id):
            needs_both = challenge.terms.is_timed or presence.user.kind == "passing"
            if needs_both if has_left else challenge.sender == presence.id:
                room.store.games.remove_challenge(challenge)
                ended = schema.ChallengeEnded(self._describe(challenge), "withdrawn")
                self._tell_end(challenge, ended)

    def remind(self, presence: Presence) -> None:
        for challenge in self.waiting_for(presence):
            presence.send(schema.Challenged(self._describe(challenge)))

    def _offered_to(self, presence: Presence) -> list[OpenChallenge]:
        return [*self._seeks.values(), *self.waiting_for(presence)]

    def _chosen(self, presence: Presence, name: str | None) -> OpenChallenge:
        if name is None:
            found = self.waiting_for(presence)
        else:
            sender = self._room.named(name).id
            found = [each for each in self._offered_to(presence) if each.sender == sender]
        if not found:
            raise ApiError("no_offer", "no such challenge is waiting for your answer")
        return found[-1]

    def _take(self, challenge: OpenChallenge, presence: Presence) -> Table:
        self._check(replace(challenge, target=presence.id))
        table = self._begin(challenge, presence.id, presence)
        if challenge.target:
            remove = partial(self._room.store.games.remove_challenge, challenge)
            self._room.attempt((challenge.sender, challenge.target), remove)
            self._tell_end(challenge, schema.ChallengeEnded(self._describe(challenge), "accepted"))
            sender = self._room.present.get(challenge.sender, presence)
            self._answer(challenge, self._play.view(sender, table))
        return table

    def _begin(self, challenge: OpenChallenge, opponent: str, eager: Presence) -> Table:
        room = self._room
        self._seating.require_no_clock(eager)
        is_passing = eager.user.kind == "passing"
        counted = origins.source(eager.origin) or "" if is_passing else eager.id
        if room.settings.game_limit and eager is not room.owner:
            if self._started.is_reached(counted, room.now):
                raise ApiError("wrong_state", "too many games with you today: try again tomorrow")
            self._started.count(counted, room.now)
        one, other = (room.user(each) for each in (challenge.sender, opponent))
        players = (
            Player(one.id, one.name, one.is_guest),
            Player(other.id, other.name, other.is_guest),
        )
        seats = players if challenge.sender_first else (players[1], players[0])
        opening = Opening(room.entropy(GAME_ID_BYTES).hex(), challenge.terms, seats, room.date())
        with actions.as_api_errors():
            state = begin(opening)
        table = self._tables.add(Table(agreed=state, state=state))
        for player in players:
            self._seeks.pop(player.id, None)
        self._seating.show_new(table, eager)
        return self._tables.get(table.id) or table

    def _tell_end(self, challenge: OpenChallenge, event: schema.ChallengeEnded) -> None:
        for presence in filter(None, map(self._room.here, (challenge.sender, challenge.target))):
            presence.send(event)
        if event.reason != "accepted":
            self._answer(challenge, ApiError("declined", f"the challenge was {event.reason}"))

    def _answer(self, challenge: OpenChallenge, outcome: schema.Game | ApiError) -> None:
        if later := self._waiting.pop((challenge.sender, challenge.target), None):
            later.settle(outcome)

    def _describe(self, challenge: OpenChallenge) -> schema.Challenge:
        terms, sender = challenge.terms, self._room.user(challenge.sender).name
        target = challenge.target and self._room.user(challenge.target).name
        first = sender if challenge.sender_first else target or ""
        clock = str(terms.clock) if terms.clock else None
        return schema.Challenge(
            sender, target, terms.game, terms.options, clock, terms.rated, first
        )
