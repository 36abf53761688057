import asyncio
from contextlib import suppress
from unittest.mock import Mock

import hypothesis
import pytest
from asgiref.sync import async_to_sync
from asyncua import ua
from django.db import OperationalError
from django.urls import reverse
from hypothesis import strategies as st

from connectors import running
from connectors.models import Server
from connectors.opcua import identity, servers, sessions, subscriber, subscription
from harken.launcher import Child
from ml_core.errors import Refusal
from plant.errors import Conflict
from plant.models import AuditEntry

LOGIN = {"name": "PLC", "security": "encrypted", "login": "password", "username": "u"}
URL = "opc.tcp://127.0.0.1:4840"


@pytest.fixture
def server(db):
    return servers.save(Server(), by=None, url=URL, password="hunter2", **LOGIN)


def test_no_process_runs_until_something_is_set_up(db, settings):
    child = Child(["connections"], is_needed=running.is_needed)
    child.tend()
    assert child.process is None
    settings.MQTT_URL = "mqtt://127.0.0.1"
    assert running.is_needed()


def test_a_password_is_kept_but_never_sent_elsewhere(server):
    assert servers.save(server, by=None, url=URL, **LOGIN).password == "hunter2"
    for change in ({"url": URL + "1"}, {"url": URL, "security": "none"}):
        with pytest.raises(Refusal, match="password"):
            servers.save(Server.objects.get(), by=None, **LOGIN | change)


def test_no_page_or_audit_entry_holds_a_password(client, people, server, settings):
    settings.MQTT_URL = "mqtt://u:hunter2@127.0.0.1"
    client.force_login(people["admin"], "django.contrib.auth.backends.ModelBackend")
    form = f"{reverse('opcua-settings')}?change={server.id}"
    pages = [client.get(url) for url in (reverse("connections"), reverse("mqtt"), form)]
    pages.append(
        client.post(form, LOGIN | {"url": "opc.tcp://u:hunter2@a:1", "password": "hunter2"})
    )
    assert [page.status_code for page in pages] == [200, 200, 200, 400]
    assert not any("hunter2" in page.text for page in pages)
    assert not AuditEntry.objects.filter(detail__contains="hunter2").exists()


def test_only_the_certificate_that_was_shown_is_trusted(server):
    server.note(offered={"sha256": "new", "thumbprint": "NEW"})
    with pytest.raises(Conflict):
        servers.trust(server, "old", by=None)


def test_one_channel_takes_one_node(server, machine):
    servers.map_nodes(server, machine, [("i=1", "Flow [l/s]")], by=None)
    with pytest.raises(Refusal, match="Another node"):
        servers.map_nodes(server, machine, [("i=2", "flow")], by=None)


@hypothesis.settings(derandomize=True, deadline=None)
@hypothesis.given(
    st.integers(0, 2**32 - 1) | st.text(min_size=1) | st.binary(min_size=1) | st.uuids()
)
def test_an_address_finds_its_node_after_the_namespaces_are_renumbered(identifier):
    address = sessions.address(ua.NodeId(identifier, 1), ["base", "urn:a;b c"])
    assert sessions.node_id(address, ["base", "new", "urn:a;b c"]) == ua.NodeId(identifier, 2)


def test_a_subscription_that_outlives_its_cancelling_is_still_ended(monkeypatch):
    async def stubborn():
        with suppress(asyncio.CancelledError):  # as when leaving the server fails
            await asyncio.sleep(60)
        await asyncio.sleep(60)

    async def stop():
        task = asyncio.create_task(stubborn())
        await asyncio.sleep(0)
        await asyncio.wait_for(subscriber.stop(task), 10)
        return task

    monkeypatch.setattr(subscriber, "LEAVING_S", 0.01)
    assert asyncio.run(stop()).cancelled()


def test_a_failure_of_the_database_is_not_taken_for_the_servers(server, monkeypatch):
    """It ends the process, and the next one begins by ending all that holds."""
    monkeypatch.setattr(sessions, "session", Mock(side_effect=OperationalError))
    monkeypatch.setattr(identity, "get", Mock())
    with pytest.raises(OperationalError):
        async_to_sync(asyncio.wait_for)(subscription.keep(server.id), 5)
