"""Which of a feed's readings may serve as its first baseline, with no one to vouch for them.

Those from when it went live, and a little from just before. The rest of what was sent then is
history, and may hold failures.
"""

from django.utils import timezone

from detection import feeds
from detection.models import Feed
from feedback.labelling import labels
from feedback.models import Label
from ml_core import spans
from ml_core.examples import NORMAL, Span
from ml_core.results import Kind
from ml_core.sensors import grid
from plant.captures import CLOCK_TOLERANCE
from plant.models import Machine
from plant.stored import Stored

ROWS = 2000
DAY_S = 24 * 3600


def count(machine: Machine) -> None:
    source = Stored(machine.id, fed_only=True)
    rows = sum(labels.count_rows(source, span) for span in _spans(machine))
    Feed.objects.filter(machine=machine, kind=Kind.SENSORS).update(rows=rows)


def label(machine: Machine) -> None:
    earlier = machine.labels.accepted().filter(kind=Kind.SENSORS, source=Label.Source.LEARNING)
    earlier.update(withdrawn_at=timezone.now())
    source = Stored(machine.id, fed_only=True)
    labels.on_readings(source, _spans(machine), [NORMAL], Label.Source.LEARNING, by=None)


def _spans(machine: Machine) -> list[Span]:
    feed = feeds.of(machine, Kind.SENSORS)
    if not feed.live_since or not feed.latest_at:
        return []
    live_s = feed.live_since.timestamp()
    lately = next(Stored(machine.id, fed_only=True).tables((live_s - DAY_S, live_s)), None)
    reach_s = max(DAY_S, (ROWS + 1) * grid.step_of(lately)) if lately else DAY_S
    whole = live_s - reach_s, (feed.latest_at + CLOCK_TOLERANCE).timestamp()
    return list(spans.without(whole, labels.in_alarm(machine)))
