"""Finding where labels speak of the same data."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import Min, Q, QuerySet
from django.db.models.functions import Coalesce

from feedback.models import Excerpt, Label
from ml_core.examples import NORMAL, Span
from plant.models import Block


class Claim(NamedTuple):
    """An excerpt with what its label says, light enough to read thousands for a page."""

    start_s: float
    end_s: float
    excerpt_id: int
    label_id: int
    statement: str
    source: str
    made_at: datetime
    machine_id: int
    content: str | None  # a capture's hash; None for readings
    origin_id: int | None


class Overlap(NamedTuple):
    span: Span
    first: Claim
    second: Claim


def disputes(labels: QuerySet[Label]) -> Iterator[Overlap]:
    """Where one label says healthy, and a second does not. The healthy one is `first`."""
    for span, one, other in _sweep(labels, opposed=True):
        yield Overlap(span, *((one, other) if one.statement == NORMAL else (other, one)))


def coincidences(labels: QuerySet[Label]) -> Iterator[Overlap]:
    """Where two labels both say that something is amiss."""
    return _sweep(labels.exclude(statement=NORMAL), opposed=False)


def _sweep(labels: QuerySet[Label], opposed: bool) -> Iterator[Overlap]:
    """In time order, each claim meets only those still open, so the work grows with the result."""
    by_data, origins = defaultdict(list), set()
    for claim in _claims(labels, opposed):
        by_data[claim.machine_id, claim.content].append(claim)
        origins.add(claim.origin_id)
    imported = Block.objects.filter(origin__in=origins - {None}).order_by().values_list("origin")
    imported_at = dict(imported.annotate(Min("received_at")))

    for claims in by_data.values():
        # By whether they say healthy, then by origin: a folder's examples often share their times.
        begun: dict[bool, dict[int | None, list[Claim]]] = {False: {}, True: {}}
        for claim in sorted(claims, key=lambda claim: claim[:3]):
            healthy = claim.statement == NORMAL
            rivals = begun[healthy != opposed]
            for origin in (None, claim.origin_id) if claim.origin_id else list(rivals):
                if unended := [c for c in rivals.pop(origin, ()) if c.end_s >= claim.start_s]:
                    rivals[origin] = unended
                for rival in unended:
                    if (span := _shared(rival, claim)) and _same_data(rival, claim, imported_at):
                        yield Overlap(span, rival, claim)
            begun[healthy].setdefault(claim.origin_id, []).append(claim)


def _claims(labels: QuerySet[Label], opposed: bool) -> Iterator[Claim]:
    """Captures are most of the labels, so only those that can have a rival are read."""
    doubted = Excerpt.objects.filter(label__in=labels.exclude(statement=NORMAL))
    doubted = doubted.exclude(capture__sha256="")  # clips with no file are not one and the same
    if opposed:
        vouched = Excerpt.objects.filter(label__in=labels.filter(statement=NORMAL))
        doubted = doubted.filter(capture__sha256__in=vouched.values("capture__sha256"))
    excerpts = Excerpt.objects.filter(
        Q(capture=None) | Q(capture__sha256__in=doubted.values("capture__sha256")), label__in=labels
    )
    rows = excerpts.values_list(
        Coalesce("start_s", 0.0),
        Coalesce("end_s", "capture__duration_s"),
        *("id", "label", "label__statement", "label__source", "label__created_at"),
        *("label__machine", "capture__sha256", "origin"),
    )
    return map(Claim._make, rows)


def _shared(earlier: Claim, later: Claim) -> Span | None:
    """One window ends where the next begins, which is no overlap unless it is a row or a photo."""
    start_s, end_s = later.start_s, min(earlier.end_s, later.end_s)
    instant = any(claim.start_s == claim.end_s for claim in (earlier, later))
    shared = earlier.label_id != later.label_id and (start_s < end_s or instant)
    return (start_s, end_s) if shared else None


def _same_data(one: Claim, other: Claim, imported_at: dict[int, datetime]) -> bool:
    """As `Excerpt.source` reads them: a label on a machine covers what was imported before it."""
    if one.origin_id == other.origin_id:
        return True
    general = other if one.origin_id else one
    arrived_at = imported_at.get(one.origin_id or other.origin_id or 0, general.made_at)
    return general.source != Label.Source.LEARNING and arrived_at <= general.made_at
