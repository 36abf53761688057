"""Showing how far long work has come, without a write for each of its steps."""

import time

from ml_core.detector import Progress

EVERY_S = 0.5


def paced(show: Progress) -> Progress:
    """Passes on each new step at once, and the shares within it now and then."""
    next_at, shown = 0.0, ""

    def report(share: float, step: str) -> None:
        nonlocal next_at, shown
        if time.monotonic() >= next_at or step != shown:
            next_at, shown = time.monotonic() + EVERY_S, step
            show(share, step)

    return report
