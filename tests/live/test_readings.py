"""From an export to a reviewed alarm, on real workers and in a real browser."""

import time

from playwright.sync_api import expect

from tests.live.installation import until
from tests.readings import ago, pump, records, write


def test_an_export_becomes_a_baseline_and_a_fault_an_alarm(harken, browser, tmp_path):
    api = harken.api("admin")
    page = harken.sign_in(browser, "admin")
    errors = []
    page.on("pageerror", lambda error: errors.append(error))

    page.get_by_role("link", name="Start from readings").click()
    page.get_by_label("Machine").fill("pump-1")
    page.locator("[type=file]").set_input_files(write(tmp_path / "a.csv", pump(ago(7200), 1200)))
    page.locator("[name=timezone]").fill("UTC")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator(".scatterlayer .trace")).to_have_count(6)
    page.get_by_label("Context: Speed").check()
    page.get_by_role("radio", name="Healthy").check()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#headline .mark")).to_have_text("Normal")

    # More than a form's limit of 1 MiB.
    past = records(pump(ago(86_400), 9000))
    assert api.post("readings/", json={"machine": "pump-1", "rows": past}).status_code == 202
    faulty = records(pump(int(time.time()) - 90, 90, fault="imbalance"))
    assert api.post("readings/", json={"machine": "pump-1", "rows": faulty}).status_code == 202
    page.locator(".alarms a", has_text="Vibration").click()
    expect(page.locator("h1")).to_contain_text("mm/s above")
    expect(page.locator("[data-plot=heatmap] .hm image")).to_have_count(1)
    expect(page.locator("[data-plot=channels]")).to_contain_text("Vibration")
    page.get_by_role("button", name="Confirm the fault").click()
    [label] = until(lambda: api.get("labels/?source=review").json()["results"])
    assert label["kind"] == "sensors"

    page.get_by_role("link", name="pump-1").click()
    page.get_by_role("link", name="All").click()
    plot = page.locator("[data-plot=timeline]")
    expect(plot).to_contain_text("Operating state")
    box = plot.bounding_box()
    with page.expect_response(lambda response: "start=" in response.url) as closer:
        page.mouse.move(box["x"] + 60, box["y"] + 120)
        page.mouse.down()
        page.mouse.move(box["x"] + 120, box["y"] + 120, steps=5)
        page.mouse.up()
    assert closer.value.ok
    assert not errors
