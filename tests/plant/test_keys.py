import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from rest_framework.test import APIClient

from harken import callers
from harken.api.urls import router
from ml_core.errors import Refusal
from plant import keys, machines
from plant.models import DeviceKey
from tests import sounds


@pytest.fixture
def device(people):
    def device(chosen):
        client = APIClient()
        client.key, client.secret = keys.issue("gateway", chosen, by=people["admin"])
        client.credentials(HTTP_AUTHORIZATION=f"Bearer {client.secret}")
        return client

    return device


@pytest.fixture
def send_both(tmp_path):
    """A clip and a reading, for a machine of that name."""
    [path] = sounds.write(tmp_path, sounds.healthy, [0])

    def send_both(client, name):
        clip = {"machine": name, "file": SimpleUploadedFile("a.wav", path.read_bytes())}
        rows = {"machine": name, "rows": [{"time": timezone.now().isoformat(), "flow": 1}]}
        return [
            client.post("/api/v1/captures/", clip),
            client.post("/api/v1/readings/", rows, format="json"),
        ]

    return send_both


def test_a_key_sends_for_its_machines_until_it_is_revoked(device, send_both, machine, people):
    client = device([machine])
    assert [r.status_code for r in send_both(client, "FAN-1")] == [202, 202]
    keys.revoke(client.key, by=people["admin"])
    assert [r.status_code for r in send_both(client, "fan-1")] == [401, 401]
    assert (machine.captures.count(), machine.channels.count()) == (1, 1)


def test_a_key_cannot_tell_another_s_machine_from_none(device, send_both, machine):
    other = machines.add(machines.described("press"), by=None)
    retired = machines.add(machines.described("mill"), by=None)
    retired.retired_at = timezone.now()
    retired.save()
    client = device([machine])
    answers = [r for name in ("press", "mill", "nothing") for r in send_both(client, name)]
    assert {(r.status_code, r.content) for r in answers} == {(403, answers[0].content)}
    assert not other.captures.exists()


def test_a_key_for_all_covers_machines_added_later(device, send_both):
    client = device(None)
    machines.add(machines.described("press"), by=None)
    assert [r.status_code for r in send_both(client, "press")] == [202, 202]


def test_a_key_is_forbidden_all_else_in_the_api(device):
    client, allowed = device(None), set()
    for route in router.urls:
        path = re.sub(r"\(\?P<pk>.*?\)", "1", str(route.pattern)).strip("^$")
        for method in ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"):
            if client.generic(method, f"/api/v1/{path}").status_code != 403:
                allowed.add((method, path))
    assert allowed == {("POST", "captures/"), ("POST", "readings/")}


@pytest.mark.django_db(transaction=True)
def test_a_key_may_upload_but_not_listen(device):
    headers = [(b"authorization", f"Bearer {device(None).secret}".encode())]
    assert callers.is_known({"type": "http", "headers": headers})
    assert not callers.is_known({"type": "websocket", "headers": headers})


def test_a_key_is_not_stored(device):
    secret = device(None).secret
    assert secret not in str(DeviceKey.objects.values().get())
    assert keys.bearer(f"Bearer {DeviceKey.objects.get().digest}") is None


def test_a_key_s_use_is_written_once_a_minute(device, send_both, machine):
    client = device(None)
    for age_s, written in ((30, False), (61, True)):
        DeviceKey.objects.update(used_at=(then := timezone.now() - timedelta(seconds=age_s)))
        send_both(client, "fan-1")
        assert (DeviceKey.objects.get().used_at > then) == written


def test_a_key_for_no_machine_is_refused(device):
    with pytest.raises(Refusal, match="Choose the machines"):
        device([])


@pytest.mark.parametrize("path", ["/", "/alarms/", "/setup/keys/", "/account/"])
def test_a_key_is_forbidden_pages(device, path):
    assert device(None).get(path).status_code == 403
