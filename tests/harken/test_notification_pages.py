import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from detection import alarms
from detection.models.notifications import Recipient, Site
from detection.notifications import news
from plant.models import Action, AuditEntry

PAGE = "/setup/notifications/"
URL = "json://me:s3cret@127.0.0.1/s3cret"  # nothing is sent in these tests


@pytest.fixture
def post(client, people):
    client.force_login(people["admin"])

    def post(action, query="", **fields):
        response = client.post(PAGE + query, {"action": action, **fields}, follow=True)
        assert "s3cret" not in response.text
        return response

    return post


def save(post, query="", **fields):
    return post("save", query, **{"name": "Shift", "url": URL, "lowest_priority": 2} | fields)


def test_only_an_admin_may_look_or_change(client, people):
    client.force_login(people["supervisor"])
    assert client.get(PAGE).status_code == 403
    assert (
        save(lambda action, _, **f: client.post(PAGE, {"action": action, **f})).status_code == 403
    )


def test_a_recipient_is_added_changed_paused_and_removed(post, client, machine):
    assert "&lt;script&gt;펌프" in save(post, name="<script>펌프", areas=[""]).text
    recipient = Recipient.objects.get()
    assert recipient.areas == [""]
    assert "s3cret" not in client.get(PAGE, {"change": recipient.id}).text
    save(post, f"?change={recipient.id}", url="", lowest_priority=3)
    assert "Paused" in post(f"pause {recipient.id}").text
    kept = Recipient.objects.values_list("name", "url", "areas", "lowest_priority", "paused")
    assert kept.get() == ("Shift", URL, [], 3, True)
    assert "1 waiting" in post(f"test {recipient.id}").text
    assert "No one is notified yet" in post(f"remove {recipient.id}").text
    assert post(f"remove {recipient.id}").status_code == 404
    assert AuditEntry.objects.filter(action=Action.NOTIFICATIONS_CHANGED).count() == 4


def test_a_refusal_keeps_what_was_typed_but_for_the_url(post):
    refused = save(post, name="Night shift", url="s3cret")
    assert refused.status_code == 400
    assert 'value="Night shift"' in refused.text
    assert [save(post).status_code for _ in range(2)] == [200, 409]


def test_the_address_is_suggested_but_used_only_once_confirmed(post, client):
    assert 'value="http://testserver"' in client.get(PAGE).text
    assert Site.get().address == ""
    post("address", address="https://harken.plant/")
    assert (
        "Waiting for the first call" in post("heartbeat", heartbeat="http://127.0.0.1/s3cret").text
    )
    post("silence")
    assert (Site.get().address, Site.get().heartbeat_url) == ("https://harken.plant", "")


def test_the_page_takes_no_more_queries_as_it_fills(post, client, machine):
    alarm = alarms.report_data_problem(machine, "sound", "silent", timezone.now())
    counts = []
    for number in range(3):
        save(post, name=str(number))
        news.escalate(alarm, news.Event.ESCALATED, str(number), "why")
        with CaptureQueriesContext(connection) as queries:
            assert "Data problem: fan-1, silent" in client.get(PAGE).text
        counts.append(len(queries))
    assert len(set(counts)) == 1
