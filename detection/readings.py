"""From stored readings to their predictions, a beat at a time."""

from collections.abc import Sequence
from datetime import UTC, datetime

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import alarms, deployments, feeds, watching
from detection.models import ModelVersion, Prediction
from ml_core import results
from ml_core.examples import Span
from ml_core.results import Kind, Verdict
from ml_core.sensors import limits
from ml_core.sensors.pace import Pace
from ml_core.tables.table import US, Table
from plant import channels, events, jobs, machines, readings
from plant.models import Job, Machine
from plant.stored import Stored

LEARN = "chores.learn_readings"
LEARNING_BEAT_S = 10
BEATS_AT_ONCE = 1000  # so that a long stretch keeps no other machine waiting

Judged = tuple[results.Prediction, limits.Limits]  # with the limits that its readings crossed


def score_fed(machine_id: int) -> None:
    _score(Machine.objects.get(id=machine_id), imported=False)


def score_imported(machine_id: int) -> None:
    _score(Machine.objects.get(id=machine_id), imported=True)


def give_up(machine_id: int, why: str) -> None:
    """Readings that cannot be scored leave their machine unwatched, which people must hear of."""
    failed = Job.objects.filter(task=readings.SCORE, subject_id=machine_id, status="failed")
    failed.exclude(id__in=failed.order_by("-id")[:1]).delete()  # each request would add another
    problem = _("its readings could not be scored")
    alarms.report_data_problem(machines.lock(machine_id), Kind.SENSORS, problem, timezone.now())


def _score(machine: Machine, *, imported: bool) -> None:
    """Judge the earliest stretch that is owed, and queue the rest."""
    version = deployments.live_version(machine, Kind.SENSORS)
    owed = list(machine.arrivals.filter(imported=imported).order_by("start_s"))
    if not owed or (imported and not version):
        return
    newest_s = max(arrival.end_s for arrival in owed)
    if version:
        pace = deployments.load(version.folder).pace(machine.name)
    else:
        pace = _pace_while_learning(machine)

    first = pace.beat(owed[0].start_s)
    last = pace.beat(owed[0].end_s)
    for arrival in owed:
        if pace.beat(arrival.start_s) <= last + 1:
            last = max(last, pace.beat(arrival.end_s))
    feed = feeds.of(machine, Kind.SENSORS)
    heard_s = max(newest_s, feed.latest_at.timestamp() if feed.latest_at else 0)
    complete = pace.beat(newest_s) if imported else pace.last_complete(heard_s)
    last = min(last, complete, first + BEATS_AT_ONCE)
    span = pace.span(first, last)
    judged = _judge(machine, version, pace, span) if last >= first else []

    with transaction.atomic():
        machines.lock(machine.id)
        task = readings.SCORE_IMPORTED if imported else readings.SCORE
        still_owed = machine.arrivals.filter(imported=imported, id__lte=max(a.id for a in owed))
        if still_owed.count() != len(owed):  # another worker has been here, or an undo
            jobs.enqueue(task, machine.id, backlog=imported)
            return
        next_s = (last + 1) * pace.beat_s
        still_owed.filter(end_s__lt=next_s).delete()
        still_owed.filter(start_s__lt=next_s).update(start_s=next_s)
        if still_owed.filter(start_s__lte=pace.span(first, complete)[1]).exists():
            jobs.enqueue(task, machine.id, backlog=imported)
        predictions = _record(machine, version, pace, span, judged, imported)
        if not imported:
            feed = feeds.note_readings(machine, owed, predictions, pace if version else None)
            if predictions:
                watching.watch(predictions, feed, max(arrival.received_at for arrival in owed))
            if not version:
                watching.resume(feed)
                jobs.enqueue(LEARN, machine.id, soon=False)
        if predictions:
            events.publish(events.Topic.READINGS, machine.id)


def _pace_while_learning(machine: Machine) -> Pace:
    step_s = max(round(Stored(machine.id).spacing_s()), 1)
    return Pace(step_s, max(step_s, LEARNING_BEAT_S // step_s * step_s), memory_s=0)


def _judge(machine: Machine, version: ModelVersion | None, pace: Pace, span: Span) -> list[Judged]:
    """The model's verdicts, overruled where a fixed limit was crossed."""
    fixed = channels.limits(machine.id)
    if not version and not fixed:
        return []
    table = Stored(machine.id).table((span[0] - pace.memory_s, span[1]))
    if version:
        windows = list(deployments.load(version.folder).predict(machine.name, table, span))
    else:
        windows = _unjudged(table.within(span), pace)
    if not fixed:
        return [(window, {}) for window in windows]
    judged: list[Judged] = []
    for window in windows:
        beat = pace.beat(window.end)
        crossed = limits.crossed(table.within(pace.span(beat, beat)), fixed)
        judged.append((limits.enforce(window) if crossed else window, crossed))
    return judged


def _unjudged(table: Table, pace: Pace) -> list[results.Prediction]:
    """A machine with no baseline is held to its limits alone."""
    beats = sorted(set((table.times_us // (pace.beat_s * US)).tolist()))
    spans = (table.within(pace.span(beat, beat)).span for beat in beats)
    return [results.Prediction(*span, Verdict.NORMAL) for span in spans]


def _record(
    machine: Machine,
    version: ModelVersion | None,
    pace: Pace,
    span: Span,
    judged: Sequence[Judged],
    imported: bool,
) -> list[Prediction]:
    """Store the verdicts of beats that have none, so that a repeated reading changes nothing."""
    if not judged:
        return []
    earlier = machine.predictions.filter(kind=Kind.SENSORS, end_s__range=span)
    taken = {pace.beat(end_s) for end_s in earlier.values_list("end_s", flat=True)}
    return Prediction.objects.bulk_create(
        Prediction.of(
            window,
            machine=machine,
            kind=Kind.SENSORS,
            version=version,
            history=imported,
            start=datetime.fromtimestamp(window.start, UTC),
            end=datetime.fromtimestamp(window.end, UTC),
            limits=crossed or None,
        )
        for window, crossed in judged
        if pace.beat(window.end) not in taken
    )
