"""A real Harken between a real Mosquitto and an OPC UA server, set up in a real browser."""

import json
import time

import numpy as np
import pytest
from asyncua import ua
from playwright.sync_api import expect

from tests.brokers import Mosquitto, needs_mosquitto, sparkplug
from tests.live.installation import until
from tests.plcs import PASSWORD, Plc

pytestmark = needs_mosquitto
SETUP = """
from connectors.models import Mapping
from connectors.mqtt import mappings
from plant import channels, machines, people
people.add("admin", people.Role.ADMIN, "a long password")
for name in ("pump-1", "pump-2", "pump-3", "fan-1"):
    machine = machines.add(machines.described(name), by=None)
channels.enrol(machine, {"t": ""})
channels.describe(machine.channels.get(), by=None, high=90)
mappings.save(Mapping(), by=None, topic="stream/{machine}/+")
mappings.save(Mapping(), by=None, topic="spBv1.0/hall/gate", machine=machine)
mappings.publish_alarms("stream/fan-1/alarms", by=None)
"""


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    # A busy test machine may take long to restart a process.
    with Mosquitto(tmp_path_factory.mktemp("broker"), "max_queued_messages 100000") as broker:
        yield broker


@pytest.fixture(scope="module")
def harken(installation, broker):
    harken = installation
    harken.env["HARKEN_MQTT_URL"] = broker.url.replace("//", "//harken:hunter2@")
    harken.python(SETUP)
    harken.start()
    until(lambda: harken.ask("select 1 from connectors_broker where connected"))
    yield harken
    harken.stop()
    log = harken.log.read_text()
    assert not any(word in log for word in ("Traceback", "hunter2", PASSWORD)), log


def values(harken, machine, channel):
    column = harken.readings(machine).columns([channel])[:, 0]
    return column[~np.isnan(column)].tolist()


def test_no_reading_is_lost_or_doubled_when_either_side_restarts(harken, broker):
    sender, sent = broker.client("sender"), []

    def stream_until(condition):
        def step():
            for _ in range(10):
                body = json.dumps({"time": began_s + len(sent) / 1000, "value": len(sent)})
                sender.publish("stream/pump-1/timed", body, qos=1)
                last = sender.publish("stream/pump-1/bare", len(sent), qos=1)
                sent.append(len(sent))
            last.wait_for_publish()
            return condition()

        until(step)

    def flows():
        count = len(sent) + 20
        stream_until(lambda: len(values(harken, "pump-1", "timed")) >= count)

    began_s = time.time()
    flows()
    [connections] = (child for child in harken.children() if child.cmdline()[-1] == "connections")
    connections.kill()
    flows()
    broker.stop()
    until(lambda: not sender.is_connected())
    broker.start()
    until(sender.is_connected)
    flows()
    until(lambda: all(sent[-1] in values(harken, "pump-1", name) for name in ("timed", "bare")))
    for name in ("timed", "bare"):  # a reading keeps its second, but not always its place in it
        assert sorted(values(harken, "pump-1", name)) == sent


def test_a_node_is_reborn_and_its_alarm_is_published_but_not_read_back(harken, broker):
    death = ("spBv1.0/hall/NDEATH/gate", sparkplug(0, time.time()))
    node = broker.client(will=death, topic="spBv1.0/hall/NCMD/gate")
    scada = broker.client(topic="stream/fan-1/alarms")
    node.publish("spBv1.0/hall/NDATA/gate", sparkplug(7, time.time(), {"alias": 1, "value": 20}))
    until(lambda: node.got)
    birth = sparkplug(0, time.time(), {"name": "t", "alias": 1, "value": 95})
    node.publish("spBv1.0/hall/NBIRTH/gate", birth)
    told = json.loads(until(lambda: scada.got)[0].payload)
    assert (told["event"], told["machine"]) == ("raised", "fan-1")
    scada.publish("stream/fan-1/alarms", json.dumps(told), qos=1)  # as a bridge would echo it

    node.loop_stop()
    node.socket().close()
    until(lambda: not harken.ask("select 1 from connectors_intake where busy"))
    assert harken.readings("fan-1").channels == ("t",)


def test_an_admin_maps_a_topic_and_a_servers_nodes(harken, broker, browser, tmp_path):
    page, sender = harken.sign_in(browser, "admin"), broker.client()
    page.goto("/setup/connections/mqtt/?show=unmapped")
    expect(page.locator("#state")).to_contain_text("Connected since")
    sender.publish("hall/pump-2/<b>flow", "12.5")
    page.get_by_role("link", name="Map hall/pump-2/<b>flow").click()
    page.get_by_role("link", name="hall/{machine}/+").click()
    page.get_by_role("button", name="Save the mapping").click()
    until(lambda: sender.publish("hall/pump-2/level", 3) and values(harken, "pump-2", "level"))

    with Plc(tmp_path) as plc:
        page.goto("/setup/connections/opcua/")
        page.get_by_label("Name", exact=True).fill("Line 1")
        page.get_by_label("Address").fill(plc.url)
        page.get_by_label("User name and password").check()
        page.locator("[name=username]").fill("harken")
        page.locator("[name=password]").fill(PASSWORD)
        page.get_by_role("button", name="Connect").click()
        expect(page.get_by_role("button", name="Trust it")).to_be_visible()
        assert not plc.logins
        page.get_by_role("button", name="Trust it").click()
        expect(page.locator("#state")).to_contain_text("Connected since")
        page.get_by_role("link", name="Browse and map").click()
        page.get_by_role("link", name="Pump 1").click()
        expect(page.get_by_role("checkbox")).to_have_count(2)  # the recipe is text
        for name in ("Pressure", "Speed"):
            page.get_by_role("checkbox", name=name).check()
        page.get_by_label("Map those ticked").select_option("pump-3")
        page.get_by_role("button", name="Map", exact=True).click()
        until(lambda: values(harken, "pump-3", "Pressure").count(4) >= 2)
        assert harken.ask("select unit from plant_channel where name = 'Pressure'") == [("bar",)]

        plc.write("Pressure", 5.0, time_s=(read_s := round(time.time() - 100, 3)))
        plc.write("Speed", 1.0, ua.StatusCodes.BadSensorFailure)
        expect(page.locator("#nodes")).to_contain_text("BadSensorFailure")
        until(lambda: np.isnan(harken.readings("pump-3").columns(["Speed"])[-2:]).all())
        assert harken.readings("pump-3").span[0] == read_s
        assert set(values(harken, "pump-3", "Speed")) == {1450}

        plc.stop()
        expect(page.locator("#state")).to_contain_text("Not connected")
        until(lambda: not harken.ask("select 1 from connectors_intake where busy"))
        plc.write("Pressure", 6.0)
        plc.remove("Speed")
        plc.start()
        until(lambda: 6 in values(harken, "pump-3", "Pressure"))
        expect(page.locator("#nodes")).to_contain_text("will not send it: BadNodeIdUnknown")
