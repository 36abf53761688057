"""Looking at evidence, listening to it and answering, by mouse, keys and fingers."""

import io
import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from explain import report
from explain.figures import groups
from ml_core.results import Attribution
from ml_core.sensors import limits
from tests import photos, readings
from tests.live import alarming
from tests.live.installation import send, until

TEXTS = ["<script>", "<b>x</b>", "=1+1", "%{y}", "$a$", "진동", "&amp;"]
CHANNEL = "<b>x</b> %{y} $a$ 진동"
RANGES = "plots => plots.map(plot => plot.layout.xaxis.range.map(String))"


@pytest.fixture(scope="module")
def api(harken):
    harken.api("operator")
    return harken.api("admin")


@pytest.fixture(scope="module")
def heard(harken, api):
    return alarming.by_sound(harken, api, ["fan-1"])[0]


@pytest.fixture(scope="module")
def read(harken, api):
    def renamed(channel):
        return CHANNEL if channel.startswith("Vibration") else channel

    return alarming.by_readings(harken, api, ["pump-1"], renamed)[0]


@pytest.fixture(scope="module")
def seen(harken, api):
    photos.require_weights()
    return alarming.by_photos(harken, api, ["station-1"])[0]


@pytest.fixture(params=["heard", "read", "seen"])
def any_alarm(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def visit(harken, api, browser):
    """Opens an alarm in a browser that is not in the plant's zone."""
    signed_in, errors = harken.sign_in(browser, "operator").context.storage_state(), []

    def visit(alarm, touch=False):
        page = browser.new_context(
            base_url=harken.url,
            storage_state=signed_in,
            timezone_id="Pacific/Chatham",
            has_touch=touch,
            viewport={"width": 820 if touch else 1360, "height": 1100},
        ).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"/alarms/{alarm}/")
        page.wait_for_selector("[data-drawn]")
        return page

    yield visit
    assert errors == []


def shown(page):
    """(picture, 2): where each begins and ends across, in seconds or in shares of a photo."""

    def number(end):
        return (
            datetime.fromisoformat(end).replace(tzinfo=UTC).timestamp()
            if ":" in end
            else float(end)
        )

    return np.vectorize(number)(page.locator(".plot").evaluate_all(RANGES)).round(2)


def settles_alike(page, unlike):
    """The one range that every picture comes to show, once it is another than before."""

    def alike():
        now = shown(page)
        return np.ptp(now, axis=0).max() < 0.02 and (now[0] != unlike).any() and now[0].tolist()

    return until(alike, 20)


def first_picture(page):
    box = page.locator(".plot .nsewdrag").first.bounding_box()
    return lambda across, down=0.5: (
        box["x"] + across * box["width"],
        box["y"] + down * box["height"],
    )


def test_the_pictures_zoom_as_one_by_mouse_and_keys_and_come_back(any_alarm, visit):
    page = visit(any_alarm)
    whole, at = shown(page), first_picture(page)
    page.mouse.move(*at(0.7, 0.3))
    page.mouse.down()
    page.mouse.move(*at(0.95, 0.6), steps=4)
    page.mouse.up()
    dragged = settles_alike(page, whole[0])
    page.keyboard.press("ArrowLeft")
    moved = settles_alike(page, dragged)
    assert moved[0] == pytest.approx(dragged[0] - np.ptp(dragged) / 4, abs=0.03)
    page.keyboard.press("+")
    assert np.ptp(settles_alike(page, moved)) == pytest.approx(np.ptp(moved) / 2, abs=0.03)
    page.keyboard.press("0")
    until(lambda: (shown(page) == whole).all(), 20)
    page.keyboard.press("+")
    settles_alike(page, whole[0])
    page.mouse.dblclick(*at(0.5))
    until(lambda: (shown(page) == whole).all(), 20)


def test_two_fingers_zoom_and_a_button_goes_back(any_alarm, visit):
    page = visit(any_alarm, touch=True)
    whole, at = shown(page), first_picture(page)
    screen = page.context.new_cdp_session(page)
    for type, places in (("Start", (0.4, 0.6)), ("Move", (0.1, 0.9)), ("End", ())):
        points = [dict(zip("xy", at(across), strict=True)) for across in places]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{type}", "touchPoints": points})
    assert np.ptp(settles_alike(page, whole[0])) == pytest.approx(np.ptp(whole[0]) / 4, rel=0.1)
    expect(page.get_by_role("button", name="Confirm")).to_be_in_viewport(ratio=1, timeout=1000)
    page.get_by_role("button", name="Show all").tap()
    until(lambda: (shown(page) == whole).all(), 20)


@pytest.mark.parametrize("touch", [False, True])
def test_a_tap_seeks_and_the_cursor_follows_on_this_clips_pictures(heard, visit, touch):
    page = visit(heard, touch)
    page.wait_for_function("() => document.querySelector('audio').readyState")
    x, y = first_picture(page)(0.25)
    (page.touchscreen.tap if touch else page.mouse.click)(x, y)
    cursor = page.locator("[data-plot=signal] .cursor")
    assert cursor.bounding_box()["x"] == pytest.approx(x, abs=3)
    played = page.locator("audio").first.evaluate("audio => audio.currentTime / audio.duration")
    assert played == pytest.approx(0.25, abs=0.02)
    expect(page.locator("[data-plot=heatmap] .cursor")).to_be_visible()
    expect(page.locator("[data-plot=healthy] .cursor")).to_have_count(0)
    page.locator("audio").first.evaluate("audio => audio.loop = true")
    page.keyboard.press("p")
    until(lambda: (cursor.bounding_box() or {"x": 0})["x"] > x + 10, 20)


def test_the_band_is_marked_and_heard_alone_in_both_clips(heard, visit):
    page = visit(heard)
    expect(page.locator(".plot .shapelayer path")).to_have_count(6)
    low, _to, high, _unit = page.locator("[data-band]").inner_text().split()[2:]
    with (
        page.expect_request("**/signal.wav?band") as signal,
        page.expect_request("**/healthy.wav?band") as healthy,
    ):
        page.keyboard.press("b")
    page.wait_for_function("() => document.querySelector('audio').played.length")
    powers = []
    for request in (signal.value, healthy.value):
        samples, rate_hz = soundfile.read(io.BytesIO(page.request.get(request.url).body()))
        power, khz = (
            np.abs(np.fft.rfft(samples)) ** 2,
            np.fft.rfftfreq(len(samples), 1000 / rate_hz),
        )
        assert (
            power[(khz > 0.85 * float(low)) & (khz < 1.15 * float(high))].sum() > 0.99 * power.sum()
        )
        powers.append(power.sum())
    assert powers[0] > 2 * powers[1]


def test_readings_are_drawn_at_the_plants_time_under_their_own_names(read, visit):
    page = visit(read)
    bar = page.locator(".course [aria-current]").get_attribute("title")
    end = datetime.fromtimestamp(shown(page)[0, 1], UTC)
    assert f"{end:%H:%M}" in bar
    expect(page.locator("[data-plot=channels] .annotation-text").first).to_have_text(CHANNEL)
    expect(page.locator("[data-plot=heatmap] .ytick text").first).to_have_text(CHANNEL)


def test_ticks_outlast_new_photos_a_comment_and_a_refusal(seen, api, visit):
    page = visit(seen, touch=True)
    ticks = page.locator("[data-photo]")
    assert [tick.is_checked() for tick in ticks.all()] == [True, False, False]
    page.get_by_alt_text("Photo 3").tap()
    chosen = [int(ticks.nth(place).get_attribute("data-photo")) for place in (0, 2)]
    capture = send(api, "station-1", photos.stained(52))
    until(lambda: api.get(f"captures/{capture}/").json()["verdict"])
    page.get_by_label("Comment").fill("Oil.")
    page.get_by_role("button", name="Add the comment").tap()
    expect(page.locator("#history")).to_contain_text("Oil.")

    page.get_by_label("Name of the fault").fill("stain")
    other = api.post(f"alarms/{seen}/reviews/", json={"decision": "unsure"}).json()["id"]
    page.get_by_label("Name of the fault").press("Enter")
    expect(page.get_by_label("What you typed")).to_have_value("stain ")
    expect(page.locator("[data-photo]:checked")).to_have_count(2)
    api.post(f"reviews/{other}/take-back/", json={})
    page.goto(page.url)
    page.get_by_role("button", name="Confirm").tap()
    expect(page.get_by_text("Your answer is recorded")).to_be_visible()
    assert api.get("reviews/", params={"alarm": seen}).json()["results"][0]["photos"] == chosen


def test_peoples_text_stays_text_in_the_report_and_the_map(browser, tmp_path):
    table = readings.pump(1_800_000_000, 120)
    names = TEXTS[: len(table.channels)]
    table = replace(table, channels=tuple(names))
    result = limits.explain(table, table, dict.fromkeys(names, (None, -1.0)))
    faults = dict.fromkeys(TEXTS, Attribution(0, 1, result.values))
    result = replace(result, units=dict.fromkeys(names, " ".join(TEXTS)), faults=faults)
    (tmp_path / "a.html").write_text(report.page(" ".join(TEXTS), result), encoding="utf-8")

    page = browser.new_context(timezone_id="Pacific/Chatham").new_page()
    page.goto((tmp_path / "a.html").as_uri())
    expect(page).to_have_title(" ".join(TEXTS))
    assert page.locator("h2").all_text_contents()[2:] == [
        f"What points to {t}" for t in sorted(TEXTS)
    ]
    expect(page.locator("#channels .annotation-text").first).to_contain_text(" ".join(TEXTS))
    expect(page.locator("#channels")).to_contain_text("08:01")
    ticked = page.locator("#heatmap .ytick text").all_text_contents()
    assert sorted(ticked) == sorted(names)
    cells = page.locator("#heatmap .nsewdrag")
    cells.scroll_into_view_if_needed()
    box = cells.bounding_box()
    for row, name in enumerate(ticked):
        down = (row + 0.5) / len(ticked)
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + down * box["height"])
        expect(page.locator("#heatmap .hovertext")).to_contain_text(f"{name}: ", timeout=5000)

    scatter = groups.scatter([(text, [groups.Point({text: 1}, text, "")]) for text in TEXTS])
    page.evaluate(f"() => void Plotly.newPlot('heatmap', {json.dumps(scatter)})")
    expect(page.locator("#heatmap .annotation-text")).to_have_text(TEXTS)


def test_a_part_photographed_on_a_tablet_is_judged_shown_and_learned(
    harken, api, browser, tmp_path
):
    photos.require_weights()
    photos.write(tmp_path / "lathe" / "normal", photos.good, range(16))
    assert harken.run("import", tmp_path / "lathe") == "Imported 16 photos."
    until(lambda: api.get("machines/?machine=lathe").json()["results"][0]["state"] == "normal")

    signed_in = harken.sign_in(browser, "operator").context.storage_state()
    tablet = browser.new_context(
        base_url=harken.url, storage_state=signed_in, has_touch=True
    ).new_page()
    complaints = []
    tablet.on("pageerror", complaints.append)
    tablet.goto("/upload/")
    tablet.get_by_label("Machine").select_option(label="lathe")
    tablet.get_by_label("Take a photo").set_input_files(
        photos.write(tmp_path, photos.stained, [50])
    )
    expect(tablet.locator(".plot .imagelayer image")).to_have_count(3)
    expect(tablet.get_by_text("Take the next photo")).to_be_visible()
    assert not complaints

    [alarm] = api.get("alarms/?machine=lathe").json()["results"]
    api.post(f"alarms/{alarm['id']}/reviews/", json={"decision": "confirm", "faults": ["stain"]})
    started = api.post("training-runs/", json={"kind": "photo", "machines": ["lathe"]})
    run = f"training-runs/{started.json()['id']}/"
    until(lambda: api.get(run).json()["finished_at"])
    assert api.get(run).json()["comparison"]["replayed"][0]["candidate"] == {"value": 1}
