import pytest

from detection.alarms import EXPLAIN
from feedback.checkups import rounds
from feedback.models import Checkup


@pytest.fixture
def look(work):
    """Has whatever is due looked over, and gives the one checkup."""

    def look(skip=(EXPLAIN,)):
        work(skip=[*skip, rounds.EXAMINE])
        rounds.ask_for()
        work(skip=skip)
        return Checkup.objects.get()

    return look


@pytest.fixture
def visit(client, people):
    def visit(role):
        client.force_login(people[role], "django.contrib.auth.backends.ModelBackend")
        return client

    return visit
