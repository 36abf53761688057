import pytest

from connectors import inbox, intake
from connectors.models import Broker, Mapping
from connectors.mqtt import listener, mappings
from connectors.mqtt.decoding import Decoder, Message
from connectors.mqtt.routes import Routes
from plant.stored import Stored
from tests.readings import ago


class Wire:
    """All but the socket, on a clock of its own. Times are seconds from `start_s`."""

    def __init__(self, machine, monkeypatch):
        self.machine, self.start_s, self.now_s = machine, ago(3 * 3600), 0
        self.decoder = Decoder(Routes([], {}))
        clock = type("Clock", (), {"time": lambda: self.start_s + self.now_s})
        monkeypatch.setattr(inbox, "time", clock)

    def map(self, topic, **fields):
        machine = None if "{machine}" in topic else self.machine
        mappings.save(Mapping(), by=None, topic=topic, machine=machine, **fields)
        self.follow()

    def follow(self):
        listener.follow_mappings(Broker.get(), self.decoder, self.start_s + self.now_s)

    def hear(self, at_s, *messages, **options):
        self.now_s = at_s
        pairs = zip(messages[::2], messages[1::2], strict=True)
        encoded = ((t, p if isinstance(p, bytes) else str(p).encode()) for t, p in pairs)
        heard = (Message(*pair, self.start_s + at_s, **options) for pair in encoded)
        with inbox.adding([item for message in heard for item in self.decoder.decode(message)]):
            self.decoder.save_births()

    def wait(self, until_s):
        self.now_s = until_s
        intake.sweep()

    def stored(self, channel):
        """Its readings by time."""
        table = Stored(self.machine.id).table((0, 4e9))
        pairs = zip(
            table.times_us / 1e6 - self.start_s, table.columns([channel])[:, 0], strict=True
        )
        return {round(time_s, 3): value for time_s, value in pairs if value == value}

    def seen(self, topic):
        return self.decoder.view.topics[topic]


@pytest.fixture
def wire(machine, monkeypatch):
    return Wire(machine, monkeypatch)
