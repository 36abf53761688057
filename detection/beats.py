"""Which beats of a machine's readings are due for a verdict. No database here."""

from collections.abc import Iterable, Sequence

from ml_core import spans
from ml_core.examples import Span
from ml_core.sensors.pace import Pace
from plant.models import Arrival

AT_ONCE = 1000  # beats in one job, so that a long stretch keeps no other machine waiting
RUN_COST = 20  # what reading one more stretch costs, in beats
SILENT_S = 3600  # a channel that was this far behind at the last verdict is not waited for


def heard_to(owed: Sequence[Arrival], channels_s: Iterable[float], judged_s: float | None) -> float:
    """The time up to which the readings are all here, given each channel's latest time.

    Some senders post one channel after another. Their first must not be judged alone.
    """
    newest_s = max(arrival.end_s for arrival in owed)
    awaited = [time_s for time_s in channels_s if not judged_s or time_s > judged_s - SILENT_S]
    whole = [arrival.end_s for arrival in owed if not arrival.awaits_others_until]
    return min(newest_s, max([min(awaited, default=newest_s), *whole]))


def due(owed: Sequence[Arrival], pace: Pace, last_beat: int) -> list[Span]:
    """The earliest runs of whole beats that are owed, up to a beat and to one job's worth."""
    runs, room = [], AT_ONCE
    for first, last in spans.joined(((pace.beat(a.start_s), pace.beat(a.end_s)) for a in owed), 1):
        last = min(last, last_beat, first + room - 1)
        if last < first:
            break
        runs.append(pace.span(int(first), int(last)))
        room -= int(last - first) + RUN_COST
    return runs
