"""Reporting a fault that raised no alarm, which keeps its data as an example."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from feedback.labelling import labels, placing
from feedback.models import Excerpt, Label, Miss
from ml_core.errors import Refusal
from ml_core.examples import BACKGROUND, Span
from ml_core.results import Kind
from plant import audit, events, machines
from plant import faults as fault_names
from plant.captures import EARLIEST
from plant.errors import Conflict
from plant.models import Action, Capture, Machine, User
from plant.stored import Stored

LONGEST = timedelta(days=31)


@transaction.atomic
def report(
    machine: Machine,
    *,
    by: User,
    start: datetime,
    end: datetime,
    faults: Iterable[str] = (),
    note: str = "",
    kinds: Collection[str] = tuple(Kind),
    photos: Sequence[Capture] = (),
) -> Miss:
    """Label the data of those kinds at once. Of photos, only those picked: most parts are good."""
    machines.lock(machine.id)
    end = min(end, timezone.now())
    checked(start, end)
    miss = machine.misses.create(
        start=start, end=end, faults=fault_names.tidy(faults), note=note.strip(), author=by
    )
    classes = miss.faults or [BACKGROUND]
    if Kind.SENSORS in kinds:
        stored = Stored(machine.id)
        labels.on_readings(stored, [miss.span], classes, Label.Source.MISSED, by, miss.episode)
    if Kind.SOUND in kinds:
        _label(miss, Kind.SOUND, placing.spread(_clips(miss)))
    if Kind.PHOTO in kinds:
        _label(miss, Kind.PHOTO, _picked(miss, photos))
    said = [audit.period(start, end), " + ".join(miss.faults), miss.note]
    _announce(miss, Action.MISS_REPORTED, by, ": ".join(filter(None, said)))
    return miss


@transaction.atomic
def take_back(miss: Miss, *, by: User) -> None:
    """It stays on record, and teaches nothing from the next training on."""
    if by != miss.author and not by.is_supervisor:
        raise PermissionDenied(_("Only its author or a supervisor can take a report back."))
    machines.lock(miss.machine_id)
    now = timezone.now()
    standing = Miss.objects.filter(id=miss.id, withdrawn_at=None)
    if not standing.update(withdrawn_at=now, withdrawn_by=by):
        raise Conflict(_("This report has already been taken back."))
    miss.labels.accepted().update(withdrawn_at=now)
    _announce(miss, Action.LABEL_WITHDRAWN, by, _("The report of a missed fault was taken back."))


def checked(start: datetime, end: datetime, slack: int = 1) -> Span:
    """`slack` allows for the time that is shown around a report."""
    if not EARLIEST < start < min(end, timezone.now()):
        raise Refusal(_("The fault must have begun in the past, and before it ended."))
    if end - start > slack * LONGEST:
        raise Refusal(_("Report at most %(days)d days at once.") % {"days": LONGEST.days})
    return start.timestamp(), end.timestamp()


def photos_of(machine: Machine, span: Span) -> QuerySet[Capture]:
    return placing.around(machine, Kind.PHOTO, span, reach_s=0)


def _clips(miss: Miss) -> list[Excerpt]:
    """The part of each that lies within the span."""
    excerpts = []
    for clip in placing.thinned(placing.around(miss.machine, Kind.SOUND, miss.span), miss.span):
        excerpt = Excerpt(capture=clip)
        for start_s, end_s in excerpt.holes([miss.span]):
            excerpt.start_s, excerpt.end_s = max(start_s, 0), min(end_s, clip.duration_s)
            excerpts += [excerpt] * excerpt.holds(excerpt.extent)
    return excerpts


def _picked(miss: Miss, photos: Sequence[Capture]) -> list[Excerpt]:
    taken = photos_of(miss.machine, miss.span)
    if not photos and taken.exists():
        raise Refusal(_("Pick the photos of the faulty parts, or leave photos out."))
    picked = list(taken.filter(id__in=[photo.id for photo in photos]))
    if len(picked) < len(set(photos)):
        raise Refusal(_("One of those photos is not of this machine in that time."))
    return [Excerpt(capture=photo) for photo in picked]


def _label(miss: Miss, kind: Kind, excerpts: list[Excerpt]) -> None:
    if not excerpts:
        return
    label = Label(
        machine=miss.machine,
        kind=kind,
        statement=Label.Statement.FAULT if miss.faults else Label.Statement.BACKGROUND,
        start=miss.start,
        end=miss.end,
        episode=miss.episode,
        source=Label.Source.MISSED,
        author=miss.author,
    )
    labels.save([labels.Unsaved(label, miss.faults, excerpts)])


def _announce(miss: Miss, action: Action, by: User, detail: str) -> None:
    audit.record(action, miss, by=by, detail=detail)
    events.publish(events.Topic.MACHINE, miss.machine_id)
