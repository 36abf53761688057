"""How many alarms there were, how soon they were acknowledged, and how many were real."""

from dataclasses import dataclass
from datetime import UTC, datetime
from math import ceil, inf

import numpy as np
from django.db import connection
from django.db.models import IntegerField, Min
from django.db.models.functions import Cast

from detection.models import Alarm
from feedback.reports import raised
from feedback.reports.raised import Outcome, Seconds
from feedback.reports.scope import Period, Scope
from plant.models import AuditEntry, Machine

FLOOD, FLOOD_S = 10, 600  # more alarms than that, in that time
WORST = 10
ALARM = np.dtype(
    [
        ("machine", np.int64),
        ("of_data", np.bool_),
        ("priority", np.int8),
        ("outcome", np.int8),
        ("raised_s", np.float64),
        ("seen_s", np.float64),  # NaN if never
    ]
)


@dataclass(frozen=True)
class Tally:
    """Of some alarms. One that was never acknowledged has waited for ever, and ranks last."""

    count: int
    confirmed: int
    false: int
    never_seen: int
    median_s: float | None
    slow_s: float | None  # the 90th percentile

    @classmethod
    def of(cls, alarms: np.ndarray) -> "Tally":
        outcomes = np.bincount(alarms["outcome"], minlength=len(Outcome)).tolist()
        waits_s = np.nan_to_num(alarms["seen_s"] - alarms["raised_s"], nan=inf).clip(0)
        ranked = [None, None]
        if len(alarms):
            ranked = np.quantile(waits_s, [0.5, 0.9], method="inverted_cdf").tolist()
        never = int(np.isinf(waits_s).sum())
        return cls(
            len(alarms), outcomes[Outcome.CONFIRMED], outcomes[Outcome.FALSE], never, *ranked
        )

    @property
    def decided(self) -> int:
        return self.confirmed + self.false

    @property
    def undecided(self) -> int:
        return self.count - self.decided

    @property
    def share_confirmed(self) -> float | None:
        return self.confirmed / self.decided if self.decided else None


@dataclass(frozen=True)
class Offender:
    machine: Machine
    tally: Tally
    share: float  # of all the alarms of its sort


@dataclass(frozen=True)
class Sort:
    """Machine faults, or data problems."""

    tally: Tally
    per_hour: float
    counts: list[int]  # between the period's edges
    offenders: list[Offender]
    machines: int  # that raised any

    @property
    def per_day(self) -> float:
        return 24 * self.per_hour


@dataclass(frozen=True)
class Floods:
    count: int
    periods: int  # of ten minutes by the clock
    peak: int
    peak_at: datetime | None

    @property
    def share(self) -> float:
        return self.count / self.periods


@dataclass(frozen=True)
class Figures:
    faults: Sort
    data_problems: Sort
    by_priority: list[tuple[Alarm.Priority, Tally]]  # of faults, highest first
    floods: Floods  # of both sorts, since the same people take them
    since: datetime  # from when rates are counted
    hours: float  # over which they are


def of(scope: Scope) -> Figures:
    rows = raised.within(scope).order_by()
    columns = rows.values_list(
        "machine",
        Cast("data_problem", IntegerField()),
        "priority",
        "outcome",
        Seconds("raised_at"),
        Seconds("first_seen_at"),
    )
    with connection.cursor() as cursor:  # past Django's converters, which would double the time
        cursor.execute(*columns.query.sql_with_params())
        alarms = np.array(cursor.fetchall(), ALARM)
    counted = _since_installed(scope.period)
    machines = Machine.objects.only("name", "area").in_bulk()
    faults, problems = alarms[~alarms["of_data"]], alarms[alarms["of_data"]]
    return Figures(
        _sort(faults, scope.period, counted, machines),
        _sort(problems, scope.period, counted, machines),
        [(p, Tally.of(faults[faults["priority"] == p])) for p in reversed(Alarm.Priority)],
        _floods(alarms["raised_s"], counted),
        counted.start,
        (counted.end - counted.start).total_seconds() / 3600,
    )


def _since_installed(period: Period) -> Period:
    """The time before Harken was there had no alarms, and must not make the plant look calm."""
    firsts = (
        AuditEntry.objects.values_list("at", flat=True).last(),
        Alarm.objects.aggregate(at=Min("raised_at"))["at"],
    )
    installed = min(filter(None, firsts), default=period.start)
    return Period(installed, period.end) if period.start < installed < period.end else period


def _sort(
    alarms: np.ndarray, period: Period, counted: Period, machines: dict[int, Machine]
) -> Sort:
    inner_s = [edge.timestamp() for edge in period.edges()[1:-1]]
    steps = np.searchsorted(inner_s, alarms["raised_s"], "right")
    ids, counts = np.unique(alarms["machine"], return_counts=True)
    worst = ids[np.argsort(-counts, kind="stable")[:WORST]].tolist()
    tallies = {id: Tally.of(alarms[alarms["machine"] == id]) for id in worst}
    return Sort(
        Tally.of(alarms),
        len(alarms) * 3600 / (counted.end - counted.start).total_seconds(),
        np.bincount(steps, minlength=len(inner_s) + 1).tolist(),
        [Offender(machines[id], tally, tally.count / len(alarms)) for id, tally in tallies.items()],
        len(ids),
    )


def _floods(raised_s: np.ndarray, period: Period) -> Floods:
    periods = ceil(period.end.timestamp() / FLOOD_S) - int(period.start.timestamp() // FLOOD_S)
    if not len(raised_s):
        return Floods(0, periods, 0, None)
    numbers, counts = np.unique(raised_s // FLOOD_S, return_counts=True)
    peak_at = datetime.fromtimestamp(numbers[counts.argmax()] * FLOOD_S, UTC)
    return Floods(int((counts > FLOOD).sum()), periods, int(counts.max()), peak_at)
