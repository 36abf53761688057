"""Photos from import to retraining, from a tablet, against real workers."""

import json

from playwright.sync_api import expect

from tests import photos
from tests.live.installation import until


def test_a_part_photographed_on_a_tablet_is_judged_shown_and_learned(harken, browser, tmp_path):
    photos.require_weights()
    admin, _operator = harken.api("admin"), harken.api("operator")
    photos.write(tmp_path / "station" / "normal", photos.good, range(16))
    assert harken.run("import", tmp_path / "station") == "Imported 16 photos."
    until(lambda: admin.get("machines/").json()["results"][0]["state"] == "normal")

    signed_in = harken.sign_in(browser, "operator").context.storage_state()
    tablet = browser.new_context(
        base_url=harken.url, storage_state=signed_in, has_touch=True
    ).new_page()
    complaints = []
    tablet.on("pageerror", complaints.append)
    tablet.goto("/upload/")
    tablet.get_by_label("Take a photo").set_input_files(
        photos.write(tmp_path, photos.stained, [50])
    )
    expect(tablet.locator(".plot .imagelayer image")).to_have_count(3)
    expect(tablet.get_by_text("Take the next photo")).to_be_visible()
    assert not complaints

    [alarm] = admin.get("alarms/").json()["results"]
    admin.post(f"alarms/{alarm['id']}/reviews/", json={"decision": "confirm", "faults": ["stain"]})
    run = f"training-runs/{admin.post('training-runs/', json={'kind': 'photo'}).json()['id']}/"
    until(lambda: admin.get(run).json()["finished_at"])
    assert admin.get(run).json()["comparison"]["replayed"][0]["candidate"] == {"value": 1}


def test_the_commands_fit_predict_and_explain_photos(harken, tmp_path):
    photos.require_weights()
    photos.write(tmp_path / "parts" / "normal", photos.good, range(10))
    [stained] = photos.write(tmp_path / "new", photos.stained, [50])
    photos.write(tmp_path / "new", photos.black, [0])
    harken.run("fit", tmp_path / "parts", "--out", tmp_path / "model")
    lines = harken.run("predict", tmp_path / "model", tmp_path / "new").splitlines()
    said = [(each["verdict"], each["start"], each["end"]) for each in map(json.loads, lines)]
    assert said == [("no_data", None, None), ("unknown", None, None)]
    harken.run("explain", tmp_path / "model", stained, "--out", tmp_path)
    assert (tmp_path / "stained-50.html").read_text().count('"source":"data:image') == 3
