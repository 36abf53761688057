"""Staying subscribed to one server's mapped nodes."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from asgiref.sync import sync_to_async
from asyncua import Client, ua
from asyncua.common.subscription import Subscription as Monitor
from django import db
from django.utils.translation import gettext as _

from connectors import failures, inbox
from connectors.models import Node, Server
from connectors.opcua import identity, sessions, values
from connectors.samples import OPC_UA, Item, News, Sample, Signal
from ml_core.errors import Refusal
from plant import readings

PUBLISHING_MS, SAMPLING_MS, QUEUE = 250, 250, 20
COMMIT_S, NOTE_S, RETRY_S = 0.25, 2.0, 30.0
LOGIN_WAITS = 60  # usual pauses after a refused login, lest the server lock the account
AT_ONCE = 500  # nodes in one request, which servers limit


async def keep(server_id: int) -> None:
    if not (server := await Server.objects.filter(id=server_id).afirst()):
        return
    ours, pause_s = await sync_to_async(identity.get)(), 0.0
    nodes = [node async for node in server.nodes.all()]
    while True:
        began_s, subscription = time.monotonic(), Subscription(server)
        try:
            async with sessions.session(server, ours) as client:
                try:
                    await subscription.follow(client, nodes)
                finally:  # at once, since leaving a dead server takes a while
                    await asyncio.shield(subscription.end())
        except db.Error:  # samples, or the news that they hold no longer, are not stored
            raise
        except Exception as error:  # whatever one server does, the others go on
            offered = error.offered if isinstance(error, sessions.Untrusted) else None
            trouble = sessions.explain(error)
            for _wait in range(LOGIN_WAITS if sessions.refuses_login(error) else 1):
                await sync_to_async(server.note)(connected=False, trouble=trouble, offered=offered)
                pause_s = failures.next_pause_s(pause_s, time.monotonic() - began_s)
                await asyncio.sleep(pause_s)
                began_s = time.monotonic()


@dataclass
class Subscription:
    server: Server
    mapped: dict[ua.NodeId, list[Node]] = field(default_factory=lambda: defaultdict(list))
    items: list[Item] = field(default_factory=list)
    latest: dict[str, list[Any]] = field(default_factory=dict)
    begun: set[ua.NodeId] = field(default_factory=set)
    lag_s: float = 0.0  # by which the server's clock is behind ours
    broken: bool = False

    @property
    def tag(self) -> str:
        return f"server {self.server.id}"

    async def follow(self, client: Client, nodes: list[Node]) -> None:
        """Until the connection fails."""
        clock = await client.get_node(ua.NodeIds.Server_ServerStatus_CurrentTime).read_value()
        self.lag_s = time.time() - clock.timestamp()
        readings.check_clock((clock.timestamp(), clock.timestamp()))
        subscription = await client.create_subscription(PUBLISHING_MS, self)
        absent, tried_s, noted_s = nodes, -RETRY_S, -NOTE_S
        while True:
            if absent and time.monotonic() - tried_s >= RETRY_S:  # a PLC may still be loading
                absent, tried_s = await self._add(client, subscription, absent), time.monotonic()
            await self._commit()
            if time.monotonic() - noted_s >= NOTE_S:
                if await client.nodes.server_state.read_value() != ua.ServerState.Running:
                    raise Refusal(_("The server says that it is not running."))
                state = {"connected": True, "trouble": "", "offered": None}
                await sync_to_async(self.server.note)(**state, latest=dict(self.latest))
                noted_s = time.monotonic()
            await asyncio.sleep(COMMIT_S)
            if self.broken:
                raise ConnectionError

    async def end(self) -> None:
        self.items.append(Signal(News.ENDED, self.tag, time.time()))
        await self._commit()

    def datachange_notification(self, node: Any, _value: object, notice: Any) -> None:
        data, now_s = notice.monitored_item.Value, time.time()
        value, trouble = values.read(data)
        stamp = data.SourceTimestamp or data.ServerTimestamp
        # The first is no change, only what holds. A bad one may bear the time of the last good.
        standing, time_s = node.nodeid not in self.begun, now_s - self.lag_s
        self.begun.add(node.nodeid)
        if value is not None and stamp and not standing:
            try:
                readings.check_clock((stamp.timestamp(), stamp.timestamp()))
                time_s = stamp.timestamp()
            except Refusal as refusal:
                value, trouble = None, str(refusal)
        for each in self.mapped[node.nodeid]:
            self.latest[str(each.id)] = [value, time_s, trouble]
            tags = (OPC_UA, self.tag)
            self.items.append(
                Sample(each.machine_id, now_s, time_s, {each.channel: value}, "", tags, standing)
            )

    def status_change_notification(self, _notice: object) -> None:
        self.broken = True

    async def _add(self, client: Client, subscription: Monitor, nodes: list[Node]) -> list[Node]:
        """Gives those that the server would not have."""
        namespaces, absent, wanted = await client.get_namespace_array(), [], defaultdict(list)
        for node in nodes:
            try:
                wanted[sessions.node_id(node.address, namespaces)].append(node)
            except ValueError:
                absent.append((node, "BadNodeIdUnknown"))
        self.mapped.update(wanted)
        ids = list(wanted)
        for first in range(0, len(ids), AT_ONCE):
            some = ids[first : first + AT_ONCE]
            results = await subscription.subscribe_data_change_many(
                list(map(client.get_node, some)), queuesize=QUEUE, sampling_interval=SAMPLING_MS
            )
            for node_id, result in zip(some, results, strict=True):
                if isinstance(result, ua.UaStatusCodeError):
                    absent += [(node, sessions.status(result)) for node in wanted[node_id]]
        for node, why in absent:
            self.latest[str(node.id)] = [None, None, _("The server will not send it: %s.") % why]
        return [node for node, _why in absent]

    async def _commit(self) -> None:
        items, self.items = self.items, []
        if items:
            await sync_to_async(inbox.add)(items)
