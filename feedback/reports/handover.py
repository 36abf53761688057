"""What one shift tells the next: how things stand now, and what happened in the period."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models import Alarm, Comment, Deployment, Feed
from feedback.models import Review
from feedback.reports.scope import Scope
from ml_core.results import Verdict
from plant.models import Machine, Maintenance, Repair, User


@dataclass(frozen=True)
class Line:
    machine: Machine
    what: str
    detail: str = ""
    who: User | None = None
    at: datetime | None = None
    until: datetime | None = None
    alarm: Alarm | None = None
    state: str = ""


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    nothing: str  # what to say when it is empty
    rows: QuerySet[Any]
    line: Callable[[Any], Line]

    def lines(self, most: int | None = None) -> Iterator[Line]:
        return map(self.line, self.rows[:most].iterator())


def standing(scope: Scope) -> list[Section]:
    """As of now, whatever the period: it is what the next shift takes on."""
    alarms = Alarm.objects.filter(scope.covers()).select_related("machine")
    listed = alarms.queued().select_related("assignee", "seen_by")
    listed = listed.order_by("-priority", F("seen_at").asc(nulls_first=True), "id")
    windows = Maintenance.objects.unfinished().filter(scope.covers(), end__gt=timezone.now())
    overrides = Review.objects.filter(scope.covers("alarm__machine"), state=Review.State.PENDING)
    return [
        Section(
            "open",
            _("Open alarms"),
            _("No alarm is open."),
            listed.filter(data_problem=False).annotate(summary=F("shown__explanation__summary")),
            _open,
        ),
        Section(
            "shelved",
            _("Shelved alarms"),
            _("No alarm is shelved."),
            alarms.shelved().select_related("shelved_by").order_by("shelved_until"),
            _shelved,
        ),
        Section(
            "maintenance",
            _("Maintenance"),
            _("No maintenance is under way or planned."),
            windows.select_related("machine", "by"),
            _window,
        ),
        Section(
            "overrides",
            _("Waiting overrides"),
            _("No override waits for a supervisor."),
            overrides.select_related("alarm__machine", "author").order_by("id"),
            _override,
        ),
        Section(
            "data",
            _("Data problems"),
            _("No data problem is open."),
            listed.filter(data_problem=True),
            _open,
        ),
        Section(
            "unwatched",
            _("Not watched"),
            _("No machine is learning or without data."),
            _unwatched_machines(scope),
            _unwatched,
        ),
    ]


def happened(scope: Scope) -> list[Section]:
    """Newest first."""
    during = scope.period.holds
    alarms = Alarm.objects.filter(scope.covers()).select_related("machine")
    repairs = Repair.objects.filter(scope.covers(), during("at"))
    comments = Comment.objects.filter(scope.covers("alarm__machine"), during("at"))
    return [
        Section(
            "raised",
            _("Alarms raised"),
            _("No alarm was raised."),
            alarms.filter(during("raised_at")).order_by("-raised_at"),
            _raised,
        ),
        Section(
            "closed",
            _("Alarms closed"),
            _("No alarm was closed."),
            alarms.filter(during("closed_at")).select_related("closed_by").order_by("-closed_at"),
            _closed,
        ),
        Section(
            "repairs",
            _("Repairs"),
            _("No repair was logged."),
            repairs.select_related("machine", "by"),
            lambda repair: Line(repair.machine, repair.note, who=repair.by, at=repair.at),
        ),
        Section(
            "comments",
            _("Comments"),
            _("No comment was made."),
            comments.select_related("alarm__machine", "author").order_by("-at"),
            _comment,
        ),
    ]


def _unwatched_machines(scope: Scope) -> QuerySet[Any]:
    """Those that are learning, or of which a feed has stopped or cannot be judged."""
    silent = Q(overdue_at__lt=timezone.now()) | Q(latest_verdict=Verdict.NO_DATA)
    machines = Machine.objects.in_service().filter(Q(area=scope.area) if scope.area else Q())
    return machines.annotate(
        live=Exists(Deployment.objects.filter(machine=OuterRef("id"))),
        deaf=Exists(Feed.objects.filter(silent, machine=OuterRef("id"))),
    ).filter(Q(live=False) | Q(deaf=True))


def _about(alarm: Alarm, what: str = "", **rest: Any) -> Line:
    return Line(alarm.machine, what or alarm.name, alarm=alarm, **rest)


def _open(alarm: Alarm) -> Line:
    states = {
        _("Not acknowledged"): not alarm.seen_at,
        _("Confirmed"): alarm.confirmed,
        _("Back to normal"): alarm.ended_at,
    }
    return _about(
        alarm,
        detail=getattr(alarm, "summary", None) or "",
        who=alarm.assignee or alarm.seen_by,
        at=alarm.raised_at,
        state=", ".join(state for state, holds in states.items() if holds),
    )


def _shelved(alarm: Alarm) -> Line:
    return _about(alarm, detail=alarm.shelved_why, who=alarm.shelved_by, until=alarm.shelved_until)


def _window(window: Maintenance) -> Line:
    state = _("Planned") if window.start > timezone.now() else _("Under way")
    return Line(window.machine, window.reason, "", window.by, window.start, window.end, state=state)


def _override(review: Review) -> Line:
    said = " + ".join(review.faults) or review.get_cause_display()
    return _about(review.alarm, said, detail=review.reason, who=review.author, at=review.created_at)


def _unwatched(machine: Any) -> Line:
    return Line(machine, _("A feed gives no usable data") if machine.live else _("Still learning"))


def _raised(alarm: Alarm) -> Line:
    return _about(alarm, at=alarm.raised_at, state=str(alarm.state.label))


def _closed(alarm: Alarm) -> Line:
    return _about(
        alarm, alarm.finding, detail=alarm.action, who=alarm.closed_by, at=alarm.closed_at
    )


def _comment(comment: Comment) -> Line:
    photo = _("With a photo") if comment.photo else ""
    return _about(
        comment.alarm, detail=comment.text, who=comment.author, at=comment.at, state=photo
    )
