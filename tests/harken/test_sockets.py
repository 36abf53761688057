"""The socket inside the test's own process. tests/live has it behind a real server."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from asgiref.testing import ApplicationCommunicator
from django.conf import settings
from django.db import OperationalError

from harken import relay, sockets
from plant import bell, events
from plant import people as service

publish = sync_to_async(lambda id: events.publish(events.Topic.ALARM, id))


@pytest.fixture
def opened(people, monkeypatch):
    """`async with opened(header=value) as page`: by default with the operator's token."""
    monkeypatch.setattr(sockets, "relay", relay.Relay())
    token = {"authorization": f"Bearer {service.issue_token(people['operator'])}"}

    @asynccontextmanager
    async def opened(query="", **headers):
        scope = {"type": "websocket", "path": sockets.PATH, "query_string": query.encode()}
        scope["headers"] = [(k.encode(), v.encode()) for k, v in (headers or token).items()]
        page = ApplicationCommunicator(sockets.EventsConsumer.as_asgi(), scope)
        await page.send_input({"type": "websocket.connect"})
        assert (await page.receive_output(30))["type"] == "websocket.accept"
        assert (await heard(page))["events"] == []
        yield page
        await page.send_input({"type": "websocket.disconnect", "code": 1000})
        await page.wait(30)

    return opened


async def heard(page):
    message = await page.receive_output(30)
    return json.loads(message["text"]) if "text" in message else message


async def closing_code(page):
    while (message := await heard(page)).get("type") != "websocket.close":
        pass
    return message.get("code")


def test_many_sockets_share_one_read_of_each_event(opened, monkeypatch):
    read, rows = events._read, []
    monkeypatch.setattr(events, "_read", lambda which: rows.extend(news := read(which)) or news)

    async def run():
        async with opened() as first, opened() as second, opened() as third:
            await sync_to_async(rows.clear)()
            await publish(7)
            return [(await heard(page))["events"][0]["id"] for page in (first, second, third)]

    assert async_to_sync(run)() == [7, 7, 7]
    assert len(rows) == 1


def test_a_page_that_missed_too_much_is_told_to_look_afresh(opened, monkeypatch):
    monkeypatch.setattr(events, "AT_ONCE", 2)

    async def run():
        async with opened("after=0") as page:
            return await heard(page)

    message = async_to_sync(run)()
    assert (message["incomplete"], message["number"]) == (True, events.latest_number())


@pytest.mark.parametrize("by", ["token", "login"])
def test_a_disabled_user_loses_open_sockets(opened, people, client, monkeypatch, by):
    monkeypatch.setattr(sockets, "HEARTBEAT_S", 0.01)
    client.force_login(people["operator"], "django.contrib.auth.backends.ModelBackend")
    login = {"cookie": f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"}

    async def run():
        async with opened(**login if by == "login" else {}) as page:
            await sync_to_async(service.set_enabled)(people["operator"], False, by=people["admin"])
            return await closing_code(page)

    assert async_to_sync(run)() == sockets.SIGNED_OUT


def test_sockets_close_while_the_database_is_away_and_work_again_after(opened, monkeypatch):
    def fail(_reader):
        raise OperationalError

    async def run():
        with monkeypatch.context() as outage:
            async with opened() as page:
                outage.setattr(events.Reader, "read", fail)
                assert await closing_code(page) != sockets.SIGNED_OUT
        async with opened() as page:
            await publish(7)
            return await heard(page)

    assert async_to_sync(run)()["events"][0]["id"] == 7


@pytest.mark.production
def test_redis_wakes_the_sockets(opened, monkeypatch):
    monkeypatch.setattr(relay, "POLL_S", 600)
    monkeypatch.setattr(relay, "POLL_WITH_BELL_S", 600)

    async def run():
        async with opened() as page:
            await asyncio.to_thread(bell.listening.wait, 30)
            for id in (7, 8):
                await publish(id)
                bell.ring()  # as the commit would
                assert (await heard(page))["events"][0]["id"] == id
                await asyncio.sleep(2 * relay.BREATH_S)

    async_to_sync(run)()


@pytest.mark.parametrize(
    ("scheme", "host", "origin", "foreign"),
    [
        ("ws", "plant:8000", "http://plant:8000", False),
        ("ws", "[::1]:8000", "http://[::1]:8000", False),
        ("wss", "Plant.example", "https://plant.example", False),
        ("wss", "plant.example:443", "https://plant.example", False),
        ("ws", "plant.example", "https://plant.example", False),  # a proxy that is not believed
        ("wss", "plant.example", "http://plant.example", True),
        ("wss", "plant.example", "https://plant.example:8443", True),
        ("wss", "plant.example:8443", "https://plant.example", True),
        ("wss", "plant.example", "https://other.plant.example", True),
        ("ws", "plant:8000", "null", True),
        ("ws", "plant:8000", "http://[", True),
    ],
)
def test_only_this_sites_pages_may_open_it(scheme, host, origin, foreign):
    headers = [(b"host", host.encode()), (b"origin", origin.encode())]
    assert sockets.is_foreign({"scheme": scheme, "headers": headers}) == foreign
