"""What SQLite's one writer at a time used to settle."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from django.db import connections

from plant import first_admin, people
from plant.models import User

pytestmark = pytest.mark.production


def test_two_who_claim_an_installation_at_once_make_one_admin(transactional_db, monkeypatch):
    code, both, add = first_admin.code(), threading.Barrier(2), people.add

    def add_together(*args):
        with suppress(threading.BrokenBarrierError):
            both.wait(0.5)  # both come here only if both have found no admin
        return add(*args)

    def claim(name):
        with closing(connections["default"]):
            first_admin.claim(code, name, "a long password")

    monkeypatch.setattr(people, "add", add_together)
    with ThreadPoolExecutor(2) as pool:
        claims = [pool.submit(claim, name) for name in ("kim", "lee")]
    assert [each.exception() is None for each in claims].count(True) == User.objects.count() == 1
