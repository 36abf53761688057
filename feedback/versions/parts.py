"""What training reads of labels that overlap: nothing disputed, and faults together as one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from feedback.labelling.overlaps import Claim, Overlap
from feedback.models import Excerpt, Label, Part
from ml_core import spans
from ml_core.examples import Span

Statement = Label.Statement
MOST_TELLING_FIRST = [Statement.FAULT, Statement.BACKGROUND, Statement.DISTURBANCE]


def leave_out(labels: Sequence[Label], disputes: Iterable[Overlap]) -> None:
    holes = defaultdict(list)
    for span, *sides in disputes:
        for claim in sides:
            holes[claim.excerpt_id].append(span)
    for label in labels:
        label.parts = [rest for p in label.parts for rest in _without(p, holes[p.excerpt.id])]


def bar(label: Label, times: Sequence[Span]) -> None:
    label.parts = [rest for p in label.parts for rest in _without(p, p.excerpt.holes(times))]


def combine(labels: Sequence[Label], coincidences: Iterable[Overlap]) -> set[int]:
    """Give shared data to one label, with the faults of both. Returns the ids of those that share.

    Read twice, it would fall in two episodes, and the one would seem to predict the other.
    """
    classes = {label.id: label.classes for label in labels}
    holes, further, sharing = defaultdict(list), defaultdict(list), set()
    for span, *sides in coincidences:
        keeper, other = sorted(sides, key=_precedence)
        sharing |= {keeper.label_id, other.label_id}
        holes[other.excerpt_id].append(span)
        for fault in classes[other.label_id] if other.statement == Statement.FAULT else ():
            further[keeper.excerpt_id].append((fault, span))
    for label in (label for label in labels if label.id in sharing):
        label.parts = [
            piece
            for part in label.parts
            for rest in _without(part, holes[part.excerpt.id])
            for piece in _with_faults(rest, further[part.excerpt.id])
        ]
    return sharing


def _precedence(claim: Claim) -> tuple[int, float, int]:
    """The shorter keeps it, so that several alarms within one long label stay several episodes."""
    telling = MOST_TELLING_FIRST.index(Statement(claim.statement))
    return telling, claim.end_s - claim.start_s, claim.label_id


def _without(part: Part, holes: Sequence[Span]) -> list[Part]:
    if not holes:
        return [part]
    return _pieces(part.excerpt, spans.without(part.extent, holes), part.classes)


def _with_faults(part: Part, faults: Sequence[tuple[str, Span]]) -> list[Part]:
    pieces = [part]
    for name in sorted({name for name, _span in faults} - {*part.classes}):
        present = spans.joined(span for fault, span in faults if fault == name)
        pieces = [cut for piece in pieces for cut in _split(piece, name, present)]
    return sorted(pieces, key=lambda piece: piece.extent)


def _split(part: Part, fault: str, present: Sequence[Span]) -> list[Part]:
    start_s, end_s = part.extent
    inside = [(max(a, start_s), min(b, end_s)) for a, b in present if a <= end_s and start_s <= b]
    together = tuple(sorted({*part.classes, fault}))
    return _without(part, inside) + _pieces(part.excerpt, inside, together)


def _pieces(excerpt: Excerpt, stretches: Iterable[Span], classes: tuple[str, ...]) -> list[Part]:
    whole = excerpt.extent  # which means something however short it is, as a photo does
    return [Part(excerpt, s, classes) for s in stretches if s == whole or excerpt.holds(s)]
