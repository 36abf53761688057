import csv
import io
import re
from html import unescape

import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from detection import alarms
from feedback.reports import trail
from harken.pages.reports import audit, handover
from plant import repairs
from plant.models import AuditEntry, Machine
from tests import histories
from tests.histories import ago

PAGES = ["/reports/", "/reports/figures/", "/audit/"]
SHEETS = [*(f"/reports/{n}.csv" for n in ("handover", "figures", "alarms")), "/audit/entries.csv"]


@pytest.fixture
def browser(client, people):
    client.force_login(people["supervisor"], "django.contrib.auth.backends.ModelBackend")
    return client


def rows(response):
    return list(csv.reader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def busy(name, by):
    """A machine with something for every section."""
    closed = histories.alarm(name, area=name, faults=[name])
    alarms.close(closed, by=by, note=name)
    closed.comments.create(author=by, text=name)
    histories.override(histories.alarm(name, wait_s=None, assignee=by), by, "pending")
    histories.alarm(name, data_problem=True, problem=name, ended_at=None, seen_by=by)
    alarms.shelve(histories.alarm(name, ended_at=None), by=by, reason=name)
    closed.machine.maintenance.create(start=ago(hours=-1), end=ago(hours=-2), reason=name, by=by)
    repairs.log(closed.machine, by=by, note=name)
    return closed


def test_a_quiet_plant_is_told_so(browser):
    assert "No alarm is open." in browser.get("/reports/").text
    assert "No alarms in this period" in browser.get("/reports/figures/").text
    assert "No entry matches" in browser.get("/audit/?text=nothing").text
    assert all(rows(browser.get(url)) for url in SHEETS)


def test_peoples_text_stays_text(browser, people):
    for name in ("<script>x</script>", "=1+1", "펌프"):
        busy(name, people["operator"])
    for url in PAGES:
        text = browser.get(url).text
        assert "<script>x" not in text
        assert all(name in text for name in ("&lt;script&gt;x", "=1+1", "펌프")), url
    for url in SHEETS:
        cells = {cell for row in rows(browser.get(url)) for cell in row}
        assert cells >= {"'=1+1", "펌프"}, url
        assert not any(cell.startswith("=") for cell in cells), url


@pytest.mark.parametrize("url", PAGES + SHEETS)
def test_queries_do_not_grow_with_the_plant(browser, people, url):
    counts = []
    for names in ("a", "bcd"):
        for name in names:
            busy(name, people["operator"])
        with CaptureQueriesContext(connection) as queries:
            browser.get(url).getvalue()
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_long_section_is_cut_short_and_says_so(browser):
    for _ in range(handover.LINES + 5):
        histories.alarm()
    assert "And 5 more." in browser.get("/reports/").text
    assert "more." not in browser.get("/reports/?all=raised").text
    listed = [row[0] for row in rows(browser.get("/reports/handover.csv"))]
    assert listed.count("Alarms raised") == handover.LINES + 5


def test_the_sheet_of_alarms_holds_those_of_the_period(browser):
    histories.alarm("old", ago(days=8))
    histories.alarm("new", wait_s=90, confirmed=True, faults=["imbalance"])
    header, row = rows(browser.get("/reports/alarms.csv"))
    found = dict(zip(header, row, strict=True))
    wanted = ("Machine", "What", "Outcome", "Seconds to acknowledge")
    assert [found[name] for name in wanted] == ["new", "imbalance", "Confirmed", "90"]


@pytest.mark.parametrize(
    "query",
    [
        "start=soon",
        "start=0001-01-01T00:00",
        "start=2999-01-01",
        "end=2024-01-01",
        "last=1",
        "area=x",
    ],
)
def test_a_period_or_area_that_will_not_do_is_refused_with_a_reason(browser, query):
    for url in PAGES[:2]:
        response = browser.get(f"{url}?{query}")
        assert (response.status_code, "message error" in response.text) == (400, True)
    assert browser.get(f"{SHEETS[0]}?{query}").status_code == 400


def test_a_period_may_start_in_the_hour_that_a_clock_change_repeats(browser, settings):
    settings.TIME_ZONE = "Europe/Berlin"
    found = rows(browser.get("/reports/figures.csv?start=2024-10-27T02:00&end=2024-10-27T04:00"))
    assert [row[0][11:16] for row in found[-3:]] == ["02:00", "02:00", "03:00"]


def test_each_filter_narrows_the_audit_trail(browser, people):
    AuditEntry.objects.all().delete()
    fan, pump = (Machine.objects.create(name=name) for name in ("fan", "pump"))
    repairs.log(fan, by=people["operator"], note="100% new Belt")
    AuditEntry.objects.update(at=ago(days=3))
    repairs.log(pump, by=people["admin"], note="Seal")
    AuditEntry.objects.create(action="raised", subject_type="alarm", subject_id=1, detail="Loud")
    yesterday = f"{ago(days=1):%Y-%m-%dT%H:%M}"
    for query, details in [
        ({}, ["Loud", "Seal", "100% new Belt"]),
        ({"person": people["admin"].id}, ["Seal"]),
        ({"person": trail.HARKEN}, ["Loud"]),
        ({"machine": fan.id}, ["100% new Belt"]),
        ({"action": "repaired", "start": yesterday}, ["Seal"]),
        ({"end": yesterday}, ["100% new Belt"]),
        ({"text": "belt"}, ["100% new Belt"]),
        ({"text": "%"}, ["100% new Belt"]),
    ]:
        assert [row[-1] for row in rows(browser.get(SHEETS[-1], query))[1:]] == details, query
    assert browser.get("/audit/", {"person": 10**30}).status_code == 400


def test_older_pages_miss_and_repeat_no_entry(browser, machine, people):
    for number in range(audit.SHOWN + 2):
        repairs.log(machine, by=people["operator"], note=f"job-{number}")
    first = browser.get("/audit/?action=repaired").text
    repairs.log(machine, by=people["operator"], note="meanwhile")
    second = browser.get("/audit/" + unescape(re.search(r'href="([^"]*)">Older', first)[1])).text
    assert re.findall(r"job-(\d+)", first + second) == [*map(str, range(audit.SHOWN + 1, -1, -1))]
    assert ">Older<" not in second


def test_an_entry_links_only_to_what_its_reader_may_open(browser, people):
    closed = busy("fan", people["operator"])
    links = set(re.findall(r'"said"><a href="([^"]*)"', browser.get("/audit/").text))
    assert {f"/alarms/{closed.id}/", f"/machines/{closed.machine_id}/"} <= links
    assert not any(link.startswith("/setup/") for link in links)
    for route, takes_id, role in audit.PAGES.values():
        status = browser.get(reverse(route, args=[0] * takes_id)).status_code
        assert (status == 403) == (role == "admin"), route


def test_operators_see_the_reports_but_not_the_audit_trail(client, people):
    client.force_login(people["operator"], "django.contrib.auth.backends.ModelBackend")
    assert "/audit/" not in client.get("/reports/").text
    assert [client.get(url).status_code for url in SHEETS] == [200, 200, 200, 403]
    with pytest.raises(PermissionDenied):
        trail.entries(by=people["operator"])
