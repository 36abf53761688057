"""Every change of an alarm's state. Callers hold the machine's lock, or take it here."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import costs, episodes
from detection.models import Alarm, Prediction
from ml_core.errors import Refusal
from ml_core.results import Verdict
from plant import audit, events, jobs, machines
from plant.errors import Conflict
from plant.models import Action, Machine, User

EXPLAIN = "explain.prediction"


def raise_fault(evidence: Sequence[Prediction], trigger: Prediction) -> Alarm:
    alarm = Alarm(
        machine=trigger.machine,
        trigger=trigger,
        # A window of readings reaches back to before what it found.
        started_at=evidence[0].start if trigger.capture_id else evidence[0].end,
        disturbed=True,
    )
    _describe(alarm, evidence, trigger)
    changed(alarm, Action.RAISED)
    return alarm


def report_data_problem(machine: Machine, kind: str, problem: str, since: datetime) -> Alarm:
    """Raise it. Where another is open on the same data, say so there and alert again."""
    alarm = machine.alarms.active_data_problem(kind)
    if alarm is None:
        alarm = Alarm(
            machine=machine,
            kind=kind,
            data_problem=True,
            verdict=Verdict.NO_DATA,
            problem=problem,
            started_at=since,
        )
        changed(alarm, Action.RAISED, detail=problem)
    elif alarm.problem != problem:
        alarm.problem = problem
        mark_unseen(alarm)
        changed(alarm, Action.WORSENED, detail=problem)
    return alarm


def report_stop(alarm: Alarm) -> None:
    mark_unseen(alarm)
    changed(alarm, Action.WORSENED, detail=_("The machine stopped while in alarm."))


def alert_again(alarm: Alarm, evidence: Sequence[Prediction], trigger: Prediction) -> None:
    new_faults = sorted(episodes.steady_faults(evidence) - set(alarm.alerted_faults))
    why = ", ".join(new_faults) or _("It has clearly worsened.")
    if episodes.crosses_a_new_limit(alarm, evidence):
        why = _("A fixed limit was crossed.")
    _describe(alarm, evidence, trigger)
    mark_unseen(alarm)
    changed(alarm, Action.WORSENED, detail=why)


def reprioritise(alarm: Alarm, evidence: Sequence[Prediction]) -> None:
    if _weigh(alarm, evidence):
        alarm.save(update_fields=["chances", "expected_cost", "priority"])
        events.publish(events.Topic.ALARM, alarm.id)


def return_to_normal(alarm: Alarm, at: datetime) -> None:
    alarm.ended_at = at
    changed(alarm, Action.RETURNED_TO_NORMAL)


@transaction.atomic
def acknowledge(alarm: Alarm, *, by: User) -> None:
    lock(alarm)
    if alarm.seen_at is None:
        mark_seen(alarm, by)
        changed(alarm, Action.ACKNOWLEDGED, by=by)


@transaction.atomic
def close(alarm: Alarm, *, by: User, note: str) -> None:
    """End the episode by hand. If the machine is still wrong, a new one will open."""
    lock(alarm)
    if alarm.closed_at:
        raise Conflict(_("This alarm is already closed."))
    if not note.strip():
        raise Refusal(_("Say what was found and what was done."))
    mark_seen(alarm, by)
    alarm.closed_at = timezone.now()
    alarm.ended_at = alarm.ended_at or alarm.closed_at
    changed(alarm, Action.CLOSED, by=by, detail=note.strip())


def lock(alarm: Alarm) -> None:
    machines.lock(alarm.machine_id)
    alarm.refresh_from_db()


def mark_seen(alarm: Alarm, by: User) -> None:
    if alarm.seen_at is None:
        alarm.seen_at, alarm.seen_by = timezone.now(), by


def mark_unseen(alarm: Alarm) -> None:
    alarm.seen_at = alarm.seen_by = None


def changed(alarm: Alarm, action: Action, *, by: User | None = None, detail: str = "") -> None:
    """Save the alarm, audit why, and tell the open pages."""
    alarm.save()
    audit.record(action, alarm, by=by, detail=detail)
    events.publish(events.Topic.ALARM, alarm.id)


def _describe(alarm: Alarm, evidence: Sequence[Prediction], trigger: Prediction) -> None:
    """Bring an alarm up to what people are about to be alerted to, and have that explained."""
    alarm.shown, alarm.kind = trigger, trigger.kind
    alarm.faults = sorted(episodes.steady_faults(evidence))
    alarm.verdict = Verdict.FAULT if alarm.faults else Verdict.UNKNOWN
    alarm.disturbed &= episodes.is_disturbance(evidence)
    _weigh(alarm, evidence)
    alarm.alerted_faults = sorted({*alarm.alerted_faults, *alarm.faults})
    alarm.alerted_limits = sorted({*alarm.alerted_limits, *episodes.steady_limits(evidence)})
    if not alarm.disturbed:  # a loud disturbance must not set the bar for a fault
        alarm.alerted_score = max(episodes.steady_score(evidence), alarm.alerted_score)
    jobs.enqueue(EXPLAIN, trigger.id)


def _weigh(alarm: Alarm, evidence: Sequence[Prediction]) -> bool:
    """Take in what has become more likely, and say whether anything has."""
    found = {name: round(chance, 2) for name, chance in episodes.chances(evidence).items()}
    if likelier := {n: chance for n, chance in found.items() if chance > alarm.chances.get(n, -1)}:
        alarm.chances |= likelier
        costs.rank(alarm)
    return bool(likelier)
