from contextlib import ExitStack

import psycopg
import pytest
from django.db import connection

from plant import events


def publish(*ids):
    for id in ids:
        events.publish(events.Topic.ALARM, id)


def ids(news):
    return [event["id"] for event in news]


@pytest.fixture
def begin(transactional_db):
    """Another process's transaction, which has published and has yet to end."""
    with ExitStack() as ending:

        def begin(id):
            other = ending.enter_context(psycopg.connect(**connection.get_connection_params()))
            insert = "insert into plant_event (topic, subject_id) values ('alarm', %s)"
            other.execute(insert, [id])
            return other

        publish(0)
        yield begin


def test_a_reader_gives_each_event_once_however_many_there_are(db, monkeypatch):
    monkeypatch.setattr(events, "AT_ONCE", 2)
    publish(0)
    reader = events.Reader(events.latest_number())
    publish(1, 2, 3)
    assert [ids(reader.read()) for _ in range(3)] == [[1, 2], [3], []]
    assert reader.number == events.latest_number()


def test_old_events_go_but_the_numbers_never_go_back(db, monkeypatch):
    monkeypatch.setattr(events, "KEPT", 2)
    publish(1, 2, 3)
    number = events.latest_number()
    events.prune()
    assert (ids(events.after(0)), events.latest_number()) == ([2, 3], number)


@pytest.mark.production
def test_an_event_that_commits_late_is_not_skipped(begin):
    reader = events.Reader(number := events.latest_number())
    late, never = begin(1), begin(2)
    publish(3)
    assert [ids(reader.read()) for _ in range(3)] == [[3], [], []]
    assert reader.number == number
    late.commit()
    assert [ids(reader.read()) for _ in range(2)] == [[1], []]
    assert reader.number == number + 1
    never.rollback()
    assert reader.read() == []
    assert (reader.number, reader.gaps) == (number + 3, {})


@pytest.mark.production
def test_a_page_drawn_meanwhile_catches_up_on_it(begin):
    late = begin(1)
    publish(2)
    number = events.latest_number()
    late.commit()
    assert ids(events.after(number)) == [1, 2]
    assert events.after(events.latest_number()) == []
