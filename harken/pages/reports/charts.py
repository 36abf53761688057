"""Laying out a bar chart, which reports/chart.html draws as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from math import ceil

from django.utils import timezone
from django.utils.dateformat import format as format_time

from feedback.reports.scope import Period

MOST_LABELS = 6
# In a table, and under a bar. Hours name their zone, since one of them comes twice a year.
NAMES = {"hour": ("D j M H:i T", "H:i"), "day": ("D j M Y", "j M"), "week": ("D j M Y", "j M")}


@dataclass(frozen=True)
class Bar:
    name: str
    count: int


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    ticks: list[int]  # from the top down to 0
    labels: list[tuple[str, str]]  # how far along, as a percentage, and the text

    @property
    def peak(self) -> Bar:
        return max(self.bars, key=lambda bar: bar.count)


def over_time(period: Period, *series: Sequence[int]) -> list[Chart]:
    starts = [timezone.localtime(edge) for edge in period.edges()[:-1]]
    long, short = NAMES[period.step]
    names = [format_time(start, long) for start in starts]
    every = ceil(len(starts) / MOST_LABELS)
    labels = [
        (f"{(n + 0.5) / len(starts):.2%}", format_time(starts[n], short))
        for n in range(every // 2, len(starts), every)
    ]
    return [Chart(list(map(Bar, names, counts)), _ticks(max(counts)), labels) for counts in series]


def _ticks(highest: int) -> list[int]:
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(step for step in steps if 4 * step >= highest)
    return list(range(max(ceil(highest / step), 1) * step, -1, -step))
