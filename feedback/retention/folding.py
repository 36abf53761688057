"""Choosing the normal verdicts that are old enough, and plain enough, to be stored compactly."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import groupby

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from detection import folds, watching
from detection.models import LIVE, Prediction
from feedback.replaying import replays
from feedback.retention import holds, pieces
from ml_core.results import Kind, Verdict
from plant import jobs
from plant.models import Capture, Machine, Retention

FOLD = "train.fold"
AT_ONCE, WORTH_A_JOB = 1200, 20
# A feed's latest stay apart, however old: the next verdict is weighed with them, or costs are.
LATEST = {Kind.SENSORS: watching.MOST_PASSED_OVER, Kind.SOUND: replays.MOST[Kind.SOUND]}
CLIPS_AFTER = timedelta(days=7)  # their files have gone
ALIKE = ("history", "version_id", "pricing_id", "threshold", "state", "clear", "disturbance")


def find_work() -> None:
    for kind, latest in LATEST.items():
        due = _due(kind).filter(machine=OuterRef("id")).order_by().values("id")
        many = Machine.objects.alias(spare=Subquery(due[latest + WORTH_A_JOB :][:1]))
        ids = many.filter(spare__isnull=False).values_list("id", flat=True)
        jobs.enqueue(FOLD, *ids, backlog=True)


def fold(machine_id: int) -> None:
    machine = Machine.objects.get(id=machine_id)
    for kind in LATEST:
        if not (due := _due(kind).filter(machine=machine)).exists():
            continue
        fed = machine.predictions.filter(kind=kind, history=False)
        if latest := list(fed.values_list("end", flat=True)[: LATEST[kind]]):
            due = due.filter(Q(history=True) | Q(end__lt=folds.period_of(latest[-1])))
        with pieces.turn(machine):
            rows = list(due.reverse()[:AT_ONCE])
            if rows:
                _fold(machine, rows)
            if len(rows) == AT_ONCE:
                jobs.enqueue(FOLD, machine_id, backlog=True)


def _due(kind: Kind) -> QuerySet[Prediction]:
    age = LIVE if kind == Kind.SENSORS else CLIPS_AFTER + timedelta(Retention.get().clips_days)
    before = folds.period_of(timezone.now() - age)
    return Prediction.objects.filter(folded=None, kind=kind, end__lt=before)


def _fold(machine: Machine, rows: Sequence[Prediction]) -> None:
    """Of one kind, oldest first."""
    these = Prediction.objects.filter(id__in=[row.id for row in rows])
    gone: list[Prediction] = []
    earlier = machine.predictions.filter(kind=rows[0].kind, end__lt=rows[0].end).first()
    for *others, holder in _runs(rows, _plain(these, rows), earlier):
        if others:
            packed = folds.Fold.of(others).packed()
            Prediction.objects.filter(id=holder.id).update(folded=len(others), packed=packed)
            gone += others
    Prediction.objects.filter(id__in=[row.id for row in gone]).delete()
    Capture.objects.filter(id__in=[row.capture_id for row in gone if row.capture_id]).delete()
    these.filter(folded=None).update(folded=0)


def _plain(these: QuerySet[Prediction], rows: Sequence[Prediction]) -> set[int]:
    """The ids of those that say no more than "normal", and that nothing refers to."""
    plain = these.filter(verdict=Verdict.NORMAL, problem="", score__isnull=False)
    plain = plain.exclude(holds.on_verdicts()).order_by()
    if rows[0].kind == Kind.SOUND:
        return set(plain.filter(capture__in=_spent(rows)).values_list("id", flat=True))
    return set(plain.values_list("id", flat=True))


def _spent(rows: Sequence[Prediction]) -> QuerySet[Capture]:
    """A feed's clips of one window whose file has gone, and which no sender will repeat."""
    later_windows = Prediction.objects.filter(capture=OuterRef("id"), start_s__gt=0)
    ids = [row.capture_id for row in rows if row.capture_id]
    return (
        Capture.objects.filter(id__in=ids, source=Capture.Source.FEED)
        .filter(Q(cleared=True) | Q(sha256=""), received_at__lt=timezone.now() - CLIPS_AFTER)
        .exclude(Exists(later_windows) | holds.on_captures())
    )


def _runs(
    rows: Sequence[Prediction], plain: set[int], earlier: Prediction | None
) -> Iterator[list[Prediction]]:
    """Of alike rows within a period. The first after a change stays, to show when that came."""

    def key(row: Prediction) -> tuple[datetime, bool, tuple[object, ...]]:
        return folds.period_of(row.end), row.id in plain, _likeness(row)

    for (_period, is_plain, likeness), group in groupby(rows, key):
        run = list(group)
        if is_plain and (folded := run[not earlier or _likeness(earlier) != likeness :]):
            yield folded
        earlier = run[-1]


def _likeness(row: Prediction) -> tuple[object, ...]:
    return row.verdict, *(getattr(row, field) for field in ALIKE)
