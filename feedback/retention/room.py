"""Making room when the disk runs short, from the clips, photos and readings that are not held."""

import heapq
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import starmap
from types import ModuleType
from typing import NamedTuple

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models.notifications import Recipient, Site
from detection.notifications.wording import Message
from feedback.retention import clips, pieces, readings
from ml_core.captures import KINDS
from plant import audit, disk, locks
from plant.models import Action, Housekeeping, Machine, Retention

NEWEST = timedelta(hours=1)  # someone may be about to ask for it, and it frees little
HEADROOM = 1.2  # times the reserve, so that it need not start again at once
TELL_EVERY = timedelta(days=1)

log = logging.getLogger(__name__)
Found = Iterator[tuple[float, int]]  # times and ids, oldest first
Queue = tuple[ModuleType, Machine, Found]


class Old(NamedTuple):
    time_s: float
    id: int
    machine: Machine
    store: ModuleType


def is_needed(kept: Retention) -> bool:
    return disk.tightest(kept).short


def make(kept: Retention) -> None:
    """What would soon be thinned goes first: a day of it can outweigh a year of the rest."""
    before, machines = timezone.now() - NEWEST, Machine.objects.all()
    spare = [(clips, m, clips.spare(m, before, kind)) for m in machines for kind in KINDS]
    thinned_to = _give_up(spare, kept) if clips in _crowded(kept) else None
    cut_to = _give_up([(s, m, s.oldest(m, before)) for s in _crowded(kept) for m in machines], kept)
    _note(kept, thinned_to, cut_to)


def _give_up(queues: Iterable[Queue], kept: Retention) -> datetime | None:
    """Oldest first, until there is room. Says how far it went."""
    reached = None
    for piece in pieces.cut(heapq.merge(*starmap(_listed, queues), key=lambda old: old.time_s)):
        if not (stores := _crowded(kept)) or _is_backing_up():
            break
        together = defaultdict(list)
        for old in piece:
            together[old.store, old.machine].append(old.id)
        for (store, machine), ids in together.items():
            if store in stores and store.remove(machine, ids):
                reached = datetime.fromtimestamp(piece[-1].time_s, UTC)
    return reached


def _crowded(kept: Retention) -> list[ModuleType]:
    """Removing files from S3, or from another disk, would free nothing."""
    folders = {clips: settings.CAPTURES_DIR, readings: settings.READINGS_DIR}
    spaces = {} if settings.FILES_URL else {s: disk.space(f, kept) for s, f in folders.items()}
    return [store for store, space in spaces.items() if space.free < HEADROOM * space.reserve]


def _listed(store: ModuleType, machine: Machine, found: Found) -> Iterator[Old]:
    return (Old(time_s, id, machine, store) for time_s, id in found)


def _is_backing_up() -> bool:
    """Files then stay on the disk, so however much was given up, no room would come of it."""
    with locks.held("removal", shared=True, wait=False) as allowed:
        return not allowed


def _note(kept: Retention, thinned_to: datetime | None, cut_to: datetime | None) -> None:
    now, state, space = timezone.now(), Housekeeping.get(), disk.tightest(kept)
    said = [_("%s of the disk is free.") % filesizeformat(space.free)]
    if thinned_to:
        thinned = _("Unflagged clips and photos up to %s were thinned to one an hour.")
        said.append(thinned % audit.wall_clock(thinned_to))
    if cut_to:
        removed = _(
            "To make room, clips, photos and readings up to %s were removed. Evidence stays."
        )
        said.append(removed % audit.wall_clock(cut_to))
    if space.short:
        said.append(_("Nothing more can be removed. Once the disk is full, data is turned away."))
    log.warning("%s", " ".join(said))
    news = not state.told_at or abs(now - state.told_at) > TELL_EVERY
    if news:  # before anything is written, which a full disk may refuse
        _tell(said)
    Housekeeping.note(short_at=now, cut_to=cut_to or state.cut_to)
    if news:
        Housekeeping.note(told_at=now)
    if news or thinned_to or cut_to:
        audit.record(Action.MADE_ROOM, state, detail=" ".join(said))


def _tell(lines: list[str]) -> None:
    """Those who hear of data problems. It is tried once: the system page goes on saying it."""
    from detection.notifications import services  # apprise is slow to import

    link = (address := Site.get().address) and f"{address}/setup/system/"
    fields = {"id": f"disk-{timezone.localdate()}", "event": "disk_short", "alarms": []}
    message = Message(_("Harken's disk is running short"), lines, link, "warning", fields)
    for each in Recipient.objects.filter(paused=False, data_problems=True, escalations_only=False):
        if failure := services.send(each.url, message):
            log.warning("%r was not told of the disk: %s", each.name, failure.why)
