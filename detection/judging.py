"""The verdicts on a machine's readings: its live model's, overruled by its fixed limits."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from detection import deployments
from detection.models import Prediction
from ml_core import results
from ml_core.examples import Span
from ml_core.results import Kind, Verdict
from ml_core.sensors import limits
from ml_core.sensors.pace import Pace
from ml_core.tables.table import US, Table
from plant import channels
from plant.models import Machine
from plant.stored import Stored

LEARNING_BEAT_S = 10


@dataclass(frozen=True)
class Judge:
    machine: Machine
    live: deployments.Live | None  # None while it is learning
    pace: Pace

    @classmethod
    def of(cls, machine: Machine) -> Self:
        if live := deployments.live(machine, Kind.SENSORS):
            return cls(machine, live, live.model.pace(machine.key))
        step_s = max(round(Stored(machine.id).spacing_s()), 1)
        beat_s = max(step_s, LEARNING_BEAT_S // step_s * step_s)
        return cls(machine, None, Pace(step_s, beat_s, memory_s=0))

    def __call__(self, span: Span) -> list[Prediction]:
        """Unsaved, one for each beat of the span that holds a row."""
        fixed = channels.limits(self.machine.id)
        if not self.live and not fixed:
            return []
        table = Stored(self.machine.id).table((span[0] - self.pace.memory_s, span[1]))
        if self.live:
            windows = self.live.model.predict(self.machine.key, table, span)
        else:
            beats = sorted(set((table.times_us // (self.pace.beat_s * US)).tolist()))
            windows = (
                results.Prediction(*self._rows(table, b).span, Verdict.NORMAL) for b in beats
            )
        return [self._held_to(fixed, window, table) for window in windows]

    def _held_to(
        self, fixed: limits.Limits, window: results.Prediction, table: Table
    ) -> Prediction:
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
