"""What one machine's logged events say of the time before and between them."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ml_core import spans
from ml_core.errors import Refusal
from ml_core.examples import BACKGROUND, NORMAL, Span
from ml_core.language import gettext as _

DAY_S = 86_400
BEFORE_DAYS, QUIET_DAYS = 3.0, 21.0


class Event(NamedTuple):
    start_s: float
    end_s: float  # NaN if it is not known
    fault: str | None  # BACKGROUND if it has no name; None if its code does not matter


class Stretch(NamedTuple):
    span: Span
    classes: tuple[str, ...]
    episode_s: float  # when its episode begins


@dataclass(frozen=True)
class Rules:
    before_s: float = BEFORE_DAYS * DAY_S
    quiet_s: float = QUIET_DAYS * DAY_S  # longer than before_s
    strict: bool = False  # whether a code that does not matter ends a quiet gap too
    most_at_once: float = math.inf


@dataclass(frozen=True)
class Plan:
    stretches: list[Stretch]  # in order, and no two share a moment
    covered: Span  # by the log
    longest_quiet_s: float


def plan(events: Sequence[Event], rules: Rules) -> Plan:
    starts_s = sorted(event.start_s for event in events)
    # An end may lie long after the export, and says nothing of what else happened by then.
    covered = starts_s[0], starts_s[-1]
    busy = spans.joined(
        _lasting(event, starts_s) for event in events if rules.strict or event.fault is not None
    )
    bounds = [(covered[0], covered[0]), *busy, (covered[1], covered[1])]
    gaps = [(earlier[1], later[0]) for earlier, later in pairwise(bounds)]
    # The last gap is cut short like any other, as an event may follow the log's end.
    healthy = [
        Stretch((start_s + spans.EDGE_S, last_s), (NORMAL,), start_s)
        for start_s, end_s in gaps
        if end_s - start_s >= rules.quiet_s
        and (last_s := end_s - rules.before_s - spans.EDGE_S) > start_s + spans.EDGE_S
    ]
    longest_s = max(0, *(end_s - start_s for start_s, end_s in gaps))
    return Plan(sorted([*healthy, *_before(events, rules)]), covered, longest_s)


def _lasting(event: Event, starts_s: list[float]) -> Span:
    """One that has no end may have gone on until the next was logged."""
    if not math.isnan(event.end_s):
        return event.start_s, event.end_s
    return event.start_s, starts_s[min(bisect_right(starts_s, event.start_s), len(starts_s) - 1)]


def _before(events: Sequence[Event], rules: Rules) -> Iterator[Stretch]:
    """Spans that overlap or touch are near copies, and so one episode."""
    by_fault: dict[str, list[Span]] = defaultdict(list)
    for start_s, _end, fault in events:
        if fault is not None:
            by_fault[fault].append((start_s - rules.before_s, start_s))
    changes: dict[float, set[str]] = defaultdict(set)  # the faults that come or go
    for fault, own in by_fault.items():
        for span in spans.joined(own):
            for time_s in span:
                changes[time_s].add(fault)
    present: set[str] = set()
    for start_s, end_s in pairwise(sorted(changes)):
        if not present:
            episode_s = start_s
        present ^= changes[start_s]
        if len(named := present - {BACKGROUND}) > rules.most_at_once:
            raise Refusal(
                _("over %d faults overlap; choose fewer codes, or give several the same name")
                % rules.most_at_once
            )
        if present and start_s <= end_s - spans.EDGE_S:
            yield Stretch(
                (start_s, end_s - spans.EDGE_S), tuple(sorted(named or present)), episode_s
            )


def count_within(times_s: Iterable[float], apart: Sequence[Span]) -> int:
    """How many of the times lie in spans that are in order and apart."""
    edges_s = [edge_s for span in apart for edge_s in span]
    return sum(bisect_right(edges_s, time_s) % 2 for time_s in times_s)
