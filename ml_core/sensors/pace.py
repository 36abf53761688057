"""When a machine's verdicts fall due, and how far back each looks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pace:
    """Time is cut into beats, counted from 1970, and each beat that holds a row gets one verdict.

    That verdict depends only on the rows from `memory_s` before the beat to the beat's end. So a
    server that scores a few beats at a time agrees with a command that scores the whole file.
    """

    step_s: int  # between the rows of the grid that readings are averaged onto
    beat_s: int  # a whole number of steps
    memory_s: int

    def beat(self, time_s: float) -> int:
        return int(time_s // self.beat_s)

    def span(self, first: int, last: int) -> tuple[float, float]:
        """The time that a run of beats covers, ends included."""
        return first * self.beat_s, (last + 1) * self.beat_s - 1e-6
