"""The plant's names for what goes wrong."""

from collections.abc import Callable, Iterable
from functools import cache

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.examples import RESERVED, canonical
from plant.models import FaultType

MAX_LENGTH = 60
MAX_AT_ONCE = 20


def tidy(names: Iterable[str]) -> list[str]:
    """The present names of the faults that someone typed."""
    return current(spelled(names))


def spelled(names: Iterable[str]) -> list[str]:
    """Names as they are stored, so that `Bearing  Wear` and `bearing wear` are one fault."""
    tidied = sorted({canonical(name) for name in names} - {""})
    if len(tidied) > MAX_AT_ONCE:
        raise Refusal(_("Name at most %(limit)d faults at once.") % {"limit": MAX_AT_ONCE})
    for name in tidied:
        if name in RESERVED:
            raise Refusal(_("“%(name)s” cannot be the name of a fault.") % {"name": name})
        # Folders of examples join faults with "+".
        if len(name) > MAX_LENGTH or "+" in name or not name.isprintable():
            raise Refusal(
                _("“%(name)s”: a fault's name has at most %(limit)d characters, and no “+”.")
                % {"name": name[:MAX_LENGTH], "limit": MAX_LENGTH}
            )
    return tidied


def named(names: Iterable[str]) -> list[FaultType]:
    return [FaultType.objects.get_or_create(name=name)[0] for name in tidy(names)]


def current(names: Iterable[str]) -> list[str]:
    """What these faults are called now."""
    return namer()(names)


def namer() -> Callable[[Iterable[str]], list[str]]:
    """`current` for a loop. It asks the database once, when it is first given a name."""
    renamed = cache(
        lambda: dict(
            FaultType.objects.exclude(replaced_by=None).values_list("name", "replaced_by__name")
        )
    )
    return lambda names: sorted({renamed().get(name, name) for name in names})


def in_use() -> QuerySet[FaultType]:
    """Every fault type, without the names that were changed or merged away."""
    return FaultType.objects.filter(replaced_by=None)
