"""The state machine of an alarm: every change that it can go through.

    raised ──► active ──► back to normal ──► closed      (it can be closed while active, too)

Apart from that, it is seen or unseen, and while active it can be on the shelf. An alert makes it
unseen and takes it off the shelf. Callers hold the machine's lock, or take it here.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import costs, episodes
from detection.models import Alarm, Prediction
from ml_core.errors import Refusal
from ml_core.results import Verdict
from plant import audit, events, jobs, machines
from plant.errors import Conflict
from plant.models import Action, Machine, Maintenance, User

EXPLAIN, NOTIFY = "explain.prediction", "chores.notify"
USUAL_SHELF, LONGEST_SHELF = timedelta(hours=2), timedelta(hours=12)


# What the data does


def raise_fault(evidence: Sequence[Prediction], trigger: Prediction) -> Alarm:
    alarm = Alarm(
        machine=trigger.machine,
        trigger=trigger,
        # A window of readings reaches back to before what it found.
        started_at=evidence[0].start if trigger.capture_id else evidence[0].end,
        disturbed=True,
    )
    _describe(alarm, evidence, trigger)
    _alert(alarm)
    return alarm


def report_data_problem(machine: Machine, kind: str, problem: str, since: datetime) -> Alarm | None:
    """Raise it, or alert again if another is open. In maintenance, sensors are unplugged."""
    alarm, now = machine.alarms.active_data_problem(kind), timezone.now()
    if machine.retired_at or machine.maintenance.during(now, now).exists():
        return alarm
    if alarm is None:
        alarm = Alarm(
            machine=machine,
            kind=kind,
            data_problem=True,
            verdict=Verdict.NO_DATA,
            problem=problem,
            started_at=since,
        )
        _alert(alarm, problem)
    elif alarm.problem != problem:
        alarm.problem = problem
        _alert(alarm, problem)
    return alarm


def report_stop(alarm: Alarm) -> None:
    _alert(alarm, _("The machine stopped while in alarm."))


def alert_again(alarm: Alarm, evidence: Sequence[Prediction], trigger: Prediction) -> None:
    new_faults = sorted(episodes.steady_faults(evidence) - set(alarm.alerted_faults))
    why = ", ".join(new_faults) or _("It has clearly worsened.")
    if alarm.kind != trigger.kind:
        why = _("It now shows in another kind of signal.")
    if episodes.crosses_a_new_limit(alarm, evidence):
        why = _("A fixed limit was crossed.")
    if alarm.rearmed:
        why, alarm.rearmed = _("It is still abnormal after the maintenance."), False
    _describe(alarm, evidence, trigger)
    _alert(alarm, why)


def reprioritise(alarm: Alarm, evidence: Sequence[Prediction]) -> None:
    if _weigh(alarm, evidence):
        alarm.save(update_fields=["chances", "expected_cost", "priority"])
        events.publish(events.Topic.ALARM, alarm.id)
        jobs.enqueue(NOTIFY, alarm.id)  # it may now be high enough for someone else


def return_to_normal(alarm: Alarm, at: datetime) -> None:
    alarm.ended_at, alarm.shelved_until = at, None
    changed(alarm, Action.RETURNED_TO_NORMAL)


# What time does


def expire_shelves() -> None:
    due = Alarm.objects.shelved().filter(shelved_until__lte=timezone.now())
    due = due.exclude(machine__maintenance__state=Maintenance.State.UNDER_WAY)
    for alarm in due:
        with transaction.atomic():
            lock(alarm)
            if due.filter(id=alarm.id).exists():
                mark_unseen(alarm)
                changed(alarm, Action.UNSHELVED)


def rearm(alarm: Alarm) -> None:
    """After maintenance. A fault may have been mended, so it waits for evidence that it was not."""
    if alarm.data_problem:
        _alert(alarm, alarm.problem)
    else:
        alarm.shelved_until, alarm.rearmed = None, True
        changed(alarm, Action.UNSHELVED)


# What people do


@transaction.atomic
def acknowledge(alarm: Alarm, *, by: User, alerts: int | None = None) -> None:
    """`alerts` is how many there had been on the page that they saw."""
    lock(alarm)
    require_no_news(alarm, alerts)
    if alarm.seen_at is None:
        mark_seen(alarm, by)
        changed(alarm, Action.ACKNOWLEDGED, by=by)


@transaction.atomic
def assign(alarm: Alarm, *, by: User, to: User | None, alerts: int | None = None) -> None:
    lock(alarm)
    _require_unclosed(alarm)
    require_no_news(alarm, alerts)
    if to != alarm.assignee:
        alarm.assignee = to
        if to == by:
            mark_seen(alarm, by)
        changed(alarm, Action.ASSIGNED, by=by, detail=str(to or _("no one")))


@transaction.atomic
def shelve(
    alarm: Alarm, *, by: User, reason: str, hours: float | None = None, alerts: int | None = None
) -> None:
    """Take it out of the queue for a while. It comes back sooner if it worsens."""
    lock(alarm)
    require_no_news(alarm, alerts)
    if alarm.ended_at:
        raise Conflict(_("This alarm has ended, so there is nothing to shelve."))
    if not reason.strip():
        raise Refusal(_("Give a reason for shelving it."))
    most = LONGEST_SHELF / timedelta(hours=1)
    if hours is not None and not 0 < hours <= most:
        raise Refusal(_("An alarm can be shelved for up to %(hours)d hours.") % {"hours": most})
    length = timedelta(hours=hours) if hours else USUAL_SHELF
    mark_seen(alarm, by)
    hold(alarm, by=by, reason=reason.strip(), until=timezone.now() + length)


def hold(alarm: Alarm, *, by: User, reason: str, until: datetime) -> None:
    alarm.shelved_until, alarm.shelved_by, alarm.shelved_why = until, by, reason
    said = {"time": audit.wall_clock(until), "reason": reason}
    changed(alarm, Action.SHELVED, by=by, detail=_("Until %(time)s: %(reason)s") % said)


@transaction.atomic
def unshelve(alarm: Alarm, *, by: User) -> None:
    lock(alarm)
    if alarm.shelved:
        alarm.shelved_until = None
        changed(alarm, Action.UNSHELVED, by=by)


@transaction.atomic
def close(
    alarm: Alarm,
    *,
    by: User,
    note: str,
    cause: str = Alarm.Cause.UNKNOWN,
    found: Sequence[str] = (),
    alerts: int | None = None,
) -> None:
    """End the episode by hand. If the machine is still wrong, a new one will open."""
    lock(alarm)
    _require_unclosed(alarm)
    require_no_news(alarm, alerts)
    if not note.strip():
        raise Refusal(_("Say what was found and what was done."))
    mark_seen(alarm, by)
    alarm.closed_at, alarm.closed_by, alarm.shelved_until = timezone.now(), by, None
    alarm.ended_at = alarm.ended_at or alarm.closed_at
    alarm.cause, alarm.found, alarm.action = cause, list(found), note.strip()
    changed(alarm, Action.CLOSED, by=by, detail=f"{alarm.finding}: {alarm.action}")


# The steps of those changes, and of a review's


def lock(alarm: Alarm) -> None:
    machines.lock(alarm.machine_id)
    alarm.refresh_from_db()


def mark_seen(alarm: Alarm, by: User) -> None:
    if alarm.seen_at is None:
        alarm.seen_at, alarm.seen_by = timezone.now(), by
        alarm.first_seen_at = alarm.first_seen_at or alarm.seen_at


def mark_unseen(alarm: Alarm) -> None:
    if alarm.seen_at:  # else it has waited since before, and a worsening must not put off help
        alarm.alerted_at = timezone.now()
    alarm.seen_at = alarm.seen_by = alarm.shelved_until = None


def changed(alarm: Alarm, action: Action, *, by: User | None = None, detail: str = "") -> None:
    """Save the alarm, audit why, and tell the open pages."""
    alarm.save()
    audit.record(action, alarm, by=by, detail=detail)
    events.publish(events.Topic.ALARM, alarm.id)


def _alert(alarm: Alarm, why: str = "") -> None:
    if again := alarm.id is not None:
        alarm.alerts, alarm.alerted_why = alarm.alerts + 1, why[:200]
        mark_unseen(alarm)
    changed(alarm, Action.WORSENED if again else Action.RAISED, detail=why)
    jobs.enqueue(NOTIFY, alarm.id)


def _require_unclosed(alarm: Alarm) -> None:
    if alarm.closed_at:
        raise Conflict(_("This alarm is already closed."))


def require_no_news(alarm: Alarm, alerts: int | None) -> None:
    if alerts is not None and alerts < alarm.alerts:
        raise Conflict(_("The alarm has worsened since you opened it. Look again first."))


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
