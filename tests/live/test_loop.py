"""The whole loop in a real browser, against real workers."""

import re

import pytest
from playwright.sync_api import expect

from tests import sounds
from tests.live.installation import send, until

pytestmark = pytest.mark.production  # the other browser tests are on SQLite


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()


def override(page, reason):
    page.get_by_text("Override: the alarm is wrong").click()
    page.get_by_label("New normal").check()
    page.get_by_label("Reason").fill(reason)
    click(page, "Send for approval")
    expect(page.get_by_role("heading", name="Overridden, waiting for approval")).to_be_visible()


def check(page, path):
    page.goto("/upload/")
    page.get_by_label("Recordings").set_input_files(path)
    click(page, "Check")


def test_from_healthy_clips_to_a_retrained_version(harken, browser, tmp_path):
    roles = ("operator", "supervisor", "admin")
    api, *_others = (harken.api(role) for role in roles)
    operator, supervisor, admin = pages = [harken.sign_in(browser, role) for role in roles]
    complaints, hosts = [], set()
    for page in pages:
        page.on("pageerror", complaints.append)
        page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
        page.on("request", lambda r: hosts.update(re.findall(r"^https?://[^/]+", r.url)))
    operator.evaluate("window.neverReloaded = true")

    # 1. Healthy clips come in, and the machine goes live unaided.
    click(admin, "Start from recordings", "link")
    admin.get_by_label("A new name adds a machine").fill("fan-1")
    admin.get_by_label("Recordings").set_input_files(
        sounds.write(tmp_path, sounds.healthy, range(30))
    )
    click(admin, "Import")
    expect(admin.get_by_text("Ready, and waiting for its first clip")).to_be_visible()
    expect(operator.locator(".tile.normal")).to_contain_text("fan-1")

    # 2. An episode raises one alarm, which appears with no reload.
    for seed in range(100, 105):
        send(api, "fan-1", sounds.humming(seed))
    expect(operator.locator(".alarms a")).to_have_count(1)
    assert operator.evaluate("window.neverReloaded")

    # 3. The alarm page shows the evidence.
    operator.locator(".alarms a").click()
    expect(operator.get_by_role("heading", level=1)).to_contain_text("1.2 kHz")
    expect(operator.locator(".plot .hm image")).to_have_count(3)
    expect(operator.locator("[data-plot=heatmap]")).to_contain_text(re.compile("1 kHz.*seconds"))
    for audio in operator.locator("audio").all():
        expect(audio).to_have_js_property("duration", sounds.SECONDS)
    expect(operator.get_by_text("5 flagged clips")).to_be_visible()

    # 4. The operator overrides; the supervisor returns it, and then approves a better reason.
    click(supervisor, "Approvals", "link")
    override(operator, "Fine.")
    supervisor.get_by_label("Note").fill("Say what changed.")
    supervisor.reload()
    expect(supervisor.get_by_label("Note")).to_have_value("Say what changed.")
    click(supervisor, "Return")
    expect(operator.get_by_text("returned the override by operator")).to_be_visible()
    override(operator, "The new drive hums.")
    expect(supervisor.locator(".plot .hm image")).to_have_count(3)
    click(supervisor, "Approve")
    expect(operator.get_by_text("Approved by supervisor")).to_be_visible()
    operator.get_by_text("Close the alarm").click()
    operator.get_by_label("Nothing wrong").check()
    operator.get_by_label("What was done").fill("Nothing to repair.")
    click(operator, "Close")
    expect(operator.get_by_role("heading", name="Closed")).to_be_visible()

    # ... and confirms a real fault, uploaded by page.
    for path in sounds.write(tmp_path, sounds.faulty, range(200, 204)):
        check(operator, path)
    click(operator, "Go to its alarm", "link")
    expect(operator.get_by_text("4 flagged clips")).to_be_visible()
    operator.get_by_label("Name of the fault").fill("Worn bearing")
    click(operator, "Confirm the fault")
    expect(operator.get_by_role("heading", name="Confirmed")).to_be_visible()
    click(supervisor, "Reports", "link")
    click(supervisor, "Audit", "link")
    for step in ("Overrode the alarm", "Returned the override", "Approved", "Confirmed the fault"):
        expect(supervisor.locator(".trail")).to_contain_text(step)

    # 5. The admin retrains, compares and promotes, and the new version scores the next clips.
    click(admin, "Models", "link")
    expect(admin.get_by_text("2 labels are not in use yet")).to_be_visible()
    click(admin, "Retrain")
    admin.wait_for_url("**/runs/*/")
    expect(admin.get_by_role("progressbar")).to_be_hidden(timeout=300_000)
    false_alarms = admin.get_by_role("row", name="False alarms, of").get_by_role("cell")
    expect(false_alarms).to_have_text(["1", "0", ""])
    click(admin, "Try it in shadow")
    expect(admin.get_by_text("Waiting for live data.")).to_be_visible()
    send(api, "fan-1", sounds.humming(299))
    click(admin, "See where they disagree", "link")
    expect(admin.locator("#disagreements td").nth(2)).to_have_text("Normal")
    click(admin, "Version 2", "link")
    admin.get_by_label("Reason to promote").fill("It has learned the hum.")
    click(admin, "Promote")
    expect(admin.get_by_text("Version 2 is live.")).to_be_visible()
    for make, verdict in ((sounds.humming, "Normal"), (sounds.faulty, "Worn bearing")):
        check(operator, sounds.write(tmp_path, make, [300]))
        expect(operator.locator("#headline .mark")).to_have_text(verdict)
        expect(operator.get_by_text("Version 2")).to_be_visible()

    # 6. A rollback in mid-stream drops no clip, and holds from the next job.
    ids = [send(api, "fan-1", sounds.healthy(seed)) for seed in range(400, 405)]
    click(admin, "Roll fan-1 back to version 1")
    expect(admin.get_by_text("Version 2 is rolled back.")).to_be_visible()
    ids.append(send(api, "fan-1", sounds.healthy(405)))
    found = [
        until(lambda id=id: api.get(f"predictions/?capture={id}").json()["results"]) for id in ids
    ]
    assert [len(each) for each in found] == [1] * len(ids)
    assert found[-1][0]["model_version"] == 1

    assert complaints == []
    assert hosts == {harken.url}
