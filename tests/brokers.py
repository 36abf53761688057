"""A Mosquitto of one's own on a free port of this machine, and clients of it."""

import getpass
import os
import shutil
import socket
import subprocess
import threading
from contextlib import suppress

import pytest
from paho.mqtt import client as paho
from sparkplub_b_packets.core.sparkplug_b_pb2 import Payload

from tests.live.installation import until
from tests.services import free_port

PROGRAM = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
needs_mosquitto = pytest.mark.skipif(
    not PROGRAM and not os.environ.get("CI"), reason="needs Mosquitto"
)
DOUBLE = 10


class Mosquitto:
    """With its default limits, and persistence on as in Debian's configuration."""

    def __init__(self, folder, *lines):
        self.port, self.config, self.clients = free_port(), folder / "mosquitto.conf", []
        self.url = f"mqtt://127.0.0.1:{self.port}"
        usual = [f"user {getpass.getuser()}", "allow_anonymous true", "persistence true"]
        usual += [f"persistence_location {folder}/", f"listener {self.port} 127.0.0.1"]
        self.config.write_text("\n".join([*usual, *lines, ""]))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        for client in self.clients:
            client.disconnect()
        self.stop()

    def start(self):
        self.process = subprocess.Popen([PROGRAM, "-c", self.config], stderr=subprocess.DEVNULL)
        until(self._answers, 10)

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def client(self, name="", will=None, topic=None):
        """It keeps its session and reconnects. What comes on a topic gathers in `got`."""
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, name, clean_session=not name)
        client.got, ready = [], threading.Event()
        client.on_message = lambda _client, _data, message: client.got.append(message)
        client.on_subscribe = lambda *_: ready.set()
        client.on_connect = lambda *_: client.subscribe(topic, 1) if topic else ready.set()
        client.reconnect_delay_set(0.1, 0.1)
        if will:
            client.will_set(*will, qos=1)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        assert ready.wait(10)
        self.clients.append(client)
        return client

    def _answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


def sparkplug(seq, time_s, *metrics):
    """Each metric is a dict of its fields, with `value` for a double."""
    payload = Payload(seq=seq, timestamp=round(time_s * 1000))
    for fields in map(dict, metrics):
        if "value" in fields:
            fields |= {"double_value": fields.pop("value"), "datatype": DOUBLE}
        payload.metrics.add(**fields)
    return payload.SerializeToString()
