"""One level of a server's tree, for the page on which admins map it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from asyncua import Client, ua
from django.utils.translation import gettext as _

from connectors.models import Identity, Server
from connectors.opcua import identity, sessions, values
from ml_core.errors import Refusal

OBJECTS = "i=85"
KINDS = (ua.NodeClass.Object, ua.NodeClass.Variable)
AT_ONCE = 100
TIMEOUT_S = 15


@dataclass
class Entry:
    address: str
    name: str
    is_variable: bool
    value: float | None = None
    unit: str = ""
    trouble: str = ""  # why it has no value now
    is_number: bool = False


def browse(server: Server, address: str, search: str = "") -> tuple[list[Entry], int]:
    """The first entries under a node that match a search, and how many match in all."""
    browsing = _browse(server, identity.get(), address, search)
    try:
        return asyncio.run(asyncio.wait_for(browsing, TIMEOUT_S))
    except Exception as error:  # asyncua lets out all kinds, and bare ones too
        raise Refusal(sessions.explain(error)) from None


async def _browse(
    server: Server, ours: Identity, address: str, search: str
) -> tuple[list[Entry], int]:
    async with sessions.session(server, ours) as client:
        namespaces = await client.get_namespace_array()
        try:
            parent = client.get_node(sessions.node_id(address, namespaces))
        except ValueError:
            raise Refusal(_("The server has no such node.")) from None
        children = [c for c in await parent.get_children_descriptions() if c.NodeClass in KINDS]
        found = [child for child in children if search.lower() in _name(child).lower()]
        found.sort(key=lambda child: (child.NodeClass, _name(child).lower()))
        entries = [
            Entry(
                sessions.address(child.NodeId, namespaces),
                _name(child),
                child.NodeClass == ua.NodeClass.Variable,
            )
            for child in found[:AT_ONCE]
        ]
        if variables := [entry for entry in entries if entry.is_variable]:
            await _read(
                client, variables, [sessions.node_id(v.address, namespaces) for v in variables]
            )
        return entries, len(found)


def _name(child: ua.ReferenceDescription) -> str:
    return child.DisplayName.Text or child.BrowseName.Name or ""


async def _read(client: Client, entries: Sequence[Entry], ids: Sequence[ua.NodeId]) -> None:
    nodes = [client.get_node(each) for each in ids]
    for entry, data in zip(entries, await client.read_attributes(nodes), strict=True):
        entry.value, entry.trouble = values.read(data)
        entry.is_number = values.may_be_number(data)
    step = ua.RelativePath.from_string(".EngineeringUnits")
    paths = [ua.BrowsePath(each, step) for each in ids]
    results = await client.uaclient.translate_browsepaths_to_nodeids(paths)
    pairs = zip(entries, results, strict=True)
    if measured := [(e, client.get_node(r.Targets[0].TargetId)) for e, r in pairs if r.Targets]:
        units = await client.read_values([node for _entry, node in measured])
        for (entry, _node), unit in zip(measured, units, strict=True):
            if isinstance(unit, ua.EUInformation):
                entry.unit = unit.DisplayName.Text or ""
