"""What admins set: which topics are heard, where they go, and where alarms are published."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from connectors import changes
from connectors.models import Broker, Mapping
from connectors.mqtt import alarms, routes, topics
from connectors.samples import name_and_unit
from ml_core.errors import Refusal
from plant import locks, machines, people
from plant.models import Role, User

MOST_MAPPINGS, MOST_FILTERS = 5000, 100


@transaction.atomic
@locks.held("setup")
def save(mapping: Mapping, *, by: User | None, **fields: Any) -> Mapping:
    people.require(by, Role.ADMIN)
    for name, value in fields.items():
        setattr(mapping, name, value)
    if not mapping.holds or mapping.topic.startswith(topics.SPARKPLUG):
        mapping.holds, mapping.will_topic = False, ""
    _check(mapping)
    others = Mapping.objects.exclude(id=mapping.id)
    if others.filter(topic=mapping.topic, machine=mapping.machine).exists():
        raise Refusal(_("That topic is mapped so already. Change the mapping that it has."))
    if others.count() >= MOST_MAPPINGS:
        raise Refusal(
            _("There are %d mappings, which is the limit. Use wildcards.") % MOST_MAPPINGS
        )
    _keep_apart(Broker.get().alarm_topic, [mapping])
    if not Mapping.objects.filter(id=mapping.id, topic=mapping.topic).exists():
        _stop_holding(each for each in others if topics.outranks(mapping.topic, each.topic))
    mapping.save()
    changes.record(mapping, _("Mapped %s") % mapping, by=by)
    return mapping


@transaction.atomic
def remove(mapping: Mapping, *, by: User | None) -> None:
    people.require(by, Role.ADMIN)
    changes.record(mapping, _("Removed the mapping %s") % mapping, by=by)
    mapping.delete()


@transaction.atomic
def listen_to(filters: Sequence[str], *, by: User | None) -> None:
    people.require(by, Role.ADMIN)
    if not 0 < len(filters) <= MOST_FILTERS:
        raise Refusal(_("Give 1 to %d topics to listen to. # is all of them.") % MOST_FILTERS)
    for each in filters:
        topics.check(each, machine=False)
        if each.startswith("$share/"):
            raise Refusal(_("A shared subscription would give Harken only some of the messages."))
    for pair in combinations(filters, 2):
        if topics.overlap(*pair):  # a broker may send a copy for each
            raise Refusal(_("%s and %s overlap, so messages would come twice. Keep one.") % pair)
    if set(Broker.get().filters) - set(filters):
        _stop_holding(m for m in Mapping.objects.all() if not is_heard(m, filters, wholly=True))
    _change(by, _("Listening to %s") % ", ".join(filters), filters=list(filters))


@transaction.atomic
def publish_alarms(topic: str, *, by: User | None) -> None:
    """With no topic, it stops. What happened before it began is not published."""
    people.require(by, Role.ADMIN)
    if topic:
        topics.check(topic, wildcards=False)
        if topic.startswith((topics.MACHINE, "$", topics.SPARKPLUG)) or topic.count("{") > 1:
            raise Refusal(_("Begin it with a level of its own, as in harken/alarms/{machine}."))
        _keep_apart(topic, list(Mapping.objects.all()))
    Broker.objects.filter(id=Broker.get().id, alarm_topic="").update(told_to=alarms.newest_entry())
    said = _("Alarms are published to %s") % topic if topic else _("Alarms are not published")
    _change(by, said, alarm_topic=topic)


def is_heard(mapping: Mapping, filters: Sequence[str], *, wholly: bool = False) -> bool:
    needed = map(topics.on_the_wire, filter(None, [mapping.topic, mapping.will_topic]))
    hears = topics.covers if wholly else topics.overlap
    return all(any(hears(each, topic) for each in filters) for topic in needed)


def _stop_holding(losing: Iterable[Mapping]) -> None:
    """For mappings that lose some of their topics, whose last values would hold for ever."""
    Mapping.objects.filter(id__in=[each.id for each in losing]).update(changed_at=timezone.now())


def _check(mapping: Mapping) -> None:
    topics.check(mapping.topic)
    named = mapping.topic.count(topics.MACHINE)
    if bool(named) == bool(mapping.machine):
        raise Refusal(_("Either choose a machine, or put {machine} where the topic names it."))
    if mapping.machine:
        machines.require_in_service(mapping.machine)
    if mapping.topic.startswith(topics.SPARKPLUG) and mapping.topic.count("/") > 3:
        raise Refusal(_("Give a Sparkplug topic with no message type: spBv1.0/GROUP/NODE/DEVICE."))
    if mapping.channel and topics.part(mapping.topic, mapping.topic):
        raise Refusal(_("Its wildcard names the channels. To rename one, list it under Fields."))
    renamed = [(name, channel) for name, channel in routes.picks(mapping.picks) if channel]
    if any("*" in name for name, _channel in renamed):
        raise Refusal(_("A field with * stands for several, so it cannot be renamed."))
    for channel in filter(None, [mapping.channel, *(channel for _name, channel in renamed)]):
        name_and_unit(channel)
    if mapping.will_topic:
        topics.check(mapping.will_topic, wildcards=False, machine=bool(named))
        if not mapping.will_text or mapping.will_topic.count(topics.MACHINE) not in (0, named):
            raise Refusal(_("Give the topic of the last will, and what the will says."))
        if mapping.will_topic == mapping.topic:
            raise Refusal(_("The last will needs a topic other than that of the readings."))


def _keep_apart(alarm_topic: str, mappings: Sequence[Mapping]) -> None:
    """The alarms' topic is never read: a wildcard may cover it, but no mapping may name it."""
    for mapping in mappings:
        if alarms.is_ours(mapping.topic, alarm_topic):
            raise Refusal(_("%s cannot carry both readings and alarms.") % mapping.topic)


def _change(by: User | None, detail: str, **values: object) -> None:
    broker = Broker.get()
    Broker.objects.update(**values)
    changes.record(broker, detail, by=by)
