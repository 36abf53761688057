"""Every route, for every role."""

import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.urls import get_resolver
from django.utils import timezone
from PIL import Image

from connectors.models import Server
from detection import comments, maintenance
from feedback.checkups import examining
from feedback.imports import log_imports
from feedback.labelling import labels
from feedback.models import DatasetImport, Doubt, Log, Rebaseline, SpotCheck, TrainingRun
from feedback.reviewing import misses, reviews
from harken.api.urls import router
from harken.pages import entrance
from harken.pages.urls import urlpatterns
from plant import captures, imports, repairs
from plant.models import FaultType, Import
from tests import readings, sounds
from tests.services import free_port

ROLES = ["operator", "supervisor", "admin"]
PAGES = {
    "": "operator",
    "machines/{machine}/": "operator",
    "machines/{machine}/trend.json": "operator",
    "machines/{machine}/timeline.json": "operator",
    "machines/{machine}/baseline/": "supervisor",
    "machines/{machine}/channels/": "admin",
    "windows/{window}/": "operator",
    "import/readings/": "admin",
    "import/readings/{table}/": "admin",
    "import/readings/{table}/timeline.json": "admin",
    "import/logs/": "admin",
    "import/logs/{log}/": "admin",
    "import/logs/{log}/timeline.json": "admin",
    "alarms/": "operator",
    "alarms/{alarm}/": "operator",
    "clips/{capture}/": "operator",
    "evidence/{prediction}/figures.json": "operator",
    "evidence/{prediction}/signal.wav": "operator",
    "evidence/{prediction}/healthy.wav": "operator",
    "upload/": "operator",
    "approvals/": "supervisor",
    "faults/": "supervisor",
    "faults/map.json": "supervisor",
    "faults/like/{alarm}/": "supervisor",
    "faults/contradictions/": "supervisor",
    "faults/types/": "supervisor",
    "faults/costs/": "supervisor",
    "audit/": "supervisor",
    "machines/{machine}/upkeep/": "operator",
    "machines/{machine}/missed/": "operator",
    "machines/missed/{miss}/": "operator",
    "machines/missed/{miss}/timeline.json": "operator",
    "machines/baselines/{proposal}/": "supervisor",
    "machines/baselines/{proposal}/spectra.json": "supervisor",
    "alarms/{alarm}/cases/": "operator",
    "alarms/spot-checks/": "operator",
    "alarms/teach/": "operator",
    "models/watch/": "supervisor",
    "models/watch/{machine}/": "supervisor",
    "models/second-look/": "supervisor",
    "clips/{photo}/photo.jpg": "operator",
    "comments/{comment}/photo.jpg": "operator",
    "reports/": "operator",
    "reports/handover.csv": "operator",
    "reports/figures/": "operator",
    "reports/figures.csv": "operator",
    "reports/alarms.csv": "operator",
    "audit/entries.csv": "supervisor",
    "account/": "operator",
    "setup/": "admin",
    "setup/machines/": "admin",
    "setup/machines/new/": "admin",
    "setup/machines/spreadsheet/": "admin",
    "setup/machines/{machine}/": "admin",
    "setup/areas/": "admin",
    "setup/people/": "admin",
    "setup/people/{person}/": "admin",
    "setup/keys/": "admin",
    "setup/keys/new/": "admin",
    "setup/agents/": "admin",
    "setup/notifications/": "admin",
    "setup/system/": "admin",
    "setup/connections/": "admin",
    "setup/connections/mqtt/": "admin",
    "setup/connections/mqtt/mapping/": "admin",
    "setup/connections/opcua/": "admin",
    "setup/connections/opcua/harken.der": "admin",
    "setup/connections/opcua/{server}/": "admin",
    "setup/connections/opcua/{server}/browse/": "admin",
    "import/": "admin",
    "models/": "admin",
    "models/runs/{run}/": "admin",
    "models/runs/{run}/figures.json": "admin",
    "models/runs/{run}/shadow/": "admin",
    "models/runs/{run}/losses.json": "admin",
    "models/schedules/": "admin",
    "models/versions/{version}/": "supervisor",
    "models/versions/{version}/model.zip": "admin",
    "models/versions/{version}/labels.zip": "admin",
    "models/labels/{label}/": "supervisor",
    "models/labels/{label}/timeline.json": "supervisor",
    "models/exchange/": "admin",
    **{f"models/exchange/{kind}.zip": "admin" for kind in ("sound", "sensors", "photo")},
}
WRITES = {
    "machines/": "admin",
    "captures/": "operator",
    "readings/": "operator",
    "alarms/{alarm}/acknowledge/": "operator",
    "alarms/{alarm}/close/": "operator",
    "alarms/{alarm}/reviews/": "operator",
    "alarms/{alarm}/assign/": "operator",
    "alarms/{alarm}/comment/": "operator",
    "alarms/{alarm}/shelve/": "operator",
    "alarms/{alarm}/unshelve/": "operator",
    "maintenance/": "operator",
    "maintenance/{maintenance}/end/": "operator",
    "repairs/": "operator",
    "missed-faults/": "operator",
    "missed-faults/{miss}/take-back/": "operator",
    "spot-checks/{check}/answer/": "operator",
    "spot-checks/{check}/take-back/": "supervisor",
    "spot-checks/{check}/approve/": "supervisor",
    "spot-checks/{check}/return/": "supervisor",
    "doubts/{doubt}/keep/": "supervisor",
    "doubts/{doubt}/withdraw/": "supervisor",
    "doubts/{doubt}/correct/": "supervisor",
    "rebaselines/": "supervisor",
    "rebaselines/{proposal}/accept/": "supervisor",
    "rebaselines/{proposal}/discard/": "supervisor",
    "rebaselines/{proposal}/roll-back/": "supervisor",
    "reviews/{review}/take-back/": "its author",
    "reviews/{review}/reinstate/": "supervisor",
    "reviews/{review}/approve/": "supervisor",
    "reviews/{review}/return/": "supervisor",
    "reviews/{review}/withdraw/": "supervisor",
    "fault-types/{fault}/rename/": "supervisor",
    "fault-types/{fault}/merge/": "supervisor",
    "training-runs/": "admin",
    "training-runs/{run}/cancel/": "admin",
    "training-runs/schedules/": "admin",
    "datasets/": "admin",
    "model-versions/": "admin",
    "model-versions/{version}/promote/": "admin",
    "model-versions/{version}/roll-back/": "admin",
    "model-versions/{version}/shadow/": "admin",
    "model-versions/{version}/end-shadow/": "admin",
}


@pytest.fixture
def ids(alarm, sensed, teach, people, work, tmp_path):
    file = readings.write(tmp_path / "new.csv", readings.pump(readings.ago(600), 10))
    table = imports.begin(Import(timezone="UTC"), file, by=people["admin"])
    (stops := tmp_path / "stops.csv").write_text("start\n2024-01-31 10:00\n")
    teach(sounds.humming, [0], "hum")
    work()
    review = reviews.submit(alarm, by=people["second"], decision="override", reason="Washdown.")
    machine, operator, now = alarm.machine, people["operator"], timezone.now()
    Image.radial_gradient("L").save(photo := tmp_path / "part.png")
    hour = timedelta(hours=1)
    repair = repairs.log(machine, by=operator, note="New belt.")
    proposal = Rebaseline.objects.create(
        machine=machine, kind="sound", reason="repair", repair=repair, start=now, by=operator
    )
    hz = list(range(20, 8000, 20))
    spectrum = [[db] * len(hz) for db in (-60, -50, -40)]
    contrast = {"hz": hz, "old": spectrum, "new": spectrum}
    Rebaseline.objects.update(contrast=contrast)
    window = maintenance.plan(
        machine, by=operator, reason="Oil.", start=now + hour, end=now + 2 * hour
    )
    part = captures.receive(machine, photo, name="part.png")
    labels.on_captures([part], ["normal"], "import", by=None)
    DatasetImport.objects.create(by=people["admin"]).machines.add(machine)
    examining.examine(machine.deployments.get(kind="sound"))
    SpotCheck.objects.create(
        machine=machine, prediction=machine.predictions.last(), why="novel", worth=1
    )
    return {
        "doubt": Doubt.objects.create(label=machine.labels.last(), instead=["hum"], strength=1).id,
        "photo": part.id,
        "label": sensed.labels.filter(kind="sensors").first().id,
        "comment": comments.add(alarm, by=operator, text="", photo=photo).id,
        "maintenance": window.id,
        "miss": misses.report(machine, by=operator, start=now - 9 * hour, end=now - 8 * hour).id,
        "check": SpotCheck.objects.create(machine=machine, prediction=alarm.trigger).id,
        "proposal": proposal.id,
        "person": operator.id,
        "server": Server.objects.create(name="PLC", url=f"opc.tcp://127.0.0.1:{free_port()}").id,
        "machine": alarm.machine_id,
        "alarm": alarm.id,
        "capture": alarm.trigger.capture_id,
        "prediction": alarm.trigger_id,
        "review": review.id,
        "fault": FaultType.objects.get(name="hum").id,
        "run": TrainingRun.objects.last().id,
        "table": table.id,
        "log": log_imports.begin(Log(timezone="UTC"), stops, by=people["admin"]).id,
        "window": sensed.predictions.filter(kind="sensors").first().id,
        "version": alarm.trigger.version_id,
    }


def may(role, needed):
    return needed in ROLES and ROLES.index(role) >= ROLES.index(needed)


def test_these_tables_hold_every_route():
    ways_in = {"setup/welcome/", *(str(route.pattern) for route in entrance.urlpatterns)}
    routes = {str(route.pattern) for route in urlpatterns} - ways_in
    assert routes == {re.sub(r"{\w+}", "<int:id>", path) for path in PAGES}
    assert sum("post" in route.callback.actions for route in router.urls) == len(WRITES)
    assert len(get_resolver().url_patterns) == 5  # those two, /healthz, /metrics and the schema


def test_pages(client, people, ids):
    for path, needed in PAGES.items():
        url = "/" + path.format(**ids)
        client.logout()
        assert client.get(url).url.startswith("/login/"), url
        assert client.post(url).url.startswith("/login/"), url
        for role in ROLES:
            client.force_login(people[role], "django.contrib.auth.backends.ModelBackend")
            assert client.get(url, follow=True).status_code == (
                200 if may(role, needed) else 403
            ), (url, role)
            assert (client.post(url).status_code != 403) == may(role, needed), (url, role)


def test_api(client, api, people, ids):
    client.force_login(people["admin"], "django.contrib.auth.backends.ModelBackend")  # no token
    for prefix, _viewset, _name in router.registry:
        if prefix == "readings":  # they are only sent
            continue
        assert client.get(f"/api/v1/{prefix}/").status_code == 401
        listed = api("operator").get(f"{prefix}/?machine=fan-1").json()
        assert listed["count"] > 0, prefix
        assert api("operator").get(f"{prefix}/{listed['results'][0]['id']}/").status_code == 200
        assert api("operator").get(f"{prefix}/?machine=other").json()["count"] == 0, prefix
    for path, needed in WRITES.items():
        url = path.format(**ids)
        assert client.post(f"/api/v1/{url}").status_code == 401
        for role in ROLES:
            assert (api(role).post(url, {}).status_code != 403) == may(role, needed), (url, role)


def test_wrong_passwords_lock_out_that_name_alone(client, people):
    for _ in range(10):
        client.post("/login/", {"username": "admin", "password": "wrong"})
    right = {"password": "a long password"}
    assert client.post("/login/", {"username": "admin", **right}).status_code == 429
    assert client.post("/login/", {"username": "operator", **right}).status_code == 302


def test_trying_again_does_not_lengthen_a_lock_out(client, people):
    for _ in range(10):
        client.post("/login/", {"username": "admin", "password": "wrong"})
    right = {"username": "admin", "password": "a long password"}
    for status in (429, 302):  # after three minutes, and after six
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=3))
        assert client.post("/login/", right).status_code == status
