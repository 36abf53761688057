"""Noticing that the clock has been set, as when a computer with no battery finds a network."""

import time

LEAST_STEP_S = 2


def uptime_s() -> float:
    """Unlike `time.monotonic`, it goes on through sleep, as the time of day does."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Clock:
    def __init__(self) -> None:
        self.started_s = time.time()  # by the clock as it last stood
        self._booted_s = self.started_s - uptime_s()

    def step(self) -> float:
        """How far it has been put forward since this was last asked."""
        booted_s = time.time() - uptime_s()
        step_s, self._booted_s = booted_s - self._booted_s, booted_s
        if abs(step_s) < LEAST_STEP_S:
            return 0.0
        self.started_s += step_s
        return step_s
