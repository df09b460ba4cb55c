from random import Random

from teled.daemon.hall.agenda import SPARE_ENTRIES, Agenda


def test_it_agrees_with_a_plain_dictionary():
    rng, agenda, times = Random(0), Agenda(), {}
    for _ in range(5000):
        key, due = rng.randrange(20), rng.choice([None, rng.random(), rng.random()])
        agenda.set(key, due)
        times = {k: time for k, time in (times | {key: due}).items() if time is not None}
        assert agenda.deadline == min(times.values(), default=None)
        assert (key in agenda) == (due is not None)
        now = rng.random() / 10
        first = min((k for k in times if times[k] <= now), key=times.get, default=None)
        assert agenda.take_due(now) == first
        times.pop(first, None)


def test_a_time_that_keeps_moving_takes_no_more_room():
    agenda = Agenda()
    agenda.set("first", 0)
    for due in range(1, 1000):
        agenda.set("later", due)
    assert len(agenda._heap) <= 4 + SPARE_ENTRIES
    assert [agenda.take_due(1000) for _ in range(3)] == ["first", "later", None]
