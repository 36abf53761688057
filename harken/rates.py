"""How often a caller may ask. The web process counts in its own memory, which costs no query."""

import math
import time
from collections import Counter


class Rate:
    """At most so many for each caller in each span of the clock. Only this span's are kept."""

    def __init__(self, most: int, span_s: int) -> None:
        self.most, self.span_s = most, span_s
        self._span, self._counts = 0.0, Counter[str]()

    def count(self, caller: str) -> None:
        self._current()[caller] += 1

    def is_spent(self, caller: str) -> bool:
        return self._current()[caller] >= self.most

    def wait_s(self) -> int:
        """Until the next span."""
        return math.ceil(self.span_s - time.monotonic() % self.span_s)

    def _current(self) -> Counter[str]:
        if (span := time.monotonic() // self.span_s) != self._span:
            self._span, self._counts = span, Counter()
        return self._counts
