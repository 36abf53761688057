"""Deleting what a feed sent, a block at a time. An imported table stays until it is undone."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from django.conf import settings

from feedback.retention import holds, pieces
from ml_core.examples import Span
from plant import files
from plant.models import Machine


def expire(machine: Machine, before: datetime) -> None:
    for piece in pieces.cut(oldest(machine, before)):
        remove(machine, [id for _end_s, id in piece])


def oldest(machine: Machine, before: datetime) -> Iterator[tuple[float, int]]:
    """The end and the id of each unheld block. One that meets a hold at all stays whole."""
    old = machine.blocks.filter(origin=None, end_s__lt=before.timestamp(), received_at__lt=before)
    if old.exists():
        held = holds.reading_spans(machine, holds.lead_s(machine))
        for piece in pieces.of(old, "end_s", "start_s"):
            yield from ((b, id) for id, b, a in piece if not _meets((a, b), held))


def remove(machine: Machine, ids: Collection[int]) -> int:
    """But for any that has come to be held meanwhile. Says how many went."""
    lead_s = holds.lead_s(machine)
    with pieces.turn(machine):
        held = holds.reading_spans(machine, lead_s)
        found = machine.blocks.filter(id__in=ids).values_list("id", "file", "start_s", "end_s")
        doomed = {id: file for id, file, a, b in found if not _meets((a, b), held)}
        machine.blocks.filter(id__in=doomed).delete()
    for file in filter(None, doomed.values()):
        files.remove(settings.READINGS_DIR / file)
    return len(doomed)


def _meets(span: Span, ordered: Sequence[Span]) -> bool:
    place = bisect_left(ordered, span[0], key=lambda each: each[1])
    return place < len(ordered) and ordered[place][0] <= span[1]
