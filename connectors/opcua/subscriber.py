"""One subscription for each server, for as long as it is set up."""

import asyncio
from typing import Any

from connectors.models import Server

LOOKING_S = 1.0  # between two looks at what admins have set
LEAVING_S = 5.0


def run() -> None:
    asyncio.run(_supervise())


async def stop(task: asyncio.Task[None]) -> None:
    """An error in leaving the server takes the place of a cancellation, and the task goes on."""
    while task.cancel():
        await asyncio.wait([task], timeout=LEAVING_S)
    if not task.cancelled():
        task.result()


async def _supervise() -> None:
    """A server that is changed, or whose nodes are, is subscribed to afresh."""
    tasks: dict[tuple[int, Any], asyncio.Task[None]] = {}
    while True:
        wanted = {each async for each in Server.objects.values_list("id", "changed_at")}
        for key in tasks.keys() - wanted:
            await stop(tasks.pop(key))
        for key in wanted - tasks.keys():
            from connectors.opcua import subscription  # asyncua takes a while to import

            tasks[key] = asyncio.create_task(subscription.keep(key[0]))
        for task in tasks.values():
            if task.done():
                task.result()
        await asyncio.sleep(LOOKING_S)
