"""Samples that are on disk, waiting to be made into rows."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, takewhile

from django.db import transaction

from connectors.models import Batch
from connectors.samples import Item, Sample, packed

READINGS_AT_ONCE, BATCHES_AT_ONCE = 500_000, 10_000

_turn = threading.Lock()  # so that batches commit in the order of their ids

# Cleared while a broker has more for us than we can read. It drops what it cannot queue, whereas
# the inbox keeps all, so the intake gives way.
keeping_up = threading.Event()
keeping_up.set()


@contextmanager
def adding(items: Sequence[Item]) -> Iterator[None]:
    """Commit them, together with whatever the block writes."""
    size = sum(len(item.values) for item in items if isinstance(item, Sample))
    with _turn, transaction.atomic():
        if items:
            Batch.objects.create(items=list(map(packed, items)), size=size, at_s=time.time())
        yield


def add(items: Sequence[Item]) -> None:
    with adding(items):
        pass


def oldest() -> tuple[list[Batch], float]:
    """As many batches as are taken at once, and the time up to which they tell everything."""
    now_s = time.time()
    sizes = list(Batch.objects.order_by("id").values_list("id", "size")[: BATCHES_AT_ONCE + 1])
    before = accumulate((size for _id, size in sizes[: BATCHES_AT_ONCE - 1]), initial=0)
    if not (taken := sizes[: len(list(takewhile(READINGS_AT_ONCE.__gt__, before)))]):
        return [], now_s
    batches = list(Batch.objects.filter(id__lte=taken[-1][0]).order_by("id"))
    return batches, now_s if taken == sizes else batches[-1].at_s


def discard(batches: Sequence[Batch]) -> None:
    if batches:
        Batch.objects.filter(id__lte=batches[-1].id).delete()
