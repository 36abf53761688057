"""Where Harken cannot take data it says 503, and never 202, 400 or 500."""

import errno
import itertools
import sqlite3

import pytest
from asgiref.sync import async_to_sync
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.db import DatabaseError, OperationalError, connection

from harken.settings.database import checked_url
from harken.unavailable import Unavailable
from ml_core.errors import Refusal
from plant import outages
from plant.models import Capture
from tests import sounds

SEEDS = itertools.count(7000)  # a clip that is stored already needs no room


def away(*_args, **_options):
    raise OperationalError("connection to secret-host failed")


def full(*_args, **_options):
    raise OSError(errno.ENOSPC, "No space left on device")


def assert_turned_away(response):
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert b"Try again shortly" in response.content
    assert b"secret" not in response.content


def upload(client):
    clip = SimpleUploadedFile("a.wav", sounds.healthy(next(SEEDS)))
    return client.post("captures/", {"machine": "fan-1", "file": clip}, format="multipart")


def test_the_api_says_503_while_the_database_is_away(api, machine):
    client = api("admin")
    with connection.execute_wrapper(away):
        assert_turned_away(upload(client))
    assert upload(client).status_code == 202


@pytest.mark.parametrize(
    "where", [(TemporaryFileUploadHandler, "receive_data_chunk"), ("plant.durable.flush",)]
)
def test_a_clip_that_the_disk_has_no_room_for_is_not_accepted(api, machine, monkeypatch, where):
    monkeypatch.setattr(*where, full)
    assert_turned_away(upload(api("admin")))
    assert not Capture.objects.exists()


def test_a_page_says_503_and_reloads_itself_while_the_database_is_away(client, people):
    client.force_login(people["operator"])
    client.raise_request_exception = False
    with connection.execute_wrapper(away):
        assert_turned_away(response := client.get("/"))
    assert response["Refresh"] == "5"
    with connection.execute_wrapper(lambda *_: 1 / 0):
        assert client.get("/").status_code == 500


@pytest.mark.embedded
def test_an_outage_before_django_has_the_request_is_a_503_too(db):
    async def app(scope, receive, send):
        scope["fault"]()

    async def send(message):
        sent.append(message)

    sent = []
    async_to_sync(Unavailable(app))({"fault": full}, None, send)
    assert sent[0]["status"] == 503
    assert (b"retry-after", b"5") in sent[0]["headers"]
    with pytest.raises(ZeroDivisionError):
        async_to_sync(Unavailable(app))({"fault": lambda: 1 / 0}, None, send)


def test_a_faulty_query_is_no_outage(db):
    with pytest.raises(DatabaseError) as caught, connection.cursor() as cursor:
        cursor.execute("SELECT * FROM nothing_at_all")
    assert not outages.explains(caught.value)


@pytest.mark.embedded
def test_a_full_sqlite_is_an_outage(db):
    small = sqlite3.connect(":memory:")
    small.execute("PRAGMA max_page_count = 1")
    with pytest.raises(DatabaseError) as caught, connection.wrap_database_errors:
        small.execute("CREATE TABLE more (n)")
    small.close()
    assert outages.explains(caught.value)


@pytest.mark.parametrize("password", ["hush/hush", "hush#hush", "hush?hush", "12/hush", "[hush"])
def test_a_url_that_cannot_be_read_is_refused_without_being_quoted(monkeypatch, password):
    monkeypatch.setenv("SOME_URL", f"redis://harken:{password}@127.0.0.1:6379/0")
    with pytest.raises(Refusal, match="SOME_URL") as caught:
        checked_url("SOME_URL", "redis")
    assert "hush" not in str(caught.value)
    assert not caught.value.__context__
