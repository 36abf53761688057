"""Which machine and channels a topic's values go to."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from django.utils.translation import gettext as _
from paho.mqtt.matcher import MQTTMatcher

from connectors.models import Mapping
from connectors.mqtt import payloads, topics
from connectors.samples import MQTT, UNWATCHED, Values, labelled, name_and_unit
from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.tables import MAX_CHANNELS
from ml_core.tables.blocks import shown
from ml_core.tables.header import split_unit

MOST_REMEMBERED = 100_000  # topics


class NoMachine(Refusal):
    """The message itself may be sound."""


@lru_cache(64)
def picks(text: str) -> list[tuple[str, str]]:
    """Each line's field, in which * is any text, and the channel that it goes to, if renamed."""
    lines = (line.partition("=") for line in text.splitlines() if line.strip())
    return [(canonical(name), channel.strip()) for name, _sign, channel in lines]


@dataclass
class Route:
    mapping: Mapping
    machine_id: int
    machine: str
    topic: str
    source: str  # the tag of whatever sends it
    grounds: tuple[str, ...]  # the tags of the settings by which it goes to that machine
    labels: dict[str, str | None] = field(default_factory=dict)

    @property
    def tag(self) -> str:
        return f"topic {self.topic}"

    @cached_property
    def tags(self) -> tuple[str, ...]:
        """None, unless its values hold."""
        if not self.mapping.holds:
            return ()
        unwatched = () if self.mapping.will_topic else (UNWATCHED,)
        return MQTT, *self.grounds, self.source, self.tag, *unwatched

    def named(self, values: Values) -> Values:
        """By channel, less the fields that the mapping leaves out."""
        if not values.keys() <= self.labels.keys():
            if len(self.labels) > 4 * MAX_CHANNELS:
                self.labels.clear()
            self.labels |= {name: self._label(name) for name in values if name not in self.labels}
        return {label: value for name, value in values.items() if (label := self.labels[name])}

    def _label(self, given: str) -> str | None:
        payloads.check_name(given)
        part = topics.part(self.mapping.topic, self.topic)
        if not given or given.startswith(" ["):
            name, unit = split_unit(self.mapping.channel or part or self.topic.rpartition("/")[2])
            unit = unit or given[2:-1]
        else:
            name, unit = split_unit(f"{part}/{given}" if part else given)
        for wanted, channel in picks(self.mapping.picks) or [("*", "")]:
            if fnmatchcase(canonical(name), wanted.replace("[", "[[]")):
                name, its_unit = split_unit(channel or name)
                return labelled(*name_and_unit(labelled(name, its_unit or unit)))
        return None


class Routes:
    def __init__(self, mappings: Iterable[Mapping], machines: dict[int, str]) -> None:
        """`machines` are the names of those in service."""
        self.mappings, self.machines = list(mappings), machines
        self._names = {id: f"name {id} {canonical(name)}" for id, name in machines.items()}
        self.tags = [*(mapping.tag for mapping in self.mappings), *self._names.values()]
        self._ids = {canonical(name): id for id, name in machines.items()}
        self._data = _matcher((m.topic, m) for m in self.mappings)
        self._wills = _matcher((m.will_topic, m) for m in self.mappings if m.will_topic)
        self._known: dict[str, tuple[list[Route], list[str]]] = {}

    def of(self, topic: str) -> tuple[list[Route], list[str]]:
        """Where its values go, or else what it says as a last will. It may be neither."""
        if topic not in self._known:
            if len(self._known) >= MOST_REMEMBERED:
                self._known.clear()
            wills = [m.will_text for found in self._wills.iter_match(topic) for m in found]
            self._known[topic] = [] if wills else self._routes(topic), wills
        return self._known[topic]

    def _routes(self, topic: str) -> list[Route]:
        """The most exact pattern takes a topic, so a wildcard can have exceptions."""
        matching = self._data.iter_match(topic)
        mappings: list[Mapping] = max(
            matching, key=lambda found: topics.exactness(found[0].topic), default=[]
        )
        routes = [route for mapping in mappings if (route := self._route(mapping, topic))]
        if mappings and not routes:
            name = mappings[0].machine or "/".join(topics.machine_levels(mappings[0].topic, topic))
            raise NoMachine(_("No machine in service is named %s.") % shown(name))
        return routes

    def _route(self, mapping: Mapping, topic: str) -> Route | None:
        levels = topics.machine_levels(mapping.topic, topic)
        machine_id = mapping.machine_id or self._ids.get(canonical("/".join(levels)), 0)
        if machine_id not in self.machines:
            return None
        will_topic = topics.filled(mapping.will_topic, levels)
        source = f"will {will_topic}" if will_topic else f"machine {machine_id}"
        grounds = (mapping.tag,) if mapping.machine_id else (mapping.tag, self._names[machine_id])
        return Route(mapping, machine_id, self.machines[machine_id], topic, source, grounds)


def _matcher(patterns: Iterable[tuple[str, Mapping]]) -> MQTTMatcher:
    matcher, grouped = MQTTMatcher(), defaultdict(list)
    for pattern, mapping in patterns:
        grouped[topics.as_filter(pattern)].append(mapping)
    for key, mappings in grouped.items():
        matcher[key] = mappings
    return matcher
