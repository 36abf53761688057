"""The numbered record of changes that keeps open pages current.

PostgreSQL gives an event its number before its transaction commits, so it can appear after one
with a higher number, or never. SQLite has one writer at a time, and leaves no such gaps.
"""

from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, Max, OuterRef, Q

from plant import bell
from plant.models import Event

Topic = Event.Topic
News = list[dict[str, Any]]
AT_ONCE = 1000
LOOK_BACK = 10_000  # numbers, in which a new reader looks for gaps
KEPT = 2 * LOOK_BACK  # whoever missed more than AT_ONCE looks afresh, and needs none of them

_PUBLISHERS = """
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = %s::regclass AND mode = 'RowExclusiveLock' AND pid <> pg_backend_pid()
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def publish(topic: Topic, subject_id: int) -> None:
    Event.objects.create(topic=topic, subject_id=subject_id)
    transaction.on_commit(bell.ring)


def latest_number() -> int:
    """The highest number up to which no event is still to come."""
    newest = _newest()
    if not _publishers():
        return newest
    recent = Event.objects.filter(id__range=(newest - LOOK_BACK, newest))
    before_a_gap = recent.filter(~Exists(recent.filter(id=OuterRef("id") + 1)))
    return before_a_gap.order_by("id").values_list("id", flat=True).first() or 0


def after(number: int) -> News:
    return _read(Q(id__gt=number))


class Reader:
    """Gives each event after a number once, in whatever order they commit."""

    def __init__(self, number: int) -> None:
        self.newest = number
        # Each number that was passed over, and the transactions that may hold it, once known.
        self.gaps: dict[int, set[str] | None] = {}

    @property
    def number(self) -> int:
        """Every event up to this has been given."""
        return min(self.gaps, default=self.newest + 1) - 1

    def read(self) -> News:
        # Asked first, so that whatever a transaction that has ended left is in this read.
        unfinished = _publishers() if self.gaps else set()
        news = _read(Q(id__gt=self.newest) | Q(id__in=list(self.gaps)))
        for gap, holders in list(self.gaps.items()):
            self.gaps[gap] = unfinished if holders is None else holders & unfinished
            if not self.gaps[gap] and (len(news) < AT_ONCE or gap < news[-1]["number"]):
                del self.gaps[gap]
        for number in (event["number"] for event in news):
            self.gaps.pop(number, None)
            self.gaps |= dict.fromkeys(range(max(self.newest + 1, number - LOOK_BACK), number))
            self.newest = max(self.newest, number)
        return news


def prune() -> None:
    Event.objects.filter(id__lte=_newest() - KEPT).delete()


def _newest() -> int:
    return Event.objects.aggregate(id=Max("id", default=0))["id"]


def _read(which: Q) -> News:
    found = Event.objects.filter(which).order_by("id").values_list("id", "topic", "subject_id")
    return [{"number": number, "topic": topic, "id": id} for number, topic, id in found[:AT_ONCE]]


def _publishers() -> set[str]:
    """Other transactions that have written events and not ended."""
    if connection.vendor != "postgresql":
        return set()
    with connection.cursor() as cursor:
        cursor.execute(_PUBLISHERS, [Event._meta.db_table])
        return {transaction for (transaction,) in cursor.fetchall()}
