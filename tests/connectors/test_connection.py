"""Against a real Mosquitto."""

import subprocess
from contextlib import suppress
from urllib.parse import quote

import pytest
from paho.mqtt import client as paho
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from connectors import failures
from connectors.models import Broker, Mapping
from connectors.mqtt import address, listener, mappings, receipts
from connectors.mqtt.connection import Connection, Lost
from connectors.mqtt.decoding import Decoder
from connectors.mqtt.routes import Routes
from ml_core.errors import Refusal
from tests.brokers import Mosquitto, needs_mosquitto
from tests.live.installation import until
from tests.services import free_port

pytestmark = needs_mosquitto
PASSWORD = "p@ss/w#rd?"


@pytest.mark.parametrize(
    "url",
    [
        "http://u:secret@host",
        "mqtt://u:secret#1@host",
        "mqtt://u:secret/1@host",
        "mqtt://u:12?secret@host",
        "mqtt://u:secret@host:port",
        "mqtt://u:secret@host?ca=x",
        "mqtts://u:secret@host?ca=secret",
        "mqtts://host?password=secret",
    ],
)
def test_a_bad_url_is_refused_and_not_quoted(url):
    with pytest.raises(Refusal, match="HARKEN_MQTT_URL") as refusal:
        address.parse(url).tls()
    assert "secret" not in str(refusal.value)


def test_tls_with_a_private_ca_a_client_certificate_and_a_password(tmp_path):
    def certify(name, *options):
        command = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-subj", f"/CN={name}"]
        command += ["-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", f"{name}.key", "-out", name]
        subprocess.run([*command, *options], cwd=tmp_path, check=True, capture_output=True)

    def why(url):
        with pytest.raises((Lost, OSError)) as failure:
            Connection(address.parse(url), "harken")
        return str(failure.value) if failure.type is Lost else failures.explain(failure.value)

    certify("ca", "-addext", "keyUsage=keyCertSign")
    certify("broker", "-CA", "ca", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1")
    certify("client", "-CA", "ca", "-CAkey", "ca.key")
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "logins", "u", PASSWORD], check=True)
    files = {
        "cafile": "ca",
        "certfile": "broker",
        "keyfile": "broker.key",
        "password_file": "logins",
    }
    lines = [f"{option} {tmp_path / name}" for option, name in files.items()]
    with Mosquitto(tmp_path, *lines, "require_certificate true") as broker:
        url = f"mqtts://u:{quote(PASSWORD, '')}@127.0.0.1:{broker.port}"
        ca, ours = f"?ca={tmp_path}/ca", f"&cert={tmp_path}/client&key={tmp_path}/client.key"
        assert Connection(address.parse(url + ca + ours), "harken").resumed is False
        assert "not trusted" in why(url)
        assert "mismatch" in why(url.replace("127.0.0.1", "localhost") + ca + ours)
        assert "client certificate" in why(url + ca)
        assert "password" in why(url.replace("u:", "u:x") + ca + ours)
        assert "mqtts://" in why(broker.url)
    assert "Nothing is listening" in why(f"mqtt://127.0.0.1:{free_port()}")


def test_properties_that_paho_cannot_read_block_nothing(tmp_path):
    """Mosquitto passes them on, and would send the message again after each reconnection."""
    with Mosquitto(tmp_path) as broker:
        connection = Connection(address.parse(broker.url), "harken")
        connection.subscribe(["t"], [])
        until(lambda: connection.listen(0.1) or connection.answers, 10)
        sender = paho.Client(paho.CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
        sender.connect("127.0.0.1", broker.port)
        marked = Properties(PacketTypes.PUBLISH)
        marked.UserProperty = "site", "\ufeff" + "a name read from a file " * 10
        for qos in (0, 1):
            sender.publish("t", qos, qos, properties=marked)
        until(lambda: sender.loop(0) or (connection.listen(0.1) and connection.heard[1:]), 10)
    assert [message.payload for message, _s in connection.heard] == [b"0", b"1"]


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_what_is_not_acknowledged_comes_again_and_is_stored_once(
    wire, tmp_path, monkeypatch, version
):
    """One run dies before its commit, and the next between its commit and its acks."""

    def run(**failing):
        connection = Connection(address.parse(f"{broker.url}?version={version}"), "harken")
        session = listener.Session(connection, Broker.get(), Decoder(Routes([], {})), None)
        listen, quiet = connection.listen, []

        def until_quiet(timeout_s):
            quiet.append(not (news := listen(timeout_s)))
            if quiet[-12:] == [True] * 12:
                raise Lost
            return news

        vars(connection).update(failing, listen=until_quiet)
        session.run()

    def die(*_):
        raise SystemExit

    mappings.save(Mapping(), by=None, topic="t", machine=wire.machine)
    with Mosquitto(tmp_path) as broker:
        run()
        sender = broker.client()
        for number in range(50):
            sender.publish("t", number, qos=1).wait_for_publish()
        with monkeypatch.context() as patch, suppress(SystemExit):
            patch.setattr(Decoder, "save_births", die)
            run()
        with pytest.raises(SystemExit):
            run(ack=die)
        run()
    wire.wait(4 * 3600)
    assert sum(block.rows for block in wire.machine.blocks.all()) == 50


def test_a_packet_id_that_has_come_round_again_is_no_duplicate(db):
    message, book = paho.MQTTMessage(1, b"t"), receipts.Book()
    message.dup = True
    book.add([receipts.mark(message)])
    assert receipts.Book().has(message)
    book.add([0] * receipts.WINDOW)
    assert not receipts.Book().has(message)
