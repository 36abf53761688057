"""A session with a server, secured as its admin chose, and why one failed."""

import asyncio
import logging
import struct
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from urllib.parse import quote, unquote

from asyncua import Client, ua
from asyncua.crypto import security_policies, uacrypto
from asyncua.ua import ua_binary
from django.utils.translation import gettext as _

from connectors import failures
from connectors.models import Identity, Server
from connectors.opcua import identity
from ml_core.errors import Refusal

TIMEOUT_S = 4.0
SESSION_MS = 60_000  # small servers have few sessions, so a lost one must not linger
POLICIES = (  # the best first; the older ones rest on SHA-1
    security_policies.SecurityPolicyAes256Sha256RsaPss,
    security_policies.SecurityPolicyAes128Sha256RsaOaep,
    security_policies.SecurityPolicyBasic256Sha256,
)
MODES = {
    Server.Security.ENCRYPTED.value: ua.MessageSecurityMode.SignAndEncrypt,
    Server.Security.SIGNED.value: ua.MessageSecurityMode.Sign,
    Server.Security.NONE.value: ua.MessageSecurityMode.None_,
}

log = logging.getLogger(__name__)


class Untrusted(Refusal):
    def __init__(self, offered: dict[str, str]) -> None:
        super().__init__(_("Its certificate waits for an admin to trust it."))
        self.offered = offered


@asynccontextmanager
async def session(server: Server, ours: Identity) -> AsyncIterator[Client]:
    """On a secured connection, no login is sent until the server's certificate is trusted."""
    client = Client(server.url, TIMEOUT_S, watchdog_intervall=TIMEOUT_S)
    client.name = client.description = "Harken"
    client.application_uri, client.session_timeout = ours.uri, SESSION_MS
    await _secure(client, server, ours)
    if server.login == Server.Login.PASSWORD:
        client.set_user(server.username)
        client.set_password(server.password)
    elif server.login == Server.Login.CERTIFICATE:
        await client.load_client_certificate(bytes(ours.certificate), "der")
        await client.load_private_key(bytes(ours.key), extension="der")
    await client.connect()
    try:
        yield client
    finally:
        await asyncio.shield(client.disconnect())


async def _secure(client: Client, server: Server, ours: Identity) -> None:
    mode = MODES[server.security]
    endpoints = await client.connect_and_get_server_endpoints()
    offered = {e.SecurityPolicyUri: e for e in endpoints if e.SecurityMode == mode}
    policy = next((each for each in POLICIES if each.URI in offered), None)
    if not offered or (server.security != Server.Security.NONE and not policy):
        said = Server.Security(server.security).label
        raise Refusal(_("It does not offer the security “%s”. Choose another.") % said)
    if policy:
        chain = offered[policy.URI].ServerCertificate or b""
        theirs = uacrypto.der_from_x509(uacrypto.x509_from_der(chain))
        if (described := identity.described(theirs))["sha256"] != server.trusted:
            raise Untrusted(described)
        await client.set_security(
            policy, bytes(ours.certificate), bytes(ours.key), None, theirs, mode
        )


def explain(error: BaseException) -> str:
    if isinstance(error, OSError):
        return failures.explain(error)
    if isinstance(error, Refusal):
        return str(error)
    if refuses_login(error):
        return _("It refuses the login.")
    if status(error).startswith(("BadCertificate", "BadSecurityChecks")):
        return _("It refuses Harken's certificate. Have the server trust it.")
    if said := status(error):
        return _("It says %s.") % said
    log.warning("An OPC UA server was not understood: %r", error)
    return _("Its answer could not be understood.")


def refuses_login(error: BaseException) -> bool:
    return status(error).startswith(("BadUser", "BadIdentityToken"))


def status(error: BaseException) -> str:
    return ua.StatusCode(error.code).name if isinstance(error, ua.UaStatusCodeError) else ""


def address(node_id: ua.NodeId, namespaces: Sequence[str]) -> str:
    """A server may number its namespaces differently after a restart, but their URIs stay."""
    bare = ua.NodeId(node_id.Identifier).to_string()
    if not 0 < node_id.NamespaceIndex < len(namespaces):
        return node_id.to_string()
    return f"nsu={quote(namespaces[node_id.NamespaceIndex], ':/')};{bare}"


def node_id(address: str, namespaces: Sequence[str]) -> ua.NodeId:
    """It is a ValueError if the server has no such namespace, or it is no address."""
    index = None
    if address.startswith("nsu="):
        uri, _sign, address = address.removeprefix("nsu=").partition(";")
        index = namespaces.index(unquote(uri))
    named = address.startswith("s=")  # asyncua would cut such a name at a semicolon
    try:
        found = ua.NodeId(ua.String(address[2:])) if named else ua.NodeId.from_string(address)
        ua_binary.nodeid_to_binary(found)
    except (ua.UaError, struct.error) as error:
        raise ValueError(address) from error
    return found if index is None else ua.NodeId(found.Identifier, ua.Int16(index))
