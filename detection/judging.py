"""The verdicts on a machine's readings: its live model's, overruled by its fixed limits."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial
from typing import Self

from detection import deployments
from detection.models import Prediction
from ml_core import results
from ml_core.examples import Span
from ml_core.results import Kind, Verdict
from ml_core.sensors import limits
from ml_core.sensors.pace import Pace
from ml_core.tables.table import US, Table
from plant.models import Channel, Machine
from plant.stored import Stored

LEARNING_BEAT_S = 10
CHANNEL_FIELDS = ("machine", "name", "low", "high", "fed_to_s")


@dataclass(frozen=True)
class Judge:
    machine: Machine
    watched: bool  # False while it is learning
    pace: Pace
    fixed: limits.Limits
    fed_to_s: list[float]  # the latest time of each channel
    lives: Callable[[], dict[int, deployments.Live]]  # costs are read only once a beat is due

    @classmethod
    def of(cls, machines: Sequence[Machine]) -> list[Self]:
        ids = [machine.id for machine in machines]
        deployed = deployments.on(ids, Kind.SENSORS)
        lives = cache(partial(deployments.live, deployed))
        paces = {
            d.machine_id: deployments.load(d.version.folder).pace(d.machine.key) for d in deployed
        }
        fixed: dict[int, dict[str, tuple[float | None, float | None]]] = defaultdict(dict)
        fed_to_s = defaultdict(list)
        channels = Channel.objects.filter(machine__in=ids)
        for id, name, low, high, to_s in channels.values_list(*CHANNEL_FIELDS):
            fed_to_s[id].append(to_s)
            if (low, high) != (None, None):
                fixed[id][name] = low, high
        return [
            cls(m, m.id in paces, paces.get(m.id) or _pace(m), fixed[m.id], fed_to_s[m.id], lives)
            for m in machines
        ]

    @property
    def live(self) -> deployments.Live | None:
        return self.lives()[self.machine.id] if self.watched else None

    def __call__(self, span: Span) -> list[Prediction]:
        """Unsaved, one for each beat of the span that holds a row."""
        if not self.live and not self.fixed:
            return []
        table = Stored(self.machine.id).table((span[0] - self.pace.memory_s, span[1]))
        if self.live:
            windows = self.live.model.predict(self.machine.key, table, span)
        else:
            beats = sorted(set((table.times_us // (self.pace.beat_s * US)).tolist()))
            windows = (
                results.Prediction(*self._rows(table, b).span, Verdict.NORMAL) for b in beats
            )
        return [self._held_to(window, table) for window in windows]

    def _held_to(self, window: results.Prediction, table: Table) -> Prediction:
        fixed = self.fixed
        crossed = fixed and limits.crossed(self._rows(table, self.pace.beat(window.end)), fixed)
        return Prediction.of(
            limits.enforce(window) if crossed else window,
            machine=self.machine,
            kind=Kind.SENSORS,
            version=self.live and self.live.version,
            pricing=self.live and self.live.pricing,
            start=datetime.fromtimestamp(window.start, UTC),
            end=datetime.fromtimestamp(window.end, UTC),
            limits=crossed or None,
        )

    def _rows(self, table: Table, beat: int) -> Table:
        return table.within(self.pace.span(beat, beat))


def _pace(machine: Machine) -> Pace:
    """Of one that is learning."""
    step_s = max(round(Stored(machine.id).spacing_s()), 1)
    return Pace(step_s, max(step_s, LEARNING_BEAT_S // step_s * step_s), memory_s=0)
