import time
from datetime import timedelta

import pytest
from django.utils import timezone

from plant import clock, jobs, workers
from plant.models import Job

pytestmark = [pytest.mark.production, pytest.mark.django_db]


@pytest.fixture
def set_clock(monkeypatch):
    """Puts this host's clock so many hours out."""
    true_time, true_now = time.time, timezone.now

    def set_clock(hours):
        monkeypatch.setattr(time, "time", lambda: true_time() + 3600 * hours)
        monkeypatch.setattr(timezone, "now", lambda: true_now() + timedelta(hours=hours))

    yield set_clock
    clock._lead.cache_clear()


def test_hosts_whose_clocks_differ_agree_on_leases_and_heartbeats(set_clock):
    set_clock(+2)
    jobs.enqueue("chores.test", 1)
    time.sleep(0.2)  # more than a comparison of clocks can be out by
    set_clock(-1)
    assert jobs.claim("chores.test")
    workers.beat(workers.QUEUES)
    set_clock(+1)
    jobs.sweep()
    assert Job.objects.get().status == "running"
    assert not workers.stopped_queues()
