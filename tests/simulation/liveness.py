"""What must come true once the faults stop."""

from collections import Counter

from teled.daemon.api import methods
from teled.daemon.seats.peer.translate import numbered

CALM_S = 150  # for what the faults left behind to time out
DIALS = 4  # one may cross a redial
CLOCK_SLACK_S = 10  # between two ends' readings of a running clock, at 300 baud
ENDINGS = ("resign", "time", "abandon", "forfeit")


def check(scenario):
    world, safety, hosts = scenario.world, scenario.safety, scenario.hosts
    for caller in scenario.callers:
        _connect(scenario, caller)
    _settle(scenario)
    for caller in scenario.callers:
        _check_play_goes_on(scenario, caller)
    for host in hosts:
        host.send(methods.SendChat("gg\n"))
        scenario.move(host)
    _settle(scenario)
    for caller in scenario.callers:
        caller.send(methods.HangUp())
    world.wait(lambda: not any(each.station.is_in_a_call for each in scenario.callers))
    world.wait(lambda: all(each.id not in scenario.hub.hall.room.present for each in hosts[1:]))
    for host in hosts:
        host.do(methods.Withdraw())
    unanswered = [each.method for each in scenario.asked if not each.is_done]
    assert not unanswered, f"never answered: {unanswered}"
    tables = {host: list(host.store.games.every()) for host in hosts}
    _check_facts(safety, tables)
    _check_letters(safety, hosts)
    for host in hosts:
        _check_scores(host, tables[host])


def _connect(scenario, caller):
    for _ in range(DIALS):
        scenario.dial(caller, by_hub=False)
        if scenario.world.run(CALM_S, lambda: scenario.is_connected(caller)):
            return
    raise AssertionError(f"no call on a perfect line: {caller.status}")


def _settle(scenario):
    for _ in range(CALM_S):
        if not (missing := _missing(scenario)):
            return
        scenario.world.run(1)
        for caller in scenario.callers:  # a call that the faults had doomed may end only now
            if not scenario.is_connected(caller):
                _connect(scenario, caller)
    raise AssertionError(missing)


def _missing(scenario):
    """What has yet to arrive, if anything."""
    safety = scenario.safety
    if any(trail.read != trail.typed for trail in safety.chat.values()):
        return "chat is missing"
    for host in scenario.hosts:
        if any(
            host.store.mail.counts(other.id)[0] for other in scenario.hosts if other is not host
        ):
            return "a letter was never passed on"
        for table in host.hall.tables.open_of(host.id):
            # A fact that was saved just as the power failed has been shown to nobody.
            known = max(safety.facts.get(table.id, ()), table.agreed.facts, key=len)
            safety.facts[table.id] = known
            if table.outbox or table.agreed.facts != known:
                return f"{host.name}'s copy of {table.id} is behind"
        for other in scenario.hosts:
            ids = host.store.games.open_ids(other.id)
            if other is not host and not all(map(other.hall.tables.get, ids)):
                return f"a game never reached {other.name}"
    return None


def _check_play_goes_on(scenario, caller):
    """Each game between the hub and a caller can go on, and the two ends read its clock alike."""
    hub, world = scenario.hub, scenario.world

    def fault():
        for table in hub.hall.tables.open_of(caller.id):
            if table.seat_of(hub.id) is None or table.seat_of(caller.id) is None:
                continue
            copy = caller.hall.tables.get(table.id)
            if table.live != copy.live or not (table.live or table.opening.terms.is_timed):
                return f"game {table.id} does not go on"
            for seat in (0, 1) if table.opening.terms.is_timed else ():
                ours = table.left_ms(seat, hub.step(lambda: hub.hall.room.now))
                theirs = copy.left_ms(seat, caller.step(lambda: caller.hall.room.now))
                if abs(ours - theirs) > CLOCK_SLACK_S * 1000 and not table.live:
                    return f"the clocks of {table.id} disagree: {ours} and {theirs}"
        return None

    for _ in range(CALM_S):
        if not fault():
            return
        world.run(1)
        _settle(scenario)
    raise AssertionError(fault())


def _check_facts(safety, tables):
    saved = {(host, table.id): table for host in tables for table in tables[host]}
    for key, count in safety.held.items():
        assert not saved[key].damaged, "a saved game is damaged"
        assert len(saved[key].agreed.facts) >= count, "a fact that was shown is lost"
    finals = {table.id: table.agreed for table in saved.values() if table.referee is None}
    for game_id, proposal in safety.proposed:
        final, fact = finals[game_id], proposal.fact
        if fact.kind in ENDINGS:
            assert final.result or _is_waiting(saved, game_id, proposal), f"{fact} is lost"
        elif fact.kind == "move" and not _is_waiting(saved, game_id, proposal):
            _check_move(final, proposal)


def _is_waiting(saved, game_id, proposal):
    """The computer may move, or a flag may fall, after the last call has ended."""
    return any(proposal in table.outbox for key, table in saved.items() if key[1] == game_id)


def _check_move(final, proposal):
    """Only the end of the game, or a take-back, may have come before an accepted move."""
    move = proposal.fact
    turn = [each.fact for each in numbered(final.facts) if each.turns == proposal.turns]
    last = turn[-1] if turn else None
    is_played = last and (last.kind, last.seat, last.text) == ("move", move.seat, move.text)
    is_overtaken = (final.result and final.turns <= proposal.turns) or (
        last and (last.kind, last.text) == ("accept", "takeback")
    )
    assert is_played or is_overtaken, f"the accepted move {proposal} is lost"


def _check_letters(safety, hosts):
    query = "SELECT text FROM letters"
    kept = Counter(text for host in hosts for text in host.store.database.column(query))
    for text in safety.letters:
        assert kept[text] == 1, f"{text} came {kept[text]} times"


def _check_scores(host, tables):
    expected = Counter()
    for table in tables:
        result, terms = table.agreed.result, table.opening.terms
        is_void = result is None or (result.reason, result.winner) == ("abandoned", None)
        if is_void or ((terms.clock or terms.rated) and table.agreed.ply < 2):
            continue
        for seat, player in enumerate(table.opening.players):
            column = {seat: "wins", 1 - seat: "losses", None: "draws"}[result.winner]
            expected[host.hall.room.user(player.id).name, column] += 1
    shown = Counter()
    for score in host.do(methods.ListScores()):
        shown.update({(score.name, n): getattr(score, n) for n in ("wins", "draws", "losses")})
    assert +shown == expected, "the scores are not the results"
