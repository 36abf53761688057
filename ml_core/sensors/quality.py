"""What a history of readings is worth, channel by channel, before anything is learned from it."""

from dataclasses import dataclass, field

import numpy as np

from ml_core.examples import Span, canonical
from ml_core.language import gettext as _
from ml_core.sensors.grid import MIN_ROWS
from ml_core.sensors.suspects import Outline, Suspect
from ml_core.tables.table import US, Readings

__all__ = ["ChannelQuality", "Quality", "Suspect", "survey"]

BINS_PER_OCTAVE = 8  # of the waits between readings
EVEN = 0.35  # the share of waits that are near the usual one, where there is a rhythm
MOST_MISSING = 0.1
LONG_GAP_STEPS, LONG_GAP_S = 30, 600
STUCK_READINGS, MOST_HOLDS = 60, 100
LIVELY = 0.5  # the share of its other readings that change, in a channel that can be called stuck


@dataclass(frozen=True)
class ChannelQuality:
    name: str
    unit: str
    count: int
    missing: float  # the share of the history, by this channel's own rhythm
    longest_gap_s: float
    longest_stuck_s: float  # at one value other than 0, which is how a stopped machine reads
    low: float  # NaN if it has no readings
    high: float
    problems: list[str]


@dataclass(frozen=True)
class Quality:
    rows: int
    span: Span | None
    step_s: float  # the usual time between rows; 0 with fewer than two
    channels: list[ChannelQuality]
    suspects: list[Suspect]


def survey(readings: Readings, span: Span | None = None) -> Quality:
    """One pass, in memory that does not grow with the history."""
    rows, outline = _Rhythm(), Outline()
    channels: dict[str, _Channel] = {}
    for table in readings.tables(span):
        if not len(table):
            continue
        for name in table.channels:
            channel = channels.setdefault(canonical(name), _Channel(name))
            channel.unit = table.units.get(name, channel.unit)
        values = np.ascontiguousarray(table.columns([c.name for c in channels.values()]).T)
        waits = rows.add(table.times_us)
        for channel, column in zip(channels.values(), values, strict=True):
            channel.add(table.times_us, column, waits)
        outline.add(table.times_us, values)
    if not rows.count:
        return Quality(0, None, 0.0, [], [])
    return Quality(
        rows.count,
        (rows.first_us / US, rows.last_us / US),
        rows.step_us() / US,
        [channel.report(rows.first_us, rows.last_us) for channel in channels.values()],
        outline.suspects([channel.name for channel in channels.values()]),
    )


@dataclass
class _Rhythm:
    """The waits between readings, as a histogram on a log scale."""

    count: int = 0
    first_us: int = 0
    last_us: int = 0
    longest_us: float = 0
    # (2, bin): how many waits, and their total in microseconds
    waits: np.ndarray = field(default_factory=lambda: np.zeros((2, 64 * BINS_PER_OCTAVE)))

    def add(self, times_us: np.ndarray, known: "_Rhythm | None" = None) -> "_Rhythm":
        """Returns the rhythm of these times alone, which channels with no blanks share."""
        own = known or _Rhythm()
        if known is None:
            own._count(np.diff(times_us))
        if self.count:
            self._count(times_us[:1] - self.last_us)
        else:
            self.first_us = int(times_us[0])
        self.waits += own.waits
        self.longest_us = max(self.longest_us, own.longest_us)
        self.count, self.last_us = self.count + len(times_us), int(times_us[-1])
        return own

    def _count(self, waits_us: np.ndarray) -> None:
        bins = (np.log2(np.maximum(waits_us, 1), dtype=np.float32) * BINS_PER_OCTAVE).astype(int)
        size = self.waits.shape[1]
        self.waits += [np.bincount(bins, None, size), np.bincount(bins, waits_us, size)]
        self.longest_us = max(self.longest_us, float(waits_us.max(initial=0)))

    def _usual(self) -> tuple[float, bool]:
        """The usual wait, and whether readings keep to it."""
        counts, totals = self.waits
        near, near_us = (np.convolve(row, np.ones(5), "same") for row in self.waits)
        if even := bool(near.max() >= EVEN * counts.sum()):
            return near_us[near.argmax()] / near.max(), even
        middle = np.searchsorted(counts.cumsum(), counts.sum() / 2)
        return totals[middle] / counts[middle], even

    def step_us(self) -> float:
        return float(self._usual()[0]) if self.count > 1 else 0.0

    def missing(self, start_us: int, end_us: int) -> float:
        if self.count < 2:
            return float(end_us > start_us or not self.count)
        step_us, even = self._usual()
        late_us = step_us * (1.5 if even else 10)  # a sensor that reports on change is never due
        counts, totals = self.waits
        lost_us = (totals - counts * step_us)[totals > counts * late_us].sum()
        for edge_us in (self.first_us - start_us, end_us - self.last_us):
            lost_us += edge_us if edge_us + step_us > late_us + step_us / 2 else 0
        return float(lost_us / (end_us - start_us + step_us))


@dataclass
class _Channel:
    name: str
    unit: str = ""
    rhythm: _Rhythm = field(default_factory=_Rhythm)
    low: float = np.nan
    high: float = np.nan
    changes: int = 0
    run: tuple[float, int, int] = (np.nan, 0, 0)  # the latest value, since when, and how often
    held_us: int = 0
    # For each value held for long: when that first began, and whether it has happened again.
    holds: dict[float, tuple[int, bool]] = field(default_factory=dict)
    held_readings: int = 0

    def add(self, times_us: np.ndarray, values: np.ndarray, waits: _Rhythm | None) -> None:
        if not (measured := ~np.isnan(values)).all():
            times_us, values, waits = times_us[measured], values[measured], None
        if not len(values):
            return
        self.rhythm.add(times_us, waits)
        self.low, self.high = np.fmin(self.low, values.min()), np.fmax(self.high, values.max())
        same = np.append(values[0] == self.run[0], values[1:] == values[:-1])
        self.changes += len(same) - int(np.count_nonzero(same))
        # Runs of repeats: each covers the reading before `starts`, and ends before `ends`.
        starts, ends = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2).T
        since_us = np.where(starts > 0, times_us[starts - 1], self.run[1])
        readings = ends - starts + np.where(starts > 0, 1, self.run[2])
        lasted_us = (times_us[ends - 1] - since_us) * (values[starts] != 0)
        self.held_us = max(self.held_us, int(lasted_us.max(initial=0)))
        long = readings >= STUCK_READINGS
        self.held_readings += int((ends - starts)[long].sum())
        for value, began_us in zip(values[starts[long]], since_us[long], strict=True):
            if value in self.holds or len(self.holds) < MOST_HOLDS:
                first_us = self.holds.get(value, (began_us,))[0]
                self.holds[value] = (first_us, first_us != began_us)
        self.run = (values[-1], *((since_us[-1], readings[-1]) if same[-1] else (times_us[-1], 1)))

    def report(self, start_us: int, end_us: int) -> ChannelQuality:
        rhythm, count = self.rhythm, self.rhythm.count
        edges_us = (rhythm.first_us - start_us, end_us - rhythm.last_us)
        gap_us = max(rhythm.longest_us, *edges_us) if count else end_us - start_us
        missing = rhythm.missing(start_us, end_us)
        long_gap = gap_us > max(LONG_GAP_STEPS * rhythm.step_us(), LONG_GAP_S * US)
        constant = count > 1 and self.low == self.high
        lively = self.changes > LIVELY * max(count - self.held_readings, STUCK_READINGS)
        # A value that it comes back to is where the machine rests, as 0 is.
        frozen = any(value != 0 and not again for value, (_began, again) in self.holds.items())
        found = {
            _("gaps"): missing > MOST_MISSING or long_gap,
            _("stuck"): lively and frozen,
            _("constant"): constant,
            _("too little history"): count < MIN_ROWS,
        }
        return ChannelQuality(
            self.name,
            self.unit,
            count,
            missing,
            gap_us / US,
            self.held_us / US,
            float(self.low),
            float(self.high),
            [problem for problem, has in found.items() if has],
        )
