"""From stored readings to their predictions, a beat at a time."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import alarms, beats, feeds, folds, watching
from detection.judging import Judge
from detection.models import LIVE, Feed, Prediction
from ml_core.examples import Span
from ml_core.results import Kind, Verdict
from plant import events, jobs, machines, readings
from plant.models import Arrival, Import, Job, Machine
from plant.stored import Stored

LEARN, FORGET = "chores.learn_readings", "score.forget"
MACHINES_AT_ONCE, FORGOTTEN_AT_ONCE = 16, 2000


class Turn(NamedTuple):
    """One machine's verdicts, reached and not yet stored."""

    judge: Judge
    owed: list[Arrival]
    runs: dict[Span, list[Prediction]]
    due_to_s: float

    @classmethod
    def taken(cls, judge: Judge, owed: list[Arrival], last_beat: int) -> Self:
        runs = {span: judge(span) for span in beats.due(owed, judge.pace, last_beat)}
        return cls(judge, owed, runs, judge.pace.span(0, last_beat)[1])


def score_fed(machine_ids: list[int]) -> None:
    """Several machines share their queries and one commit, so a worker that is behind speeds up."""
    if not (owed := _owed(machine_ids, imported=False)):
        return
    judges = Judge.of(list(owed))
    turns = [
        Turn.taken(judge, owed[judge.machine], _last_beat(judge, owed[judge.machine], feed))
        for judge, feed in zip(judges, feeds.of_each(list(owed), Kind.SENSORS), strict=True)
    ]
    with transaction.atomic():
        turns = _settle(turns, imported=False)
        # Again, under the locks: a silence may have been reported while they were judged.
        fresh = feeds.of_each([turn.judge.machine for turn in turns], Kind.SENSORS)
        for turn, feed in zip(turns, fresh, strict=True):
            _act(turn, feed)


def score_imported(machine_id: int) -> None:
    """It waits for the machine's first baseline, and raises nothing."""
    for machine, owed in _owed([machine_id], imported=True).items():
        if not (judge := Judge.of([machine])[0]).watched:
            return
        turn = Turn.taken(judge, owed, judge.pace.beat(max(arrival.end_s for arrival in owed)))
        with transaction.atomic():
            if _settle([turn], imported=True):
                for span, verdicts in turn.runs.items():
                    _store(judge, span, verdicts, history=True)


@transaction.atomic
def forget(import_id: int) -> None:
    """Delete the verdicts on an undone import, a few at a time, and judge again what it covered."""
    table = Import.objects.get(id=import_id)
    machine = machines.lock(table.machine_id or 0)
    for edge_s in table.span:  # a fold there may hold another import's verdicts too
        folds.reopen(machine, (edge_s, edge_s))
    given = machine.predictions.filter(kind=Kind.SENSORS, history=True, end_s__range=table.span)
    if ids := list(given.order_by().values_list("id", flat=True)[:FORGOTTEN_AT_ONCE]):
        Prediction.objects.filter(id__in=ids).delete()
        jobs.enqueue(FORGET, import_id, backlog=True)
        return
    others = machine.imports.filter(status=Import.Status.DONE)
    for other in others.filter(start_s__lte=table.end_s, end_s__gte=table.start_s):
        shared = max(other.start_s, table.start_s), min(other.end_s, table.end_s)
        readings.owe(machine, shared, imported=True)


def give_up(machine_id: int, why: str) -> None:
    """Readings that cannot be scored leave their machine unwatched, which people must hear of."""
    failed = Job.objects.filter(task=readings.SCORE, subject_id=machine_id, status="failed")
    failed.exclude(id__in=failed.order_by("-id")[:1]).delete()  # each request would add another
    problem = _("its readings could not be scored")
    alarms.report_data_problem(machines.lock(machine_id), Kind.SENSORS, problem, timezone.now())


def _owed(machine_ids: Sequence[int], *, imported: bool) -> dict[Machine, list[Arrival]]:
    owed: dict[Machine, list[Arrival]] = {}
    arrivals = Arrival.objects.filter(machine__in=machine_ids, imported=imported)
    for arrival in arrivals.select_related("machine"):
        owed.setdefault(arrival.machine, []).append(arrival)
    return owed


def _last_beat(judge: Judge, owed: Sequence[Arrival], feed: Feed) -> int:
    """The latest whose readings are all here."""
    judged_s = feed.judged_to.timestamp() if feed.judged_to else None
    heard_s = max(beats.heard_to(owed, judge.fed_to_s, judged_s), judged_s or 0)
    # A feed that is faster than the grid has not filled a step with its first reading.
    if (spacing_s := float(judge.pace.step_s)) > 1:
        spacing_s = min(Stored(judge.machine.id, fed_only=True).spacing_s(), spacing_s)
    return judge.pace.beat(heard_s + max(spacing_s, 1)) - 1


def _settle(turns: Sequence[Turn], *, imported: bool) -> list[Turn]:
    """Strike off what they cover, and queue what is still due. Gives those no other worker took."""
    locked = machines.lock_all(turn.judge.machine.id for turn in turns)
    arrivals = Arrival.objects.filter(machine__in=locked, imported=imported)
    still_owed = set(arrivals.order_by().values_list("id", flat=True))
    ours, covered, again = [], [], []
    for turn in turns:
        if not still_owed.issuperset(arrival.id for arrival in turn.owed):
            again.append(turn.judge.machine.id)
            continue
        ours.append(turn)
        next_s = max((round(end_s) for _start_s, end_s in turn.runs), default=0)
        covered += [arrival.id for arrival in turn.owed if arrival.end_s < next_s]
        left = [arrival for arrival in turn.owed if arrival.end_s >= next_s]
        if begun := [arrival.id for arrival in left if arrival.start_s < next_s]:
            Arrival.objects.filter(id__in=begun).update(start_s=next_s)
        if any(max(arrival.start_s, next_s) <= turn.due_to_s for arrival in left):
            again.append(turn.judge.machine.id)
    Arrival.objects.filter(id__in=covered).delete()
    readings.wake(*again, imported=imported)
    return ours


def _act(turn: Turn, feed: Feed) -> None:
    judge = turn.judge
    stored = [_store(judge, span, verdicts, history=False) for span, verdicts in turn.runs.items()]
    predictions = [prediction for run in stored for prediction in run]
    feeds.note_readings(feed, turn.owed, predictions, judge.pace.step_s, watched=judge.watched)
    for run in filter(None, stored):
        watching.watch(run, feed, max(arrival.received_at for arrival in turn.owed))
    if not judge.watched:
        watching.resume(feed)
        jobs.enqueue(LEARN, judge.machine.id, soon=False)


def _store(
    judge: Judge, span: Span, verdicts: Sequence[Prediction], *, history: bool
) -> list[Prediction]:
    """One verdict a beat. A repeated reading changes nothing, but a late one can show more."""
    earlier = judge.machine.predictions.filter(kind=Kind.SENSORS, end_s__range=span).order_by()
    if span[0] < (timezone.now() - LIVE).timestamp():  # nothing younger is folded
        folds.reopen(judge.machine, span)
    given = {judge.pace.beat(old.end_s): old for old in earlier}
    news, outdone = [], []
    for new in verdicts:
        new.history = history
        old = given.get(judge.pace.beat(new.end_s))
        if old is None:
            news.append(new)
        elif old.history == history and not old.alarm_id and _weight(new) > _weight(old):
            news.append(new)
            outdone.append(old.id)
    if outdone:
        Prediction.objects.filter(id__in=outdone).delete()
    if news:
        events.publish(events.Topic.READINGS, judge.machine.id)
    Prediction.store(news, with_ids=not history)  # history raises no alarm that would need them
    return news


def _weight(prediction: Prediction) -> tuple[bool, ...]:
    return prediction.flagged, prediction.verdict != Verdict.NO_DATA
