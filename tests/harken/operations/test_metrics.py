"""What Prometheus is told, and who may ask."""

from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from plant import people as logins
from plant import timings, workers
from plant.models import Job, Machine, Timing
from tests import histories

FAR = {"REMOTE_ADDR": "192.0.2.7"}


def scrape(client, **options):
    answer = client.get("/metrics", **options)
    assert answer.status_code == 200
    families = text_string_to_metric_families(answer.text)
    return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}


@pytest.fixture
def token(people):
    return {"HTTP_AUTHORIZATION": f"Bearer {logins.issue_token(people['operator'])}"}


def test_it_gives_queues_workers_data_and_alarms(client, token):
    machine, now = Machine.objects.create(name='pump "3"\\'), timezone.now()
    machine.feeds.create(kind="sound", latest_at=now)
    histories.alarm(ended_at=None, priority=3), histories.alarm()
    workers.beat(["score"])
    for id, minutes, backlog in ((1, 10, False), (2, 1, False), (3, 99, True)):
        due_at = now - timedelta(minutes=minutes)
        Job.objects.create(task="score.capture", subject_id=id, due_at=due_at, backlog=backlog)
    got = scrape(client, **token, **FAR)
    assert got["harken_queue_jobs", "score", "waiting"] == 2
    assert got["harken_queue_jobs", "backlog", "score"] == 1
    assert 600 <= got["harken_queue_age_seconds", "score"] < 99 * 60
    assert (got["harken_workers", "score"], got["harken_workers", "train"]) == (1, 0)
    last = got["harken_last_data_timestamp_seconds", str(machine.id), machine.name, "sound"]
    assert last == now.timestamp()
    assert sum(count for key, count in got.items() if key[0] == "harken_open_alarms") == 1
    assert got["harken_open_alarms", "fault", "high"] == 1
    assert 0 < got["harken_disk_free_bytes",] <= got["harken_disk_bytes",]


def test_latencies_are_summed_over_processes(client, db):
    timings.share()
    Timing.objects.all().delete()
    for seconds in ([0.5, 3], [0.4, 9999]):  # one process's, and another's
        for each in seconds:
            timings.observe("verdict", "sound", each)
        timings.share()
    client.get("/api/v1/machines/")
    got = scrape(client)
    bounds = ("0.25", "0.5", "5.0", "+Inf")
    assert [got["harken_verdict_seconds_bucket", le, "sound"] for le in bounds] == [0, 2, 3, 4]
    assert got["harken_verdict_seconds_sum", "sound"] == pytest.approx(10_002.9)
    assert got["harken_request_seconds_count", "4xx", "api"] == 1


def test_with_no_token_only_this_host_is_answered_and_with_no_names(client, machine, settings):
    machine.feeds.create(kind="sound", latest_at=timezone.now())
    assert ("harken_last_data_timestamp_seconds", str(machine.id), "sound") in scrape(client)
    for stranger in (FAR, {"HTTP_X_FORWARDED_FOR": "::1"}, {"HTTP_AUTHORIZATION": "Bearer no"}):
        assert client.get("/metrics", **stranger).status_code == 401
    settings.HTTPS = True  # so there is a proxy
    assert client.get("/metrics").status_code == 401
