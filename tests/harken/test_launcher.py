"""Several launchers on one database."""

import os
import subprocess
import sys
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from harken import leftovers
from harken.leader import Leader
from plant import workers
from plant.models import Worker


def test_a_start_forgets_this_hosts_dead_workers_and_no_others(db):
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    now = timezone.now()
    alive = {workers.name(): now, f"{ended.pid}@elsewhere": now}
    reused = {workers.name(os.getppid()): now - timedelta(days=10_000)}
    for name, seen_at in {**alive, **reused, workers.name(ended.pid): now}.items():
        Worker.objects.create(name=name, queues=["score"], seen_at=seen_at)
    leftovers.clear()
    assert set(Worker.objects.values_list("name", flat=True)) == set(alive)


@pytest.mark.production
def test_one_launcher_leads_until_the_database_loses_it(db):
    first, second = Leader(), Leader()
    assert [each.is_us() for each in (first, second, first)] == [True, False, True]
    lost = first.session.info.backend_pid
    second.session.execute("select pg_terminate_backend(%s, 30000)", [lost])
    assert second.is_us()
    with pytest.raises(OperationalError):
        first.is_us()
    assert not first.is_us()
    for each in (first, second):
        each.resign()
