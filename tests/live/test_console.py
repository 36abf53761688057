"""An operator's shift and a supervisor's, in a real browser."""

import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests import sounds
from tests.live.installation import send, until

NAMES = ["<script>alert(1)<script>", "=1+1", "송풍기 3호", "fan-4", "fan-5"]


@pytest.fixture(scope="module")
def api(harken):
    """Of the operator, in a plant whose machines are all watched."""
    for name in NAMES:
        sounds.write(harken.folder / "clips" / name / "normal", sounds.healthy, range(10))
    harken.run("import", harken.folder / "clips")
    harken.api("supervisor")
    api = harken.api("operator")
    until(lambda: {m["state"] for m in api.get("machines/").json()["results"]} == {"normal"})
    return api


def break_down(api, name):
    last = [send(api, name, sounds.faulty(seed)) for seed in range(100, 104)][-1]
    until(lambda: api.get(f"captures/{last}/").json()["verdict"])


def alarm_of(api, name):
    return api.get("alarms/", params={"machine": name}).json()["results"][0]


def arrive_at(page, name):
    expect(page.locator("#headline strong")).to_have_text(name)
    expect(page.locator(".plot .hm image")).to_have_count(3)
    page.wait_for_timeout(600)  # for a moment, a new alarm's buttons take no tap


def test_an_operators_shift(harken, api, browser, tmp_path):
    first, second, third = reversed(NAMES[:3])
    for name in NAMES[:3]:
        break_down(api, name)
    page, supervisor = (harken.sign_in(browser, role) for role in ("operator", "supervisor"))
    complaints = []
    page.on("pageerror", complaints.append)
    page.on("dialog", complaints.append)

    # Two keys confirm an alarm, and bring the next. Pressing twice does not confirm that too.
    page.goto("/alarms/")
    expect(page.locator(".alarms strong")).to_have_text([first, second, third])
    assert page.evaluate("window.Plotly") is None
    page.keyboard.press("n")
    arrive_at(page, first)
    page.evaluate("""document.addEventListener("live:replaced", () =>
        document.querySelector("[data-key=c]").click(), { once: true })""")
    page.keyboard.press("c")
    arrive_at(page, second)
    assert [review["machine"] for review in api.get("reviews/").json()["results"]] == [first]

    # A comment with a photo, which wipes nothing that was typed elsewhere.
    page.keyboard.press("o")
    page.get_by_label("Reason").fill("=1+1, hosing down")
    exif = Image.Exif()
    exif[271] = "PhoneMaker"
    Image.radial_gradient("L").save(tmp_path / "belt.jpg", exif=exif)
    page.get_by_label("Comment").fill("<script>alert(1)</script> 벨트")
    page.get_by_label("With a photo").set_input_files(tmp_path / "belt.jpg")
    page.get_by_role("button", name="Add the comment").click()
    expect(page.locator("#history")).to_contain_text("<script>alert(1)</script> 벨트")
    photo = page.request.get(page.get_by_alt_text("Photo by operator").get_attribute("src"))
    assert photo.body().startswith(b"\xff\xd8")
    assert b"PhoneMaker" not in photo.body()
    expect(page.get_by_label("Reason")).to_have_value("=1+1, hosing down")

    # The override covers the last two clips. With no network it is not lost.
    page.get_by_role("slider").first.fill("2")
    page.context.set_offline(True)
    page.get_by_role("button", name="Send for approval").click()
    expect(page.get_by_text("That did not reach Harken")).to_be_visible()
    page.context.set_offline(False)
    page.get_by_role("button", name="Send for approval").click()
    arrive_at(page, third)

    page.keyboard.press("s")
    page.keyboard.type("The fitter comes at noon.")
    page.keyboard.press("Enter")
    expect(page.locator("#headline")).to_contain_text("Shelved until")
    page.keyboard.press("n")
    expect(page.locator(".alarms strong")).to_have_text([first, second])

    # The supervisor returns the override, which its author then finds as their own.
    supervisor.goto("/approvals/")
    expect(supervisor.get_by_text("flagged 2 times")).to_be_visible()
    supervisor.get_by_label("Note").fill("No one hosed down today.")
    supervisor.get_by_role("button", name="Return").click()
    page.get_by_role("link", name="Mine").click()
    expect(page.locator(".alarms li")).to_have_text([re.compile("Override returned")])

    # What the fitter finds contradicts the first answer, so the supervisor weighs the two.
    page.goto(f"/alarms/{alarm_of(api, first)['id']}/")
    page.get_by_text("Close the alarm").click()
    page.get_by_label("Nothing wrong").check()
    page.get_by_label("What was done").fill("Opened it; all is well.")
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_text("does not fit what was found")).to_be_visible()
    assert api.get("labels/", params={"source": "review"}).json()["count"] == 0
    supervisor.get_by_role("button", name="Keep the answer").click()
    expect(page.get_by_role("heading", name="Confirmed")).to_be_visible()

    supervisor.goto("/reports/")
    for text in ("The fitter comes at noon.", "Opened it; all is well.", *NAMES[:3]):
        expect(supervisor.locator("main")).to_contain_text(text)
    assert complaints == []


def test_a_live_page_moves_nothing_that_is_aimed_at_and_catches_up(harken, api, browser):
    break_down(api, "fan-4")
    page = harken.sign_in(browser, "operator")
    page.goto("/alarms/")
    row = page.locator(".alarms a", has_text="fan-4")
    expect(row).to_contain_text("Hz")
    box = row.bounding_box()
    send(api, "fan-5", sounds.faulty(100))

    def hovers_until_told():
        page.mouse.move(box["x"] + 20, box["y"] + 20)
        return page.locator("#news").is_visible()

    hovers_until_told()
    send(api, "fan-5", sounds.faulty(101))
    until(hovers_until_told)
    assert row.bounding_box() == box
    page.get_by_role("button", name="Show what has changed").click()
    expect(page.locator(".alarms strong").first).to_have_text("fan-5")

    harken.stop()
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    page.context.set_offline(True)
    harken.start()
    api.post(f"alarms/{alarm_of(api, 'fan-5')['id']}/shelve/", json={"reason": "Known."})
    page.context.set_offline(False)
    expect(page.get_by_text("The connection is lost")).to_be_hidden()
    expect(page.locator(".alarms")).not_to_contain_text("fan-5")
