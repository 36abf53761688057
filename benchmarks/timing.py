"""Timing on a computer that may be doing other things."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from ml_core import devices


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


@contextmanager
def one_thread() -> Iterator[None]:
    with devices.one_thread(), threadpool_limits(1):
        yield
