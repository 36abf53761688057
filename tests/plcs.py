"""An OPC UA server on a free port of this machine, with a simulated pump in it."""

import asyncio
import socket
import threading
from datetime import UTC, datetime

from asyncua import Server, ua
from asyncua.crypto import cert_gen
from asyncua.crypto.permission_rules import User, UserRole
from cryptography.x509.oid import ExtendedKeyUsageOID

from tests.services import free_port

URI, PASSWORD = "urn:plant;line 1", "the PLC's own password"
POLICIES = [
    ua.SecurityPolicyType.NoSecurity,
    ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt,
]


class Plc:
    def __init__(self, folder):
        self.folder, self.url = folder, f"opc.tcp://127.0.0.1:{free_port()}"
        self.logins, self.loop = [], asyncio.new_event_loop()

    def __enter__(self):
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self._do(self._build())
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._do(self._cancel_the_rest())
        self.loop.call_soon_threadsafe(self.loop.stop)

    def start(self):
        self._do(self.server.start())

    def stop(self):
        self._do(self.server.stop())

    def write(self, name, value, status=ua.StatusCodes.Good, time_s=None):
        stamp = datetime.fromtimestamp(time_s, UTC) if time_s else datetime.now(UTC)
        data = ua.DataValue(
            ua.Variant.from_python(value), ua.StatusCode(status), SourceTimestamp=stamp
        )
        self._do(self.server.write_attribute_value(self.nodes[name].nodeid, data))

    def remove(self, name):
        self._do(self.nodes.pop(name).delete())

    def get_user(self, _server, username=None, password=None, certificate=None):
        self.logins.append((username, password))
        if (username, password) == ("harken", PASSWORD) or (certificate and not username):
            return User(UserRole.User)
        return None

    def _do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(120)

    async def _cancel_the_rest(self):
        rest = asyncio.all_tasks() - {asyncio.current_task()}
        for task in rest:
            task.cancel()
        await asyncio.gather(*rest, return_exceptions=True)

    async def _build(self):
        self.server = server = Server(user_manager=self)
        await server.init()
        server.set_endpoint(self.url)
        server.set_security_policy(POLICIES)
        key, certificate = self.folder / "plc.pem", self.folder / "plc.der"
        uses, uri = [ExtendedKeyUsageOID.SERVER_AUTH], server.get_application_uri()
        await cert_gen.setup_self_signed_certificate(
            key, certificate, uri, socket.gethostname(), uses, {}
        )
        await server.load_certificate(certificate)
        await server.load_private_key(key)
        space = await server.register_namespace(URI)
        pump = await server.nodes.objects.add_folder(space, "Pump 1")
        self.nodes = {
            name: await pump.add_variable_with_id(
                ua.NodeId(f"Pump;{name}", space),
                ua.QualifiedName(name, space),
                ua.Variant.from_python(value),
            )
            for name, value in {"Pressure": 4.0, "Speed": 1450.0, "Recipe": "A"}.items()
        }
        unit = ua.EUInformation(DisplayName=ua.LocalizedText("bar"))
        await self.nodes["Pressure"].add_property_with_id(
            ua.NodeId(0, space), ua.QualifiedName("EngineeringUnits"), ua.Variant.from_python(unit)
        )
