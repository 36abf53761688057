"""A real `harken serve` on a Mosquitto with its default limits, fed simulated readings at QoS 1."""

import socket
import struct
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks import report
from tests.brokers import Mosquitto
from tests.live.installation import Installation, until

MACHINES, CHANNELS, FIELDS = 100, 50, 10
RATE, SECONDS, PULSES = 5000, 30, 50
MAP = """
from connectors.models import Mapping
from connectors.mqtt import mappings
from plant import machines
for number in range({machines}):
    machines.add(machines.described(f"m{{number}}"), by=None)
mappings.save(Mapping(), by=None, topic="plant/{{machine}}/#")
"""

Messages = list[tuple[str, bytes]]


def run(data: Path) -> None:
    header = ["payload", "sent a second", "stored", "until the last is acknowledged, and is a row"]
    header += ["processor time a message, in `connections` and in all"]
    rows = [measure("bare", RATE), measure("JSON", RATE), measure("bare", RATE, "3.1.1")]
    report.table("MQTT", header, rows)


def measure(kind: str, rate: int, version: str = "5") -> list[str]:
    with tempfile.TemporaryDirectory() as folder, Mosquitto(Path(folder)) as broker:
        harken = Installation(Path(folder))
        harken.env["HARKEN_MQTT_URL"] = f"{broker.url}?version={version}"
        harken.start()
        try:
            harken.python(MAP.format(machines=MACHINES))
            return [f"{kind}, MQTT {version}", *_feed(harken, broker, kind, rate)]
        finally:
            harken.stop()


def _feed(harken: Installation, broker: Mosquitto, kind: str, rate: int) -> list[str]:
    def used_s() -> np.ndarray:
        used = {child.cmdline()[-1]: sum(child.cpu_times()[:2]) for child in harken.children()}
        return np.array([used["connections"], sum(used.values())])

    def is_idle() -> bool:
        before_s = used_s()
        time.sleep(2)
        return (used_s() - before_s)[1] < 0.3

    def last_commit_s() -> float | None:
        """A batch is acknowledged as soon as it is committed."""
        nonlocal committed_s
        [(newest_s, busy)] = harken.ask(
            "select max(at_s), (select max(busy) from connectors_intake) from connectors_batch"
        )
        committed_s = newest_s or committed_s
        return None if newest_s or busy else committed_s

    until(lambda: harken.ask("select 1 from connectors_broker where followed != '[]'"))
    until(is_idle)  # the workers warm up
    before_s, began_s, count, committed_s = used_s(), time.time(), rate * SECONDS, 0.0
    with _firehose(broker.port) as send:
        for number, messages in enumerate(_pulses(kind, rate)):
            time.sleep(max(began_s + number / PULSES - time.time(), 0))
            send(messages)
    ended_s = time.time()
    acknowledged_s, stored_s = until(last_commit_s, 300) - ended_s, time.time() - ended_s
    cost_us = (used_s() - before_s) / count * 1e6
    readings = sum(np.isfinite(harken.readings(f"m{n}").values).sum() for n in range(MACHINES))
    return [
        f"{count / (ended_s - began_s):,.0f}",
        f"{readings // (FIELDS if kind == 'JSON' else 1):,} of {count:,}",
        f"{acknowledged_s:.1f} s, {stored_s:.1f} s",
        "{:.0f} µs, {:.0f} µs".format(*cost_us),
    ]


@contextmanager
def _firehose(port: int) -> Iterator[Callable[[Messages], None]]:
    """A publisher that writes its packets itself, since paho would take half of a core for it."""
    ids = cycle(range(1, 65536))

    def packet(topic: str, payload: bytes) -> bytes:
        body = (
            struct.pack("!H", len(topic)) + topic.encode() + struct.pack("!H", next(ids)) + payload
        )
        high, low = divmod(len(body), 128)
        return bytes([0x32, low | 128, high] if high else [0x32, low]) + body

    def drain() -> None:
        while link.recv(2**16):
            time.sleep(0.02)

    with socket.create_connection(("127.0.0.1", port)) as link:
        link.sendall(b"\x10\x0d\x00\x04MQTT\x04\x02\x01\x00\x00\x01p")  # CONNECT
        (reader := threading.Thread(target=drain)).start()
        yield lambda messages: link.sendall(b"".join(packet(*each) for each in messages))
        link.sendall(b"\xe0\x00")  # DISCONNECT
        reader.join()


def _pulses(kind: str, rate: int) -> Iterator[Messages]:
    """Bare numbers carry no time. JSON does, with ten readings in each message."""
    noise, size = np.random.default_rng(0), rate // PULSES
    fields = ",".join(f'"c{number}":%.4f' for number in range(FIELDS))
    for first in range(0, rate * SECONDS, size):
        values, now_s, pulse = noise.normal(50, 1, (size, FIELDS)).tolist(), time.time(), []
        for number, row in enumerate(values, first):
            if kind == "bare":
                topic = f"plant/m{number // CHANNELS % MACHINES}/c{number % CHANNELS}"
                pulse.append((topic, b"%.4f" % row[0]))
            else:
                body = f'{{"time":{now_s + (number - first) * 2e-6:.6f},{fields % tuple(row)}}}'
                pulse.append((f"plant/m{number % MACHINES}", body.encode()))
        yield pulse
