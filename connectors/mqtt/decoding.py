"""From the broker's messages to samples and signals."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from django.utils.translation import gettext as _

from connectors.models import Births
from connectors.mqtt import arriving, payloads, sparkplug, topics
from connectors.mqtt.arriving import Seen
from connectors.mqtt.payloads import Record
from connectors.mqtt.routes import NoMachine, Route, Routes
from connectors.samples import SPARKPLUG, Item, News, Sample, Signal
from ml_core.errors import Refusal
from plant import readings

LAST_TIME_S = 1e11  # what is later cannot be spelled in a refusal

log = logging.getLogger(__name__)


class Message(NamedTuple):
    topic: str
    payload: bytes
    arrived_s: float
    retained: bool = False
    queued_since_s: float | None = None


class Decoder:
    def __init__(self, routes: Routes) -> None:
        self.routes, self.view = routes, arriving.View()
        self.nodes = {b.node: sparkplug.EdgeNode(b.node, b.devices) for b in Births.objects.all()}
        self.reborn: set[str] = set()  # the nodes whose births are not yet saved
        self.alive: set[str] = set()  # sources
        # Retained values, by source and topic. They hold once their source shows that it lives.
        self.retained: dict[str, dict[str, list[Sample]]] = defaultdict(dict)

    def decode(self, message: Message) -> list[Item]:
        """A bad message is counted against its topic, and gives no reading."""
        items: list[Item] = []
        topic, parts = message.topic[: topics.LONGEST], None
        if topic.startswith(topics.SPARKPLUG):
            if not (parts := sparkplug.parts(topic)):
                return items
            topic = sparkplug.EdgeNode(parts[1]).topic(parts[2])
        seen = self.view.see(topic, message.payload, message.retained, message.arrived_s)
        try:
            if parts:
                self._sparkplug(message, topic, parts, seen, items)
            else:
                self._plain(message, seen, items)
        except Refusal as refusal:
            seen.blame(str(refusal))
        except Exception:  # it would come again after every restart, and block all behind it
            log.exception("A message on %r could not be read", topic)
            seen.blame(_("Harken failed to read it. Its log says why."))
        return items

    def reconnected(self, *, resumed: bool) -> None:
        """Sparkplug's data is not queued for us, and without the session nor were its deaths."""
        self.alive.clear()
        self.retained.clear()
        for name, node in self.nodes.items():
            devices = (
                node.devices if resumed else {each: sparkplug.unborn() for each in node.devices}
            )
            self.nodes[name] = sparkplug.EdgeNode(name, devices)
        if not resumed:
            self.reborn.update(self.nodes)

    def remap(self, routes: Routes) -> None:
        before = {name: self._followers(node) for name, node in self.nodes.items()}
        self.routes = routes
        self.retained.clear()
        for name, node in self.nodes.items():
            if self._followers(node) - before[name]:
                node.stale, node.asked_s = True, 0
        for topic, seen in self.view.topics.items():  # its next message may be hours away
            if topic != arriving.OTHERS:
                seen.goes_to = self._destination(topic, seen.goes_to)
        self.view.changed = True

    def rebirths(self, now_s: float) -> list[tuple[str, bytes]]:
        """A node that feeds no machine is left alone."""
        wanted = (node for node in self.nodes.values() if node.stale and self._followers(node))
        return [request for node in wanted if (request := node.rebirth(now_s))]

    def save_births(self) -> None:
        while self.reborn:
            node = self.nodes[self.reborn.pop()]
            Births(node.name, node.devices).save()

    def _plain(self, message: Message, seen: Seen, items: list[Item]) -> None:
        seen.goes_to = ""
        routes, wills = self.routes.of(message.topic[: topics.LONGEST])
        if wills:
            self._will(message, wills, seen, items)
        if not routes:
            return
        seen.goes_to = _machines(routes)
        try:
            _check_size(message)
            records = payloads.read(message.payload)
            found = [(route, _samples(message, route, records, route.tags)) for route in routes]
        except Refusal:
            for route in routes:  # whatever it changed to, the old value no longer holds
                if route.tags and not message.retained:
                    self.retained.get(route.source, {}).pop(message.topic, None)
                    items.append(Signal(News.ENDED, route.tag, message.arrived_s, route.machine_id))
            raise
        for route, samples in found:
            if not message.retained:
                self.retained.get(route.source, {}).pop(message.topic, None)
                items += [*self._lives(route.source, message.arrived_s), *samples]
            elif route.tags and len(self.retained[route.source]) < arriving.MOST_TOPICS:
                self.retained[route.source].setdefault(message.topic, []).extend(samples[-1:])
                if route.source in self.alive:
                    items += self._lives(route.source, message.arrived_s)

    def _will(self, message: Message, wills: Sequence[str], seen: Seen, items: list[Item]) -> None:
        said = _bare(message.payload[: payloads.MAX_BYTES].decode(errors="replace"))
        source = f"will {message.topic}"
        if any(w == said or (said.startswith("{") and w in said) for w in map(_bare, wills)):
            seen.goes_to = _("A last will: its source is dead")
            self.alive.discard(source)
            self.retained.pop(source, None)
            items.append(Signal(News.ENDED, source, message.arrived_s))
        else:
            seen.goes_to = _("A last will's topic: its source is alive")
            if said:
                items += self._lives(source, message.arrived_s)

    def _lives(self, source: str, now_s: float) -> list[Sample]:
        self.alive.add(source)
        if source not in self.retained:
            return []
        kept = (sample for samples in self.retained.pop(source).values() for sample in samples)
        return [
            Sample(s.machine_id, now_s, None, s.values, tags=s.tags, standing=True, retained=True)
            for s in kept
        ]

    def _sparkplug(
        self,
        message: Message,
        topic: str,
        parts: tuple[str, str, str],
        seen: Seen,
        items: list[Item],
    ) -> None:
        kind, name, device = parts
        seen.content, seen.goes_to = kind, ""
        if message.retained:  # it says nothing of the node as it is now
            return
        if name not in self.nodes and len(self.nodes) >= sparkplug.MOST_NODES:
            raise Refusal(_("There are more than %d edge nodes.") % sparkplug.MOST_NODES)
        node = self.nodes.setdefault(name, sparkplug.EdgeNode(name))
        of_node, of_device = f"node {name}", f"device {topic}"
        try:
            _check_size(message)
            report = sparkplug.read(node, device, kind, message.payload)
            if not kind.endswith("DATA"):
                self.reborn.add(name)
            if report.ends:
                tag = of_node if report.whole else of_device
                items.append(Signal(News.ENDED, tag, message.arrived_s))
            values = (pair for each in report.changes.values() for pair in each.items())
            said = ", ".join(f"{n} {'-' if v is None else f'{v:g}'}" for n, v in islice(values, 20))
            seen.content = f"{kind} {said}"[: arriving.LONGEST_TEXT]
            routes, born = self.routes.of(topic)[0], kind.endswith("BIRTH")
            seen.goes_to = _machines(routes)
            for route in routes:
                tags = (SPARKPLUG, *route.grounds, of_node, of_device)
                items += _samples(message, route, report.changes.items(), tags, standing=born)
                items += _samples(message, route, report.history.items(), ())
        except NoMachine:  # a rebirth would not help
            raise
        except Refusal:
            node.stale = True
            items.append(Signal(News.ENDED, of_device if device else of_node, message.arrived_s))
            raise
        if report.trouble and routes:
            raise Refusal(report.trouble)

    def _destination(self, topic: str, so_far: str) -> str:
        try:
            routes, wills = self.routes.of(topic)
        except NoMachine:
            return ""
        return (so_far or _("A last will's topic")) if wills else _machines(routes)

    def _followers(self, node: sparkplug.EdgeNode) -> set[tuple[str, ...]]:
        found = set()
        for device in node.devices:
            with suppress(NoMachine):
                routes = self.routes.of(node.topic(device))[0]
                found |= {(device, *route.grounds) for route in routes}
        return found


def _machines(routes: Iterable[Route]) -> str:
    return ", ".join(route.machine for route in routes)


def _bare(text: str) -> str:
    """Without case, spaces or quotes, in which a will may differ from what an admin typed."""
    return "".join(text.lower().split()).replace('"', "")


def _check_size(message: Message) -> None:
    if len(message.topic) > topics.LONGEST:
        raise Refusal(_("Its topic is over %d characters, which is the limit.") % topics.LONGEST)
    if len(message.payload) > payloads.MAX_BYTES:
        raise Refusal(_("It is over %d MiB, which is the limit.") % (payloads.MAX_BYTES // 2**20))


def _samples(
    message: Message,
    route: Route,
    records: Iterable[Record],
    tags: Sequence[str],
    *,
    standing: bool = False,
) -> list[Sample]:
    samples, arrived_s, queued_s = [], message.arrived_s, message.queued_since_s
    for time_s, given in records:
        if time_s is not None and not 0 <= arrived_s - time_s < 86_400:
            readings.check_clock((max(min(time_s, LAST_TIME_S), 0), arrived_s))
        if values := route.named(given):
            stream = route.topic if time_s is None else ""
            samples.append(
                Sample(
                    route.machine_id, arrived_s, time_s, values, stream, tags, standing, queued_s
                )
            )
    return samples
