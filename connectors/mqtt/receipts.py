"""Knowing a message that was committed, but whose acknowledgement the broker never got.

It comes again marked as a duplicate, with the packet id that it had. Ids are used again after
65,535 messages, so only as many are remembered as can be unacknowledged at once.
"""

import zlib
from collections import deque

from paho.mqtt.client import MQTTMessage

from connectors.models import Receipts

WINDOW = 30_000  # the Receive Maximum that we ask for


def mark(message: MQTTMessage) -> int:
    return message.mid << 32 | zlib.crc32(message.payload, zlib.crc32(message.topic.encode()))


def forget() -> None:
    """In a new session the ids begin again."""
    Receipts.objects.all().delete()


class Book:
    def __init__(self) -> None:
        """As it stands at the start of a connection, which is when duplicates come."""
        saved = list(Receipts.objects.order_by("id"))
        self._rows = deque((receipts.id, len(receipts.marks)) for receipts in saved)
        self._count = sum(count for _id, count in self._rows)
        self.prune()  # an older mark may be that of a new message too
        kept = saved[len(saved) - len(self._rows) :]
        self._earlier = {each for receipts in kept for each in receipts.marks}

    def has(self, message: MQTTMessage) -> bool:
        return message.dup and mark(message) in self._earlier

    def add(self, marks: list[int]) -> None:
        if marks:
            self._rows.append((Receipts.objects.create(marks=marks).id, len(marks)))
            self._count += len(marks)

    def prune(self) -> None:
        last = None
        while self._rows and self._count - self._rows[0][1] >= WINDOW:
            last, count = self._rows.popleft()
            self._count -= count
        if last:
            Receipts.objects.filter(id__lte=last).delete()
