"""A missed fault, a spot check and a new baseline, in a real browser."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests import sounds
from tests.live.accessibility import barriers
from tests.live.installation import send, until

NAME = "<i>송풍기 =1+1"
DO_THE_CHORE = (
    "from harken import home; home.open_installation(); import feedback.tasks as t; t.care()"
)


@pytest.fixture(scope="module")
def api(harken):
    """Of the operator, whose one machine is watched and has just sent some healthy clips."""
    sounds.write(harken.folder / "clips" / NAME / "normal", sounds.healthy, range(30))
    harken.run("import", harken.folder / "clips")
    harken.api("supervisor")
    api = harken.api("operator")
    until(lambda: api.get("machines/").json()["results"][0]["state"] == "normal")
    hear(api, sounds.healthy, range(100, 106), timedelta(minutes=10))
    return api


def hear(api, make, seeds, ago):
    first = datetime.now(UTC) - ago
    times = ((first + timedelta(minutes=n)).isoformat() for n in range(len(seeds)))
    ids = [send(api, NAME, make(s), recorded_at=at) for s, at in zip(seeds, times, strict=True)]
    until(lambda: all(api.get(f"captures/{id}/").json()["verdict"] for id in ids))


def do_the_chore(harken):
    """Now, in place of waiting for the clock to."""
    subprocess.run([sys.executable, "-c", DO_THE_CHORE], env=harken.env, check=True)


def inspect(page):
    expect(page.locator("[data-figures]:not([data-drawn])")).to_have_count(0)
    assert barriers(page) == []
    size = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 740})
    until(lambda: page.evaluate("document.documentElement.scrollWidth <= innerWidth"), 10)
    page.set_viewport_size(size)


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def test_a_spot_check_goes_to_a_supervisor(harken, api, browser):
    do_the_chore(harken)
    operator, supervisor = (harken.sign_in(browser, role) for role in ("operator", "supervisor"))
    supervisor.goto("/approvals/")
    assert supervisor.evaluate("window.Plotly") is None
    operator.goto("/alarms/spot-checks/")
    expect(operator.locator(".plot .hm image")).to_have_count(3)
    inspect(operator)
    operator.get_by_label("Note").fill("Sounds as ever.")
    operator.keyboard.press("Enter")
    click(operator, "It is healthy")
    expect(operator.get_by_text("Waiting for approval")).to_be_visible()

    expect(supervisor.locator("blockquote")).to_have_text("Sounds as ever.")
    inspect(supervisor)
    click(supervisor, "Approve")
    expect(supervisor.get_by_text("No answer is waiting")).to_be_visible()


def test_history_is_taught_with_a_key_and_the_machine_looked_over(harken, api, browser):
    sounds.write(harken.folder / "history", sounds.faulty, [0])
    harken.run("import", harken.folder / "history", "--machine", NAME)
    until(lambda: not api.get("captures/?status=queued").json()["count"])
    page = harken.sign_in(browser, "supervisor")
    page.goto("/alarms/teach/")
    page.get_by_role("link", name="Show the first question").click(timeout=120_000)
    expect(page.locator("#why")).to_contain_text("It is unusual")
    expect(page.locator(".plot .hm image")).to_have_count(3)
    inspect(page)
    page.goto("/models/watch/")
    click(page, NAME, "link")
    expect(page.get_by_role("heading", name="Drift")).to_be_visible()
    inspect(page)
    page.goto("/alarms/teach/")
    page.keyboard.press("u")
    # Whether another question follows depends on what the checkups have found by now.
    expect(page.get_by_role("button", name="Take back").first).to_be_visible()


def test_a_missed_fault_is_reported_explained_and_taken_back(harken, api, browser):
    page = harken.sign_in(browser, "operator")
    click(page, NAME, "link")
    click(page, "Report a missed fault", "link")
    page.get_by_label("From").fill(f"{datetime.now(UTC) - timedelta(minutes=15):%Y-%m-%dT%H:%M}")
    page.get_by_label("Fault, if you know it").fill("loose guard")
    inspect(page)
    click(page, "Report it")
    expect(page.locator("#why")).to_contain_text("Its sound seemed normal")
    expect(page.get_by_text("6 clips")).to_be_visible()
    inspect(page)
    click(page, "Take it back")
    expect(page.get_by_text("It teaches nothing")).to_be_visible()


def test_a_repair_leads_to_a_new_baseline_and_back(harken, api, browser):
    page = harken.sign_in(browser, "supervisor")
    click(page, NAME, "link")
    click(page, "Maintenance and repairs", "link")
    page.get_by_label("What was repaired").fill("New motor")
    page.get_by_label("When, if not just now").fill(
        f"{datetime.now(UTC) - timedelta(days=2):%Y-%m-%dT%H:%M}"
    )
    click(page, "Log the repair")
    click(page, "New baseline", "link")
    inspect(page)
    click(page, "Learn it anew")

    expect(page.get_by_role("heading", name="Old against new")).to_be_visible()
    inspect(page)
    click(page, "Accept")
    expect(page.get_by_text("The new baseline is watching")).to_be_visible()
    click(page, "Roll back")
    expect(page.get_by_text("The old baseline is watching again")).to_be_visible()
    click(page, NAME, "link")
    expect(page.get_by_text("watched by version 1")).to_be_visible()
    inspect(page)
