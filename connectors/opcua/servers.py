"""What admins set: the servers, whose certificates are trusted, and where each node goes."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from connectors import changes
from connectors.models import Node, Server
from connectors.samples import labelled, name_and_unit
from ml_core.errors import Refusal
from ml_core.examples import canonical
from plant import channels, locks, machines, names, people
from plant.errors import Conflict
from plant.models import Machine, Role, User

MOST_SERVERS, MOST_NODES = 100, 10_000  # the second is for each server
LONGEST_ADDRESS = 1000


@transaction.atomic
@locks.held("setup")
def save(
    server: Server, *, by: User | None, name: str, url: str, password: str = "", **fields: Any
) -> Server:
    """Given no password, it keeps the one it has, but never for another address or security."""
    people.require(by, Role.ADMIN)
    name, others = names.required(name), Server.objects.exclude(id=server.id)
    if others.filter(name__iexact=name).exists():
        raise Refusal(_("There is already a server named %s.") % name)
    if others.count() >= MOST_SERVERS:
        raise Refusal(_("There are %d servers, which is the limit.") % MOST_SERVERS)
    _check_url(url)
    if url != server.url:
        server.trusted = ""
    if url != server.url or fields.get("security", server.security) != server.security:
        server.password = ""
    vars(server).update(fields, name=name, url=url, password=password or server.password)
    if server.login != Server.Login.PASSWORD:
        server.username = server.password = ""
    elif not (server.username and server.password):
        raise Refusal(_("Give the user name and the password."))
    server.connected, server.trouble, server.offered, server.seen_at = False, "", None, None
    server.save()
    security = Server.Security(server.security).label
    said = _("Set up %(name)s at %(url)s, with the security: %(security)s")
    _changed(server, said % {"name": name, "url": url, "security": security}, by)
    return server


@transaction.atomic
def remove(server: Server, *, by: User | None) -> None:
    people.require(by, Role.ADMIN)
    changes.record(server, _("Removed %s") % server, by=by)
    server.delete()


@transaction.atomic
def trust(server: Server, sha256: str, *, by: User | None) -> None:
    """Trust the very certificate that the admin was shown."""
    people.require(by, Role.ADMIN)
    server.refresh_from_db()
    if not server.offered or server.offered["sha256"] != sha256:
        raise Conflict(_("The server no longer offers that certificate. Look again."))
    said = {"name": server, "thumbprint": server.offered["thumbprint"]}
    Server.objects.filter(id=server.id).update(trusted=sha256, offered=None, seen_at=None)
    _changed(server, _("Trusted the certificate %(thumbprint)s of %(name)s") % said, by)


@transaction.atomic
def map_nodes(
    server: Server, machine: Machine, chosen: Sequence[tuple[str, str]], *, by: User | None
) -> None:
    """Each is a node's address and its channel, as NAME or NAME [UNIT]."""
    people.require(by, Role.ADMIN)
    machines.require_in_service(machine := machines.lock(machine.id))
    if not chosen:
        raise Refusal(_("Tick the variables that you want to map."))
    if server.nodes.count() + len(chosen) > MOST_NODES:
        raise Refusal(_("A server can have up to %d mapped nodes.") % MOST_NODES)
    named = [name_and_unit(channel) for _address, channel in chosen]
    for why in channels.objections(machine, named).values():
        raise Refusal(why)
    taken, nodes = set(Node.objects.filter(machine=machine).values_list("key", flat=True)), []
    for (address, _channel), (name, unit) in zip(chosen, named, strict=True):
        if len(address) > LONGEST_ADDRESS or not address.isprintable():
            raise Refusal(_("%s: its node's address is too long, or not plain text.") % name)
        if (key := canonical(name)) in taken:
            said = {"name": name, "machine": machine}
            raise Refusal(_("Another node feeds %(name)s on %(machine)s. Rename one.") % said)
        taken.add(key)
        label = labelled(name, unit)
        nodes.append(Node(server=server, address=address, machine=machine, channel=label, key=key))
    Node.objects.bulk_create(nodes)
    detail = ngettext(
        "Mapped %(count)d node of %(name)s to %(machine)s",
        "Mapped %(count)d nodes of %(name)s to %(machine)s",
        len(nodes),
    )
    _changed(server, detail % {"count": len(nodes), "name": server, "machine": machine}, by)


@transaction.atomic
def unmap(node: Node, *, by: User | None) -> None:
    people.require(by, Role.ADMIN)
    said = {"name": node.server, "channel": node.channel, "machine": node.machine}
    _changed(node.server, _("%(name)s no longer feeds %(channel)s on %(machine)s") % said, by)
    node.delete()


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        sound = parts.scheme == "opc.tcp" and parts.port and (parts.hostname or "").encode("idna")
    except ValueError:
        sound = False
    if not sound or "@" in url or " " in url or not url.isprintable():
        raise Refusal(_("Give an address like opc.tcp://plc-1:4840, with no login in it."))


def _changed(server: Server, detail: str, by: User | None) -> None:
    Server.objects.filter(id=server.id).update(changed_at=timezone.now())
    changes.record(server, detail, by=by)
