"""From stored readings to their predictions, a beat at a time."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import alarms, beats, feeds, watching
from detection.judging import Judge
from detection.models import Prediction
from ml_core.examples import Span
from ml_core.results import Kind, Verdict
from plant import events, jobs, machines, readings
from plant.models import Arrival, Import, Job
from plant.stored import Stored

LEARN, FORGET = "chores.learn_readings", "score.forget"
FORGOTTEN_AT_ONCE = 2000


def score_fed(machine_id: int) -> None:
    if not (owed := _owed(machine_id, imported=False)):
        return
    judge = Judge.of(owed[0].machine)
    feed = feeds.of(judge.machine, Kind.SENSORS)
    judged_s = feed.judged_to.timestamp() if feed.judged_to else None
    latest = judge.machine.channels.values_list("fed_to_s", flat=True)
    heard_s = max(beats.heard_to(owed, latest, judged_s), judged_s or 0)
    # A feed that is faster than the grid has not filled a step with its first reading.
    spacing_s = min(Stored(machine_id, fed_only=True).spacing_s(), judge.pace.step_s)
    last_beat = judge.pace.beat(heard_s + max(spacing_s, 1)) - 1
    runs = {span: judge(span) for span in beats.due(owed, judge.pace, last_beat)}

    with transaction.atomic():
        if not _settle(owed, list(runs), judge.pace.span(0, last_beat)[1]):
            return
        stored = [_store(judge, span, verdicts, history=False) for span, verdicts in runs.items()]
        predictions = [prediction for run in stored for prediction in run]
        step_s, watched = judge.pace.step_s, bool(judge.live)
        feed = feeds.note_readings(judge.machine, owed, predictions, step_s, watched=watched)
        for run in filter(None, stored):
            watching.watch(run, feed, max(arrival.received_at for arrival in owed))
        if not watched:
            watching.resume(feed)
            jobs.enqueue(LEARN, machine_id, soon=False)


def score_imported(machine_id: int) -> None:
    """It waits for the machine's first baseline, and raises nothing."""
    if not (owed := _owed(machine_id, imported=True)):
        return
    if not (judge := Judge.of(owed[0].machine)).live:
        return
    newest_s = max(arrival.end_s for arrival in owed)
    runs = {span: judge(span) for span in beats.due(owed, judge.pace, judge.pace.beat(newest_s))}
    with transaction.atomic():
        if _settle(owed, list(runs), newest_s):
            for span, verdicts in runs.items():
                _store(judge, span, verdicts, history=True)


@transaction.atomic
def forget(import_id: int) -> None:
    """Delete the verdicts on an undone import, a few at a time, and judge again what it covered."""
    table = Import.objects.get(id=import_id)
    machine = machines.lock(table.machine_id or 0)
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


@transaction.atomic
def _owed(machine_id: int, *, imported: bool) -> list[Arrival]:
    """Under the lock: a request that found this job already queued may not have committed yet."""
    return list(machines.lock(machine_id).arrivals.filter(imported=imported))


def _settle(owed: Sequence[Arrival], runs: Sequence[Span], due_to_s: float) -> bool:
    """Strike off what the runs cover, and queue what is still due; unless another worker has."""
    machine, imported = machines.lock(owed[0].machine_id), owed[0].imported
    still_owed = machine.arrivals.filter(imported=imported, id__lte=owed[-1].id)
    if (ours := still_owed.count() == len(owed)) and runs:
        next_s = round(runs[-1][1])
        still_owed.filter(end_s__lt=next_s).delete()
        still_owed.filter(start_s__lt=next_s).update(start_s=next_s)
    if not ours or still_owed.filter(start_s__lte=due_to_s).exists():
        readings.wake(machine.id, imported=imported)
    return ours


def _store(
    judge: Judge, span: Span, verdicts: Sequence[Prediction], *, history: bool
) -> list[Prediction]:
    """One verdict a beat. A repeated reading changes nothing, but a late one can show more."""
    earlier = judge.machine.predictions.filter(kind=Kind.SENSORS, end_s__range=span).order_by()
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
    return Prediction.store(news)


def _weight(prediction: Prediction) -> tuple[bool, ...]:
    return prediction.flagged, prediction.verdict != Verdict.NO_DATA
