"""From a stored clip or photo to its predictions."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from detection import alarms, awaiting, deployments, feeds, watching
from detection.models import LIVE, Prediction
from ml_core import captures, results
from ml_core.results import Kind, Verdict
from plant import events, faults, jobs, machines
from plant.captures import SCORE
from plant.models import Capture

LEARN = "chores.learn"
AT_ONCE = 16
TURN_S = 0.2  # after which verdicts are stored, and imported files make way for live ones


class Judged(NamedTuple):
    capture: Capture
    live: deployments.Live | None  # None while its machine is learning
    windows: list[results.Prediction]  # none if it is to be learned from


def score(capture_ids: list[int]) -> None:
    """Those that one version judges by the same costs go through its network together."""
    began = time.monotonic()
    found = Capture.objects.filter(id__in=capture_ids, verdict="").select_related("machine")
    waiting = list(found.order_by("id"))
    judged: list[Judged] = []
    for each in _judged(list(waiting)):
        judged.append(each)
        waiting.remove(each.capture)
        if waiting and time.monotonic() - began > TURN_S:
            _record_all(judged)
            if all(capture.imported for capture in waiting):
                jobs.enqueue(SCORE, *(capture.id for capture in waiting), backlog=True)
                return
            began, judged = time.monotonic(), []
    if judged:
        _record_all(judged)


@transaction.atomic
def _record_all(judged: Sequence[Judged]) -> None:
    """In one commit, which leaves SQLite's one writer free for another worker meanwhile."""
    machines.lock_all(each.capture.machine_id for each in judged)
    ours = Capture.objects.filter(id__in=[each.capture.id for each in judged])
    unjudged = set(ours.filter(verdict="").values_list("id", flat=True))
    for capture, live, windows in judged:
        if capture.id not in unjudged:  # another worker has got there first
            continue
        if windows:
            record(capture, live, windows)
        else:
            _offer_for_learning(capture)


def _judged(waiting: Sequence[Capture]) -> Iterator[Judged]:
    for kind in {capture.kind for capture in waiting}:
        own = [capture for capture in waiting if capture.kind == kind]
        lives = deployments.live(deployments.on({capture.machine_id for capture in own}, kind))
        alike = defaultdict(list)
        for capture in own:
            if live := lives.get(capture.machine_id):
                alike[live.version, live.pricing].append(capture)
            else:
                yield Judged(capture, None, _survey(capture))
        for group in alike.values():
            live = lives[group[0].machine_id]
            judged = live.model.predict_each([(each.machine.key, each.path) for each in group])
            yield from map(Judged, group, repeat(live), judged)


def _survey(capture: Capture) -> list[results.Prediction]:
    """Count what a baseline could learn from it. If that is nothing, its verdicts say why."""
    if capture.usable_windows:  # an import has counted them
        return []
    windows = captures.survey(capture.path, capture.kind)
    capture.usable_windows = sum(not problem for _span, problem in windows)
    lost = [results.Prediction(*span, Verdict.NO_DATA, problem=why) for span, why in windows]
    return [] if capture.usable_windows else lost


def record(
    capture: Capture, live: deployments.Live | None, windows: Sequence[results.Prediction]
) -> None:
    """Store a capture's verdicts and act on them. The caller holds its machine's lock."""
    worst = max(windows, key=lambda window: window.severity)
    capture.status, capture.error = Capture.Status.SCORED, ""
    capture.verdict, capture.score = worst.verdict, worst.score
    capture.faults = faults.current(worst.faults)
    capture.usable_windows = sum(window.score is not None for window in windows)
    capture.save(update_fields=["status", "error", "verdict", "score", "faults", "usable_windows"])

    heard = capture.kind == Kind.SOUND and not capture.imported
    state = _operating_state(capture) if heard and len(windows) == 1 else ""
    predictions = [
        Prediction.of(
            window,
            machine=capture.machine,
            kind=capture.kind,
            capture=capture,
            version=live and live.version,
            pricing=live and live.pricing,
            history=capture.imported,
            start=capture.time_at(window.start),
            end=capture.time_at(window.end),
            state=state,
        )
        for window in windows
    ]
    Prediction.store(predictions)
    if not capture.imported and not _is_a_slip(capture):
        watching.watch(predictions, feeds.note_capture(capture, predictions), capture.received_at)
    events.publish(events.Topic.CAPTURE, capture.id)


def give_up(capture_id: int, why: str) -> None:
    """A capture that cannot be scored leaves its machine unwatched, which people must hear of."""
    capture = Capture.objects.get(id=capture_id)
    machine = machines.lock(capture.machine_id)
    if capture.verdict:
        return
    capture.status = Capture.Status.FAILED
    capture.error = why.replace(str(capture.path), capture.name)
    capture.save(update_fields=["status", "error"])
    events.publish(events.Topic.CAPTURE, capture.id)
    photo = capture.kind == Kind.PHOTO
    if photo:
        awaiting.look_again()
    if not capture.imported:
        problem = _("a photo could not be scored") if photo else _("a clip could not be scored")
        alarms.report_data_problem(machine, capture.kind, problem, capture.recorded_at)


def _offer_for_learning(capture: Capture) -> None:
    """It stays queued. A baseline that has gone live meanwhile has queued a new job for it."""
    capture.save(update_fields=["usable_windows"])
    if not capture.imported:
        watching.resume(feeds.note_capture(capture, []))
    jobs.enqueue(LEARN, capture.machine_id)


def _is_a_slip(capture: Capture) -> bool:
    """Whoever has a thumb over a tablet's lens sees so at once. No one else need hear of it."""
    by_hand = capture.kind == Kind.PHOTO and capture.source == Capture.Source.UPLOAD
    return by_hand and capture.verdict == Verdict.NO_DATA


def _operating_state(capture: Capture) -> str:
    """What the machine's sensors say that it was doing, if it has any: a stop is no odd sound."""
    end_s = capture.time_at(capture.duration_s).timestamp()
    sensed = capture.machine.predictions.filter(
        kind=Kind.SENSORS, end_s__range=(end_s - LIVE.total_seconds(), end_s)
    )
    return sensed.order_by("-end_s").values_list("state", flat=True).first() or ""
