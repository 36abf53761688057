"""Clips or photos that are among the examples more than once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Protocol, TypeVar

from ml_core.detector import Job
from ml_core.examples import NORMAL, RESERVED, Example
from ml_core.language import gettext as _


class Hashed(Protocol):
    @property
    def example(self) -> Example: ...

    @property
    def digest(self) -> Hashable: ...


Item = TypeVar("Item", bound=Hashed)


def distinct(items: Iterable[Item], job: Job) -> list[Item]:
    """One of each, since a copy held out would seem to be predicted perfectly.

    It is the first that has a fault's name, which says more than `background`, or else the first.
    """
    copies = defaultdict(list)
    for item in items:
        copies[item.digest].append(item)
    found = []
    for same in copies.values():
        best = min(same, key=lambda item: item.example.labels[0] in RESERVED)
        labels, about = {item.example.labels for item in same}, {"name": best.example.id}
        if (NORMAL,) in labels and len(labels) > 1:
            note = _("%(name)s was left out, because it is labelled both normal and not normal.")
            job.notes.append(note % about)
            continue
        found.append(best)
        if sum(each[0] not in RESERVED for each in labels) > 1:
            note = _("%(name)s is also under another fault; label faults together as a+b.")
            job.notes.append(note % about)
    return found
