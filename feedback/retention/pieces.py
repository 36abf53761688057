"""Changing many rows without keeping anyone waiting. Rows are looked for under no lock."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.db import connection, transaction
from django.db.models import Q, QuerySet

from plant import machines
from plant.models import Machine

SIZE = 200
LONGEST_REST_S = 0.1  # SQLite's waiting writers look for their turn this often
Item = TypeVar("Item")


def cut(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, SIZE)), [])


def of(rows: QuerySet[Any], by: str = "id", *fields: str) -> Iterator[list[tuple[Any, ...]]]:
    """As `(id, by, *fields)`, in the order of `by`. Rows may change or go between two pieces."""
    ordered = rows.order_by(by, "id").values_list("id", by, *fields)
    left = ordered
    while piece := list(left[:SIZE]):
        yield piece
        if len(piece) < SIZE:
            return
        id, place, *_fields = piece[-1]
        left = ordered.filter(Q(**{f"{by}__gt": place}) | Q(id__gt=id), **{f"{by}__gte": place})


def ids(rows: QuerySet[Any], by: str = "id") -> Iterator[list[int]]:
    return ([row[0] for row in piece] for piece in of(rows, by))


def delete(rows: QuerySet[Any]) -> None:
    for piece in ids(rows):
        with turn():
            rows.filter(id__in=piece).delete()


@contextmanager
def turn(machine: Machine | None = None) -> Iterator[None]:
    """One short transaction, under a machine's lock, and then a rest in which others write."""
    outermost, began = not connection.in_atomic_block, time.monotonic()
    with transaction.atomic():
        if machine:
            machines.lock(machine.id)
        yield
    if outermost:
        time.sleep(min(2 * (time.monotonic() - began), LONGEST_REST_S))
