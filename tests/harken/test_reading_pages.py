"""The pages and the API of sensor readings."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from feedback.models import Label
from ml_core.results import iso
from ml_core.tables.table import Table
from plant import readings
from plant.models import Import, Machine
from plant.stored import Stored
from tests.readings import PRESSURE, ago, pump, records

EXPORT = (
    "Line 4 export\n\nDatum;Drehzahl [1/min];Druck [bar];Notiz\n"
    + "".join(f"01/02/2026 10:{i // 60:02}:{i % 60:02};1480;4,{i % 7};ok\n" for i in range(300))
).encode()


@pytest.fixture
def admin(client, people):
    client.force_login(people["admin"], "django.contrib.auth.backends.ModelBackend")
    return client


def upload(admin, work, content, **fields):
    file = SimpleUploadedFile("export.csv", content)
    sent = {"machine": "pump-9", "timezone": "Europe/Berlin", "files": file, **fields}
    url = admin.post("/import/readings/", sent).url
    work()
    return url


def test_an_export_is_previewed_mapped_imported_and_undone(admin, work):
    url = upload(admin, work, EXPORT)
    assert "date order" in admin.get(url).text
    admin.post(url, {"action": "read", "timezone": "Europe/Berlin", "date_order": "dmy"})
    work()
    assert "300 rows of 2 channels" in admin.get(url).text
    assert len(admin.get(f"{url}timeline.json").json()["timeline"]["data"]) == 2
    assert not Machine.objects.exists()

    mapping = {"channel-0": "Speed", "unit-0": "rpm", "context-0": "on", "channel-1": "Pressure"}
    admin.post(url, {"action": "accept", "content": "healthy", "unit-1": "bar", **mapping})
    work()
    machine = Machine.objects.get()
    assert list(machine.channels.values_list("name", "unit", "context")) == [
        ("Speed", "rpm", True),
        ("Pressure", "bar", False),
    ]
    table = next(Stored(machine.id).tables())
    assert (table.span[0], table.values[1].tolist()) == (1769936400, [1480, 4.1])
    assert machine.deployments.exists()
    assert admin.post(url, {"action": "accept", "content": "healthy", **mapping}).status_code == 409

    admin.post(url, {"action": "undo"})
    assert Stored(machine.id).span() is None


def test_history_is_the_default_only_for_a_machine_that_has_a_baseline(admin, work, sensed):
    for name, default in (("pump-9", False), (sensed.name, True)):
        page = admin.get(upload(admin, work, EXPORT, date_order="dmy", machine=name)).text
        assert ('value="history" checked' in page) == default


def test_a_dead_channel_is_reported_in_the_preview(admin, work):
    url = upload(admin, work, b"time,a,b\n2026-01-01 10:00,1,Bad\n2026-01-01 10:01,2,Bad\n")
    assert "100%" in admin.get(url).text
    assert admin.get(f"{url}timeline.json").status_code == 200


def test_two_columns_cannot_go_to_one_channel(admin, work):
    url = upload(admin, work, EXPORT, date_order="dmy")
    typed = {"action": "accept", "content": "history", "channel-0": "x", "channel-1": "X"}
    page = admin.post(url, typed)
    assert (page.status_code, Import.objects.get().status) == (400, "ready")
    assert "Two columns cannot both be x" in page.text
    assert not Machine.objects.exists()


def test_a_discarded_table_leaves_nothing(admin, work, django_capture_on_commit_callbacks):
    url = upload(admin, work, EXPORT, date_order="dmy")
    table = Import.objects.get()
    with django_capture_on_commit_callbacks(execute=True):
        admin.post(url, {"action": "discard"})
    assert not any([Import.objects.exists(), table.upload.exists(), table.folder.exists()])


def test_only_the_time_chosen_is_declared_healthy(admin, machine, bring, work):
    bring(pump(ago(7200), 3600))
    work()
    times = {"start": iso(ago(6600))[:16], "end": iso(ago(6001))[:19]}
    admin.post(f"/machines/{machine.id}/baseline/", {"action": "declare", **times})
    assert Label.objects.get().excerpts.get().rows == 600
    admin.post(f"/machines/{machine.id}/baseline/", {"label": Label.objects.get().id})
    assert not Label.objects.accepted().exists()


def test_limits_are_saved_together_or_not_at_all(admin, sensed):
    first, second = sensed.channels.all()[:2]
    typed = {f"{first.id}-unit": "rpm", f"{first.id}-high": "1500", f"{second.id}-unit": "A"}
    crossed = {f"{second.id}-low": "9", f"{second.id}-high": "1"}
    assert admin.post(f"/machines/{sensed.id}/channels/", typed | crossed).status_code == 400
    assert not sensed.channels.exclude(high=None).exists()
    admin.post(f"/machines/{sensed.id}/channels/", typed)
    assert sensed.channels.exclude(high=None).get() == first


def test_a_removed_channel_keeps_its_readings_and_comes_back_when_it_is_sent(admin, sensed, feed):
    feed(20)
    channel, stored = sensed.channels.get(name=PRESSURE), Stored(sensed.id)
    typed = {f"{channel.id}-unit": channel.unit, f"{channel.id}-remove": "on"}
    admin.post(f"/machines/{sensed.id}/channels/", typed)
    assert not sensed.channels.filter(name=channel.name).exists()
    assert channel.name in stored.table(stored.span()).channels
    assert admin.get(f"/machines/{sensed.id}/").status_code == 200
    feed(20)
    assert sensed.channels.filter(name=channel.name).exists()


def test_a_context_channel_cannot_be_removed(admin, sensed):
    channel = sensed.channels.first()
    sensed.channels.filter(id=channel.id).update(context=True)
    typed = {f"{channel.id}-unit": channel.unit, f"{channel.id}-remove": "on"}
    assert admin.post(f"/machines/{sensed.id}/channels/", typed).status_code == 400
    assert sensed.channels.get(id=channel.id).context


def test_a_timeline_shows_states_and_breaks_at_a_gap(admin, sensed, feed):
    feed(300)
    feed(300, after_s=1200, speed=0.0)
    figure = admin.get(f"/machines/{sensed.id}/timeline.json?last=1800").json()["timeline"]
    assert {"Running", "Off"} <= {trace["text"] for trace in figure["data"] if "base" in trace}
    assert figure["data"][-1]["y"].count(None) == 1
    assert admin.get(f"/machines/{sensed.id}/timeline.json?start=soon").status_code == 400


def test_a_channel_s_name_stays_text_in_a_plot(admin, machine):
    table = pump(ago(600), 5)
    name = '<a href="x">%{meta}</a>'
    readings.receive(machine, Table(table.times_us, (name,), table.values[:, :1], {name: "<b>"}))
    figure = json.dumps(admin.get(f"/machines/{machine.id}/timeline.json").json())
    assert "&lt;a href" in figure
    assert "<a " not in figure + admin.get(f"/machines/{machine.id}/").text.split("<form")[-1]
    assert "%{meta}" not in figure


def test_readings_sent_to_the_api_are_judged(api, sensed, work):
    rows = records(pump(ago(120), 120, fault="blockage"))
    shuffled = [dict(reversed([(k.upper(), v) for k, v in row.items()])) for row in rows[::-1]]
    sent = api("operator").post("readings/", {"machine": "FAN-1", "rows": shuffled})
    assert (sent.status_code, sent.json()) == (202, {"rows": 120, "channels": 6})
    work()
    assert sensed.channels.count() == 6
    assert api("operator").get("predictions/").json()["results"][0]["verdict"] == "unknown"
    explanation = api("operator").get("alarms/").json()["results"][0]["explanation"]
    assert "Flow" in explanation["summary"]
    assert len(explanation["rows"]) == len(explanation["values"])


@pytest.mark.parametrize(
    "body",
    [
        {"rows": []},
        {"machine": "fan-1"},
        {"machine": "fan-1", "rows": [1]},
        {"machine": "fan-1", "rows": [{"x": 1}]},
        {"machine": "fan-1", "rows": [{"time": "2999-01-01T00:00:00Z", "x": 1}]},
        {"machine": "fan-1", "rows": [{"time": "2026-01-01T00:00:00Z", "x": [1]}]},
        {"machine": "fan-1", "rows": [{"time": "2026-01-01T00:00:00Z", "x" * 300: 1}]},
        {"machine": "fan-1", "rows": [{"time": "2026-01-01T00:00:00Z", "a\x00": 1}]},
        {"machine": "fan-1", "rows": [{"time": "2026-01-01T00:00", "x": 1}], "timezone": "Mars"},
    ],
)
def test_a_bad_body_is_refused_and_stores_nothing(api, machine, body):
    assert api("operator").post("readings/", body).status_code == 400
    assert not any([machine.blocks.exists(), machine.channels.exists()])


def test_only_an_admin_sets_a_limit(api, sensed):
    path = f"channels/{sensed.channels.get(name=PRESSURE).id}/"
    assert api("supervisor").patch(path, {"high": 6}).status_code == 403
    assert api("admin").patch(path, {"high": 6}).json()["high"] == 6
    assert api("admin").patch(path, {"low": 7}).status_code == 400
