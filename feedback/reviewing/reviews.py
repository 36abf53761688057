"""Confirming and overriding alarms, and approving overrides."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import alarms
from detection.models import Alarm
from feedback.labelling import labels
from feedback.models import Label, Review
from feedback.reviewing import answers
from ml_core.errors import Refusal
from plant import faults as fault_names
from plant import people
from plant.errors import Conflict
from plant.models import Action, Role, User

Decision = Review.Decision
State = Review.State
MAX_TEXT = 2000
ACTIONS = {
    Decision.CONFIRM: Action.CONFIRMED,
    Decision.OVERRIDE: Action.OVERRODE,
    Decision.UNSURE: Action.UNSURE,
}


@transaction.atomic
def submit(
    alarm: Alarm,
    *,
    by: User,
    decision: str,
    faults: Iterable[str] = (),
    cause: str = "",
    reason: str = "",
    seen_through: int | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
    photos: Iterable[int] | None = None,
    alerts: int | None = None,
) -> Review:
    """Answer an alarm. A confirmation is a label at once; an override waits for a supervisor.

    It covers the kind of signal that the alarm shows, and `photos`: by default, the one shown.
    """
    alarms.lock(alarm)
    if alarm.data_problem:
        raise Refusal(_("A data problem is no fault to confirm or override; acknowledge it."))
    if standing := alarm.reviews.filter(state__in=Review.STANDING).first():
        raise Conflict(_("%(name)s has already answered this alarm.") % {"name": standing.author})
    alarms.require_no_news(alarm, alerts)

    newest = alarm.evidence.aggregate(id=Max("id"))["id"]
    seen_through = min(seen_through or newest, newest)
    if seen_through < (alarm.shown_id or 0):
        raise Conflict(_("The alarm has changed since you opened it. Look again, then answer."))
    review = Review(
        alarm=alarm,
        author=by,
        decision=decision,
        cause=cause if decision == Decision.OVERRIDE else "",
        faults=fault_names.tidy(faults),
        reason=reason.strip(),
        seen_through=seen_through,
        start=start,
        end=end,
        kind=alarm.kind,
        photos=answers.ticked_photos(alarm, photos),
    )
    answers.complete(review)
    alarm.reviews.filter(state=State.SUSPENDED).update(state=State.WITHDRAWN)
    review.save()
    if decision == Decision.CONFIRM:
        _accept(review)

    alarm.overridden = decision == Decision.OVERRIDE
    alarms.mark_seen(alarm, by)
    said = [review.get_cause_display(), ", ".join(review.faults), review.reason]
    alarms.changed(alarm, ACTIONS[Decision(decision)], by=by, detail=": ".join(filter(None, said)))
    if suspend_if_contradicted(alarm, by):
        review.refresh_from_db()
    return review


@transaction.atomic
def name(alarm: Alarm, faults: list[str], *, by: User, seen_through: int) -> Review:
    """Confirm an unknown alarm as these faults, in place of an answer that gave it no name."""
    people.require(by, Role.SUPERVISOR)
    return _name(alarm, faults, by, seen_through)


def name_as_found(alarm: Alarm, by: User) -> None:
    """A fault's name is often learned only in the repair, after it was confirmed with none."""
    unnamed = alarm.reviews.filter(state=State.ACCEPTED, decision=Decision.CONFIRM, faults=[])
    review = unnamed.filter(seen_through__gte=alarm.shown_id or 0).first()
    if review and alarm.found and not alarm.faults:
        _name(alarm, alarm.found, by, review.seen_through)


def _name(alarm: Alarm, faults: list[str], by: User, seen_through: int) -> Review:
    alarms.lock(alarm)
    if alarm.faults:
        raise Conflict(_("The alarm has changed since you opened it. Look again, then answer."))
    unnamed = alarm.reviews.filter(state=State.ACCEPTED, faults=[])
    cover: dict[str, Any] = {"seen_through": seen_through}
    if earlier := unnamed.exclude(decision=Decision.OVERRIDE).first():
        _take_back(earlier, by, _("Superseded by a name."))
    if earlier and earlier.says_fault and earlier.kind == alarm.kind:  # of what its author chose
        cover |= {"start": earlier.start, "end": earlier.end, "photos": earlier.photos}
    return submit(alarm, by=by, decision=Decision.CONFIRM, faults=faults, **cover)


@transaction.atomic
def approve(review: Review, *, by: User, note: str = "") -> None:
    """Turn a pending override into a label."""
    _require_approver(review, by)
    _move(review, State.PENDING, State.ACCEPTED, by, note)
    _accept(review)
    alarms.changed(review.alarm, Action.APPROVED, by=by, detail=review.note)


@transaction.atomic
def send_back(review: Review, *, by: User, note: str) -> None:
    """Return a pending override, which hands its alarm back to its author for a new answer."""
    people.require(by, Role.SUPERVISOR)
    _move(review, State.PENDING, State.RETURNED, by, note)
    if not review.note:
        raise Refusal(_("Add a note, so that %(name)s knows why.") % {"name": review.author})
    review.alarm.assignee, review.alarm.overridden = review.author, False
    alarms.mark_unseen(review.alarm)
    alarms.changed(review.alarm, Action.RETURNED, by=by, detail=review.note)


@transaction.atomic
def withdraw(review: Review, *, by: User, note: str) -> None:
    """Take back an accepted answer and its label, which later training will not read."""
    people.require(by, Role.SUPERVISOR)
    if review.state == State.PENDING:
        raise Conflict(_("This override is still waiting; approve it or return it."))
    _take_back(review, by, note)
    if not review.note:
        raise Refusal(_("Say why the answer was wrong."))
    _reopen(review, by)


@transaction.atomic
def take_back(review: Review, *, by: User, note: str = "") -> None:
    """Withdraw your own answer: an override until it is decided, and any other for a while."""
    alarms.lock(review.alarm)
    review.refresh_from_db(fields=["state", "decided_by"])
    if by != review.author:
        raise PermissionDenied(_("Only its author can take an answer back."))
    if not review.revocable:
        raise Conflict(_("It is too late to take this answer back; ask a supervisor."))
    _take_back(review, by, note)
    _reopen(review, by)


def suspend_if_contradicted(alarm: Alarm, by: User) -> bool:
    """Keep a label from training until a supervisor has weighed it against the closing cause."""
    review = alarm.reviews.filter(state__in=Review.STANDING).first() if alarm.closed_at else None
    if not (review and review.contradicted):
        return False
    _take_back(review, by, "", to=State.SUSPENDED)
    alarm.confirmed = False
    alarms.changed(alarm, Action.SUSPENDED, by=by, detail=_("The cause that was found differs."))
    return True


@transaction.atomic
def reinstate(review: Review, *, by: User, note: str = "") -> None:
    """Let a suspended label stand, whatever its alarm was closed with."""
    _require_approver(review, by)
    suspended = list(
        review.labels.filter(withdrawn_at=review.decided_at).values_list("id", flat=True)
    )
    _move(review, State.SUSPENDED, State.ACCEPTED, by, note)
    review.labels.filter(id__in=suspended).update(withdrawn_at=None)
    review.alarm.confirmed = review.says_fault
    if not review.labels.exists():  # it was still waiting for approval
        _accept(review)
    alarms.changed(review.alarm, Action.REINSTATED, by=by, detail=review.note)


def _require_approver(review: Review, by: User) -> None:
    people.require(by, Role.SUPERVISOR)
    if by == review.author and review.decision == Decision.OVERRIDE:
        raise PermissionDenied(_("Someone else must approve your override."))


def _reopen(review: Review, by: User) -> None:
    review.alarm.confirmed = review.alarm.overridden = False
    if not review.alarm.closed_at:
        alarms.mark_unseen(review.alarm)
    alarms.changed(review.alarm, Action.WITHDREW, by=by, detail=review.note)


def _accept(review: Review) -> None:
    review.alarm.confirmed = review.says_fault
    labels.from_review(review)


def _take_back(review: Review, by: User, note: str, to: State = State.WITHDRAWN) -> None:
    undecided = review.state in Review.UNDECIDED
    _move(review, State(review.state) if undecided else State.ACCEPTED, to, by, note)
    Label.objects.accepted().filter(review=review).update(withdrawn_at=review.decided_at)


def _move(review: Review, expected: State, to: State, by: User, note: str) -> None:
    alarms.lock(review.alarm)
    won = Review.objects.filter(id=review.id, state=expected).update(
        state=to, decided_by=by, decided_at=timezone.now(), note=note.strip()
    )
    review.refresh_from_db(fields=["state", "decided_by", "decided_at", "note"])
    if not won:
        said = {"state": review.get_state_display(), "name": review.decided_by or review.author}
        raise Conflict(_("This answer is already %(state)s, by %(name)s.") % said)
