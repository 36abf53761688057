"""What connectors hand on: a machine's values at one time, and news of their sources."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from operator import attrgetter
from typing import Any

from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.tables import channels, numbers, vocabulary
from ml_core.tables.header import split_unit

Values = dict[str, float | None]  # by NAME or NAME [UNIT]; None is a missing reading

# Tags of sources. An unwatched one has no way to say that it has died.
MQTT, SPARKPLUG, OPC_UA, UNWATCHED = "mqtt", "sparkplug", "opcua", "unwatched"


@dataclass(slots=True)
class Sample:
    machine_id: int
    arrived_s: float
    at_s: float | None  # None until a message with no time has been given one
    values: Values
    stream: str = ""  # the topic of a message with no time
    # Of a source that reports only changes: the values hold until a signal names one of these.
    tags: Sequence[str] = ()
    standing: bool = False  # not a new reading, only what holds from now on
    queued_since_s: float | None = None  # it may have waited at the broker since then
    retained: bool = False  # of unknown age, so it yields to any value that already holds

    @property
    def time_s(self) -> float:
        return self.arrived_s if self.at_s is None else self.at_s


class News(StrEnum):
    ENDED = "ended"  # what its values are is no longer known
    PAUSED = "paused"  # out of reach, but the broker keeps its changes for us
    RESUMED = "resumed"


@dataclass(slots=True)
class Signal:
    news: str
    tag: str
    arrived_s: float
    machine_id: int | None = None  # if it can concern no other


Item = Sample | Signal
FIELDS = {kind: attrgetter(*kind.__slots__) for kind in (Sample, Signal)}


def packed(item: Item) -> Sequence[Any]:
    return FIELDS[type(item)](item)


def unpacked(fields: Sequence[Any]) -> Item:
    return Signal(*fields) if isinstance(fields[0], str) else Sample(*fields)


def reading(given: object) -> float | None:
    """By the words and limits of tables. It is None if missing, and a ValueError if no number."""
    if isinstance(given, str):
        text = given.strip()
        value = vocabulary.SWITCH.get(text.lower(), numbers.number(text))
        if math.isnan(value) and not (vocabulary.NOTHING.match(text) or vocabulary.BAD.match(text)):
            raise ValueError(given)
        given = value
    elif given is None:
        return None
    elif not isinstance(given, (int, float)):
        raise ValueError(type(given))
    return float(given) if abs(given) < numbers.OVERFLOW else None


@lru_cache(2**16)
def name_and_unit(label: str) -> tuple[str, str]:
    name, unit = split_unit(label)
    if not name:
        raise Refusal(_("a channel has no name; give it one"))
    channels.check([channels.Channel(name + unit)])
    return name, unit


@lru_cache(2**16)
def channel_key(label: str) -> str:
    return canonical(name_and_unit(label)[0])


def labelled(name: str, unit: str) -> str:
    return f"{name} [{unit}]" if unit else name
