"""Staying subscribed: commit what arrives, then acknowledge it."""

import time
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from connectors import failures, inbox
from connectors.models import Broker, Mapping
from connectors.mqtt import alarms, receipts
from connectors.mqtt.address import Address
from connectors.mqtt.connection import KEEPALIVE_S, Connection, Lost
from connectors.mqtt.decoding import Decoder, Message
from connectors.mqtt.routes import Routes
from connectors.samples import MQTT, SPARKPLUG, Item, News, Signal
from ml_core.errors import Refusal
from plant.models import Machine

LONGEST_BATCH_S, MOST_MESSAGES, MOST_BYTES = 0.25, 5000, 2**22
SMALLEST_WINDOW, LULL_S, IDLE_S = 10, 0.001, 0.05
LONGEST_CATCHING_UP_S = 5.0
CHORES_S, HEARTBEAT_S, RETELL_S = 1.0, 5.0, 30.0


def run(address: Address) -> None:
    broker, decoder = Broker.get(), Decoder(Routes([], {}))
    pause_s, away_s = 0.0, broker.heard_s
    while True:
        began_s = time.time()
        try:
            session = Session(Connection(address, broker.client_id), broker, decoder, away_s)
        except (Lost, Refusal, OSError) as error:
            trouble = failures.explain(error) if isinstance(error, OSError) else str(error)
            if isinstance(error, ConnectionRefusedError):  # it is down, and so queues nothing
                away_s = time.time()
        else:
            trouble, away_s = session.run(), session.heard_s
        broker.note(connected=False, trouble=trouble)
        time.sleep(pause_s := failures.next_pause_s(pause_s, time.time() - began_s))


def follow_mappings(broker: Broker, decoder: Decoder, now_s: float) -> bool:
    """Whether they or the machines have changed. What was held by the old ones ends."""
    machines = dict(Machine.objects.in_service().values_list("id", "name"))
    versions = dict(Mapping.objects.values_list("id", "changed_at"))
    known = {mapping.id: mapping.changed_at for mapping in decoder.routes.mappings}
    if remapped := versions != known or machines != decoder.routes.machines:
        decoder.remap(Routes(Mapping.objects.select_related("machine"), machines))
    if (tags := decoder.routes.tags) != broker.followed:
        with inbox.adding([Signal(News.ENDED, t, now_s) for t in {*broker.followed} - {*tags}]):
            broker.note(followed=tags)
    return remapped


@dataclass
class Session:
    connection: Connection
    broker: Broker
    decoder: Decoder
    away_s: float | None  # since when messages may have been queued; None once we have caught up

    book: receipts.Book = field(default_factory=receipts.Book)
    began_s: float = field(default_factory=time.time)
    heard_s: float = field(default_factory=time.time)
    noted_s: float = 0.0
    trouble: str = ""
    window: int | None = None  # how many messages the broker seems to leave unacknowledged
    subscribing: int | None = None  # the id of the request, or None before the first
    telling: tuple[int, alarms.Telling] | None = None
    retell_s: float = 0.0

    def run(self) -> str:
        """Until the connection is lost. Then it says why."""
        resumed = bool(self.connection.resumed)
        if not resumed:
            receipts.forget()
            self.away_s, self.book = None, receipts.Book()
        self.decoder.reconnected(resumed=resumed)
        inbox.add([Signal(News.RESUMED if resumed else News.ENDED, MQTT, time.time())])
        chores_s = 0.0
        try:
            while True:
                if abs(time.time() - chores_s) >= CHORES_S:
                    self._do_chores(chores_s := time.time())
                self._gather()
                if self.connection.drained:
                    inbox.keeping_up.set()
                else:
                    inbox.keeping_up.clear()
                self._commit()
                self._take_answers()
        except Lost as lost:
            inbox.keeping_up.set()
            self._commit()  # those of QoS 0 will not come again
            ends = ((News.PAUSED, MQTT), (News.ENDED, SPARKPLUG))
            inbox.add([Signal(news, tag, time.time()) for news, tag in ends])
            return str(lost)

    def _gather(self) -> None:
        """Until a batch is worth its commit, or nothing more will come without one.

        A broker that ignores our Receive Maximum falls silent after a few messages, and waits for
        their acks. Once it has done so, the same count and a lull are enough to tell.
        """
        heard, size, owed = self.connection.heard, 0, 0
        until_s = time.monotonic() + LONGEST_BATCH_S
        while time.monotonic() < until_s and len(heard) < MOST_MESSAGES and size < MOST_BYTES:
            began_s, stalled = time.monotonic(), owed == self.window
            if news := self.connection.listen(LULL_S if stalled else IDLE_S):
                size += sum(len(message.payload) for message in news)
                owed += sum(message.qos > 0 for message in news)
            elif stalled or self.connection.answers:
                return
            elif time.monotonic() - began_s >= IDLE_S and owed >= SMALLEST_WINDOW:
                self.window = owed
                return
            elif time.monotonic() - began_s >= IDLE_S and self.away_s:
                self._commit()
                self.away_s = None
                return

    def _commit(self) -> None:
        heard, self.connection.heard = self.connection.heard, []
        if not heard:
            return
        items: list[Item] = []
        marks, alarm_topic = [], self.broker.alarm_topic
        for message, arrived_s in heard:
            if message.qos and self.book.has(message):
                continue
            if message.qos:
                marks.append(receipts.mark(message))
            if not alarms.is_ours(topic := message.topic, alarm_topic):
                queued_s = self.away_s if message.qos else None
                found = Message(topic, bytes(message.payload), arrived_s, message.retain, queued_s)
                items += self.decoder.decode(found)
        if items or marks or self.decoder.reborn:
            with inbox.adding(items):
                self.book.add(marks)
                self.decoder.save_births()
        for message, _arrived_s in heard:
            self.connection.ack(message)
        self.heard_s = heard[-1][1]

    def _do_chores(self, now_s: float) -> None:
        if now_s - self.began_s > LONGEST_CATCHING_UP_S:
            self.away_s = None
        self.heard_s = max(self.heard_s, now_s - 2 * KEEPALIVE_S)  # or we would know by now
        self._follow_settings(now_s)
        for topic, request in self.decoder.rebirths(now_s):
            self.connection.publish(topic, request, qos=0)
        self._tell()
        self.decoder.view.save(now_s)
        if abs(now_s - self.noted_s) >= HEARTBEAT_S:
            self.noted_s = now_s
            Broker.objects.update(heard_s=now_s)
            self.broker.note(connected=True, trouble=self.trouble)
            self.book.prune()

    def _follow_settings(self, now_s: float) -> None:
        broker = self.broker
        broker.refresh_from_db(fields=["filters", "alarm_topic"])
        remapped = follow_mappings(broker, self.decoder, now_s)
        wants_retained = remapped and any(each.holds for each in self.decoder.routes.mappings)
        if self.subscribing is None or wants_retained or broker.filters != broker.subscribed:
            self.subscribing = self.connection.subscribe(broker.filters, broker.subscribed)
            broker.note(subscribed=broker.filters)

    def _tell(self) -> None:
        if not self.telling and time.time() >= self.retell_s and (owed := alarms.next_owed()):
            self.telling = self.connection.publish(owed.topic, owed.payload, qos=1), owed

    def _take_answers(self) -> None:
        answers, self.connection.answers = self.connection.answers, {}
        if codes := answers.get(self.subscribing or 0):
            pairs = list(zip(self.broker.subscribed, codes, strict=False))
            self.trouble, self.noted_s = "", 0
            if refused := [topic for topic, code in pairs if code.is_failure]:
                self.trouble = _("It does not let Harken listen to %s.") % ", ".join(refused)
            elif any(code.value == 0 for _topic, code in pairs):
                self.trouble = _("It grants only QoS 0, so an outage loses readings.")
        if self.telling and (codes := answers.get(self.telling[0])):
            if codes[0].is_failure:
                self.retell_s = time.time() + RETELL_S
                self.broker.note(alarm_trouble=_("The broker refuses them: %s.") % codes[0])
            else:
                alarms.note_told(self.telling[1])
                self.broker.note(alarm_trouble="")
            self.telling = None
            self._tell()
