"""Clearing away the files of old clips and photos. Their verdicts stay."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from feedback.retention import holds, orphans, pieces
from ml_core.results import FLAGGED, Kind, Verdict
from plant.models import Capture, Machine, Retention

HOUR_S = 3600


def thin(machine: Machine, kept: Retention, today: datetime) -> None:
    for kind, days in ((Kind.SOUND, kept.clips_days), (Kind.PHOTO, kept.photos_days)):
        for piece in pieces.cut(spare(machine, today - timedelta(days), kind)):
            remove(machine, [id for _time_s, id in piece])


def spare(machine: Machine, before: datetime, kind: Kind) -> Iterator[tuple[float, int]]:
    """All but one an hour of a feed's unflagged ones. A silent one stands for no other."""
    fed, hours = _unflagged(machine, before, kind).filter(source=Capture.Source.FEED), set()
    for piece in pieces.of(fed, "recorded_at", "verdict"):
        for id, recorded_at, verdict in piece:
            if (hour := (recorded_at.timestamp() // HOUR_S, verdict == Verdict.NO_DATA)) in hours:
                yield recorded_at.timestamp(), id
            hours.add(hour)


def expire(machine: Machine, kept: Retention, today: datetime) -> None:
    for kind, days in ((Kind.SOUND, kept.clips_days), (Kind.PHOTO, kept.photos_days)):
        before = today - timedelta(max(days, kept.hourly_days))
        for piece in pieces.ids(_unflagged(machine, before, kind), "recorded_at"):
            remove(machine, piece)
    longest_days = max(kept.scores_days, kept.hourly_days, kept.clips_days, kept.photos_days)
    for piece in pieces.ids(_older(machine, today - timedelta(longest_days)), "recorded_at"):
        remove(machine, piece)


def oldest(machine: Machine, before: datetime) -> Iterator[tuple[float, int]]:
    """The time and the id of each that is not held, flagged or not."""
    for piece in pieces.of(_older(machine, before).exclude(holds.on_captures()), "recorded_at"):
        yield from ((recorded_at.timestamp(), id) for id, recorded_at in piece)


def remove(machine: Machine, ids: Collection[int]) -> int:
    """But for those that are held. Says how many went."""
    unheld = Capture.objects.filter(id__in=ids).exclude(holds.on_captures()).order_by()
    if not unheld.exists():
        return 0
    with pieces.turn(machine):
        found = dict(unheld.values_list("id", "sha256"))
        Capture.objects.filter(id__in=found).update(cleared=True)
    orphans.remove_captures(set(found.values()))
    return len(found)


def _older(machine: Machine, before: datetime) -> QuerySet[Capture]:
    """What arrives late, or is imported, has its full time from then."""
    return machine.captures.with_file().filter(recorded_at__lt=before, received_at__lt=before)


def _unflagged(machine: Machine, before: datetime, kind: Kind) -> QuerySet[Capture]:
    return _older(machine, before).filter(~Q(verdict__in=FLAGGED), kind=kind)
