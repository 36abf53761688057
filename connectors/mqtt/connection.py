"""One connection to the broker: paho's client, and what it has heard since it was last asked."""

import time
from collections.abc import Collection
from typing import Any

from django.utils.translation import gettext as _
from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from connectors.mqtt.address import Address
from connectors.mqtt.receipts import WINDOW

KEEPALIVE_S = 15
SESSION_S = 7 * 86_400
MAX_PACKET_BYTES = 16 * 2**20  # the broker drops a larger one unseen
AT_ONCE = 50
BAD_LOGIN, OLD_BROKER, TAKEN_OVER = (134, 135), 132, 142  # reason codes


class Lost(Exception):
    """Its text says why, in plain words."""


class Client(paho.Client):
    def _handle_publish(self) -> MQTTErrorCode:
        """Cut out a message's properties, which we never use.

        paho hangs up on some that brokers pass on, such as a text with a byte order mark. That
        message would come first on every new connection, and block all behind it.
        """
        if self.protocol == paho.MQTTv5:
            packet, has_id = self._in_packet["packet"], bool(self._in_packet["command"] & 0b110)
            start = 2 + int.from_bytes(packet[:2]) + 2 * has_id
            length, digits = VariableByteIntegers.decode(packet[start : start + 4])
            packet[start : start + digits + length] = b"\0"
        return super()._handle_publish()


class Connection:
    def __init__(self, address: Address, client_id: str) -> None:
        """It is open when this returns. Nothing is acknowledged unless `ack` is called."""
        self.heard: list[tuple[paho.MQTTMessage, float]] = []
        self.answers: dict[int, list[ReasonCode]] = {}  # by the id of what we sent at QoS 1
        self.resumed: bool | None = None  # whether the broker had kept our session
        self.drained = True  # whether the last listening left nothing unread
        self._why, self._old = "", address.is_old
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            address.options.get("client_id", client_id),
            clean_session=False if self._old else None,
            protocol=paho.MQTTv311 if self._old else paho.MQTTv5,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        client.username_pw_set(address.username, address.password)
        if context := address.tls():
            client.tls_set_context(context)
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_message = self._on_message
        client.on_subscribe = lambda _client, _data, mid, codes, _p: self._answer(mid, codes)
        client.on_publish = lambda _client, _data, mid, code, _p: self._answer(mid, [code])
        client.connect(address.host, address.port, KEEPALIVE_S, **self._session())
        while self.resumed is None:
            self.listen(1)

    def listen(self, timeout_s: float) -> list[paho.MQTTMessage]:
        """The messages that come within that time, which are added to those heard."""
        before = len(self.heard)
        failed = self._client.loop(timeout_s)
        for count in range(before + 1, before + AT_ONCE):  # no need to wait while they keep coming
            if failed or len(self.heard) < count:
                break
            failed = self._client.loop_read()
        self.drained = len(self.heard) < before + AT_ONCE
        if failed:
            raise Lost(self._why or self._lost())
        return [message for message, _s in self.heard[before:]]

    def ack(self, message: paho.MQTTMessage) -> None:
        self._client.ack(message.mid, message.qos)

    def subscribe(self, filters: Collection[str], instead_of: Collection[str]) -> int:
        """Even a repeat has the broker send its retained messages, marked as such."""
        if dropped := [each for each in instead_of if each not in filters]:
            self._client.unsubscribe(dropped)
        options: Any = 1 if self._old else SubscribeOptions(qos=1, noLocal=True)
        return self._client.subscribe([(each, options) for each in filters])[1] or 0

    def publish(self, topic: str, payload: bytes | str, qos: int) -> int:
        return self._client.publish(topic, payload, qos).mid

    def _session(self) -> dict[str, Any]:
        if self._old:
            return {}
        properties = Properties(PacketTypes.CONNECT)
        properties.SessionExpiryInterval = SESSION_S
        properties.ReceiveMaximum = WINDOW
        properties.MaximumPacketSize = MAX_PACKET_BYTES
        return {"clean_start": False, "properties": properties}

    def _answer(self, mid: int, codes: list[ReasonCode]) -> None:
        self.answers[mid] = codes

    def _on_message(self, _client: Any, _data: Any, message: paho.MQTTMessage) -> None:
        message.properties = None  # even empty, they take kilobytes, and slow a large batch down
        self.heard.append((message, time.time()))

    def _on_connect(self, _client: Any, _data: Any, flags: Any, code: Any, _p: Any) -> None:
        if code.value in BAD_LOGIN:
            self._why = _("It refuses the user name, the password or the certificate.")
        elif code.value == OLD_BROKER:
            self._why = _("It does not speak MQTT 5. Add ?version=3.1.1 to its URL.")
        elif code.is_failure:
            self._why = _("It refuses the connection: %s.") % code
        else:
            self.resumed = flags.session_present

    def _on_disconnect(self, _client: Any, _data: Any, flags: Any, code: Any, _p: Any) -> None:
        if code.value == TAKEN_OVER:
            self._why = _("Another client has connected with Harken's client id.")
        elif flags.is_disconnect_packet_from_server:
            self._why = _("The broker ended the connection: %s.") % code

    def _lost(self) -> str:
        if self.resumed is None:
            return _(
                "It hangs up. Check the port, mqtt:// or mqtts://, and the client certificate."
            )
        return _("The connection was lost.")
