"""From one machine's samples to its rows. No database here.

Channels that come apart within one second share a row. No reading leaves its second, so none
leaves its step of any grid. A held value is repeated in each second that has no reading of it.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple, Self

from connectors.samples import (
    UNWATCHED,
    Item,
    News,
    Sample,
    Signal,
    Values,
    channel_key,
    packed,
    unpacked,
)
from connectors.timing import SETTLE_S, Clock, Rhythm

CYCLE_GAP_S = 0.25  # between the messages of one pass through a machine's channels
LONGEST_WAIT_S = 5.0  # for the rest of a second
UNWATCHED_HOLD_S = 900  # after the machine's last message
MOST_FILLED_S = 3600

Row = tuple[float, Values]
Timed = tuple[float, Sample]


class Hold(NamedTuple):
    value: float | None
    tags: Sequence[str]
    since_s: int
    arrived_s: float


@dataclass
class Assembly:
    waiting: list[Item] = field(default_factory=list)
    clock: Clock = field(default_factory=lambda: Clock({}))
    holds: dict[str, Hold] = field(default_factory=dict)
    paused: list[str] = field(default_factory=list)  # tags
    next_s: int | None = None  # the first second that held values have not been repeated in
    lag_s: float = 0.0  # by which the clock of their source is behind ours
    last_lag: tuple[float, float] = (0.0, 0.0)  # as the latest change had it, and its arrival
    heard_s: int = 0
    turned_s: float = 0.0

    @classmethod
    def load(cls, saved: dict[str, Any]) -> Self:
        assembly = cls(**saved)
        if saved:
            assembly.waiting = list(map(unpacked, saved["waiting"]))
            assembly.clock = Clock({name: Rhythm(*each) for name, each in saved["clock"].items()})
            assembly.holds = {label: Hold(*each) for label, each in saved["holds"].items()}
        return assembly

    def saved(self) -> dict[str, Any]:
        waiting = list(map(packed, self.waiting))
        return vars(self) | {"waiting": waiting, "clock": self.clock.rhythms}

    def turn(self, items: Sequence[Item], now_s: float) -> list[Row]:
        """Take in what has arrived up to a time, and give the rows that are complete."""
        self.waiting += items
        if not self.clock.stamp((i for i in self.waiting if isinstance(i, Sample)), now_s):
            return []
        rows: list[Row] = []
        samples: list[Sample] = []
        for item in self.waiting:
            if isinstance(item, Sample):
                samples.append(item)
            elif self._concerns(item, samples):
                self._follow_clock(samples, item.arrived_s)
                rows += self._rows(self._timed(samples), math.floor(item.arrived_s - self.lag_s))
                samples = []
                self._heed(item)
        self._follow_clock(samples, now_s)
        ready, early = self._split(self._timed(samples), now_s)
        self.waiting = [*sorted((sample for _s, sample in early), key=lambda s: s.arrived_s)]
        to_s = min([now_s - SETTLE_S - self.lag_s, *(t for t, sample in early if sample.tags)])
        return rows + self._rows(ready, math.floor(to_s))

    def _concerns(self, signal: Signal, samples: Sequence[Sample]) -> bool:
        sources: list[Hold | Sample] = [*self.holds.values(), *samples]
        return signal.tag in self.paused or any(signal.tag in each.tags for each in sources)

    def _heed(self, signal: Signal) -> None:
        self.paused = [tag for tag in self.paused if tag != signal.tag]
        if signal.news == News.PAUSED:
            self.paused.append(signal.tag)
        elif signal.news == News.ENDED:
            self.holds = {n: hold for n, hold in self.holds.items() if signal.tag not in hold.tags}
        if not self.holds:
            self.next_s, self.paused = None, []

    def _follow_clock(self, samples: Sequence[Sample], now_s: float) -> None:
        """Values hold by their source's clock, or a change would land among its own repeats."""
        lags = [
            (0.0 if s.stream or s.at_s is None else s.arrived_s - s.at_s, s.arrived_s)
            for s in samples
            if s.tags and not s.queued_since_s
        ]
        if lags:
            (lag_s, arrived_s), (before_s, then_s) = min(lags), self.last_lag
            self.last_lag = lag_s, arrived_s
            if self.holds:
                # One early message must not fill the future, nor one late bring the rows to a halt.
                least_s = min(self.lag_s, 0, before_s if arrived_s != then_s else 0)
                lag_s = min(max(lag_s, least_s), self.lag_s + max(now_s - self.turned_s, 0) / 2)
            self.lag_s = lag_s
        self.turned_s = max(now_s, self.turned_s)

    def _timed(self, samples: Sequence[Sample]) -> list[Timed]:
        """In time order. Those that had no time take that of the first in their cycle."""
        timed: list[Timed] = []
        cycle: set[str] = set()
        first_s = last_s = -math.inf
        for sample in sorted(samples, key=lambda sample: sample.time_s):
            time_s = sample.time_s
            if sample.stream:
                apart = time_s - last_s > CYCLE_GAP_S or time_s - first_s >= 1
                if apart or not cycle.isdisjoint(sample.values):
                    first_s, cycle = time_s, set()
                cycle.update(sample.values)
                last_s, time_s = time_s, first_s
            timed.append((time_s, sample))
        return sorted(timed, key=itemgetter(0))

    def _split(self, timed: Sequence[Timed], now_s: float) -> tuple[list[Timed], list[Timed]]:
        """Those that are ready, and those of seconds for which more may come."""
        settled_s = now_s - SETTLE_S
        open_s = [time_s for time_s, sample in timed if sample.arrived_s > settled_s]
        if self.holds or any(sample.tags for _s, sample in timed):
            open_s.append(settled_s - self.lag_s)
        edge_s = math.floor(min(open_s)) if open_s else math.inf
        ready: list[Timed] = []
        early: list[Timed] = []
        for time_s, sample in timed:
            age_s = now_s - sample.arrived_s  # far below 0 if our clock has been set back
            waits = time_s >= edge_s and abs(age_s) < LONGEST_WAIT_S
            (early if waits else ready).append((time_s, sample))
        return ready, early

    def _rows(self, timed: Sequence[Timed], to_s: int) -> list[Row]:
        seconds = defaultdict(list)
        for time_s, sample in timed:
            seconds[math.floor(time_s)].append((time_s, sample))
        changes = {s for s, within in seconds.items() if any(sample.tags for _s, sample in within)}
        if self.next_s is None and changes:
            self.next_s = min(changes)
        ticks = range(0)
        if self.next_s is not None:
            ticks = range(max(self.next_s, to_s - MOST_FILLED_S), to_s)
            self.next_s = max(self.next_s, to_s)
        rows = []
        for second in sorted({*seconds, *ticks}):
            found = self._read(second, seconds.get(second, ()))
            if second in changes or second in ticks:
                read = {label for _s, values in found for label in values}
                if held := {n: v for n, v in self._holding(second).items() if n not in read}:
                    found = found or [(second, {})]
                    found[0][1].update(held)
            rows += found
        return rows

    def _read(self, second: int, timed: Sequence[Timed]) -> list[Row]:
        rows: list[Row] = []
        met: dict[tuple[float, tuple[str, ...]], Values] = {}
        for time_s, sample in timed:
            if not sample.retained:
                self.heard_s = max(self.heard_s, second)
            if sample.tags:
                self._hold(sample, second)
            if sample.standing:
                continue
            if (row := met.get(repeat := (sample.time_s, tuple(sample.values)))) is None:
                if not rows or not rows[-1][1].keys().isdisjoint(sample.values):
                    rows.append((time_s, {}))
                row = met[repeat] = rows[-1][1]
            row.update(sample.values)
        return rows

    def _hold(self, sample: Sample, second: int) -> None:
        """The last word stands, whatever time it bears, and with or without its unit."""
        for label, value in sample.values.items():
            twins = (each for each in self.holds if channel_key(each) == channel_key(label))
            held = self.holds.get(before := label if label in self.holds else next(twins, label))
            if not held or (held.arrived_s <= sample.arrived_s and not sample.retained):
                self.holds.pop(before, None)
                self.holds[label] = Hold(value, sample.tags, second, sample.arrived_s)

    def _holding(self, second: int) -> Values:
        lapsed = {*self.paused, *[UNWATCHED] * (second > self.heard_s + UNWATCHED_HOLD_S)}
        values = {
            label: hold.value
            for label, hold in self.holds.items()
            if hold.since_s <= second and lapsed.isdisjoint(hold.tags)
        }
        # With all of them missing the feed has stopped. Short of that, no verdict waits for some.
        return values if any(value is not None for value in values.values()) else {}
