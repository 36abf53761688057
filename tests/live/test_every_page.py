"""Every page of the demo plant: accessible, whole at every width, and asking no other host."""

import re
from collections import Counter
from datetime import datetime, timedelta
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import resolve
from playwright.sync_api import expect

from harken.pages.urls import urlpatterns
from tests import readings
from tests.live.installation import Installation
from tests.services import free_port

WIDTHS = (360, 820, 1920)
# These look different for each kind of signal, so more than one of each is visited.
SEVERAL = {"alarm": 6, "machine": 12, "clip": 3, "run": 2}
FITS = "document.documentElement.scrollWidth <= innerWidth"


@pytest.fixture
def demo(tmp_path):
    demo = Installation(tmp_path)
    demo.start("demo")
    yield demo
    demo.stop()
    assert "Traceback" not in demo.log.read_text()


def findings(page, axe):
    page.wait_for_selector("body[data-connected], .entrance")
    undrawn = ".evidence.expected, [data-plot]:visible:not(.js-plotly-plot)"
    expect(page.locator(undrawn)).to_have_count(0)
    if page.evaluate("Boolean(window.Plotly)") and not page.locator("[data-plot]").count():
        yield "loads Plotly for nothing"
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    for width, scheme in zip(WIDTHS, ("light", None, "dark"), strict=True):
        page.set_viewport_size({"width": width, "height": 900})
        try:
            page.wait_for_function(f"() => {FITS}", timeout=5000)  # plots take a moment to follow
        except Exception:
            yield f"is too wide for {width} px"
        if scheme:
            page.emulate_media(color_scheme=scheme)
            for found in axe.run(page).response["violations"]:
                if found["impact"] in ("serious", "critical"):
                    yield f"{scheme}: {found['id']} at {found['nodes'][0]['html'][:150]}"


def bring_files(page, folder):
    """Some pages exist only once a file has been uploaded."""
    (stops := folder / "stops.csv").write_text("start,machine,code\n2024-01-31 10:00,a,b\n")
    table = readings.write(folder / "new.csv", readings.pump(readings.ago(9000), 300))
    for url, path in (("/import/logs/", stops), ("/import/readings/?machine=<b>=1+1 펌프", table)):
        page.goto(url)
        page.locator("[type=file]").set_input_files(path)
        page.locator("main button.primary").click()
        page.wait_for_url(re.compile(r"/\d+/"))
        yield page.url


def look_after_a_machine(page, api):
    """And some only once a fault has been missed, and its time struck from the baseline."""
    label = api.get("labels/?machine=simulated pump 3&statement=normal").json()["results"][-1]
    start = datetime.fromisoformat(label["start"])
    body = {"machine": label["machine"], "start": label["start"]}
    body["end"] = (start + timedelta(minutes=2)).isoformat()
    miss = api.post("missed-faults/", json=body).raise_for_status().json()
    body |= {"kind": "sensors", "reason": "strike"}
    proposal = api.post("rebaselines/", json=body).raise_for_status().json()
    page.goto(url := f"/machines/baselines/{proposal['id']}/")
    expect(page.get_by_role("button", name="Accept")).to_be_visible(timeout=240_000)
    run = api.get("training-runs/?machine=simulated pump 3").json()["results"][0]
    api.post(f"model-versions/{run['model_version']}/shadow/").raise_for_status()
    compared = f"/models/runs/{run['id']}/", f"/models/runs/{run['id']}/shadow/"
    return url, f"/machines/missed/{miss['id']}/", "/alarms/spot-checks/", *compared


def test_every_page(demo, browser, tmp_path):
    password = re.search(r"^  admin +(\w+)$", demo.log.read_text(), re.MULTILINE)[1]
    page, axe = demo.sign_in(browser, "admin", password), Axe()
    hosts, problems = set(), []
    page.on("request", lambda request: hosts.update(re.findall(r"^https?://[^/]+", request.url)))
    page.on("pageerror", lambda error: problems.append(f"{page.url} {error}"))

    page.goto("/alarms/")
    for name in ("Unusual part", "Unusual readings", "Unfamiliar sound"):
        expect(page.locator(".alarms a", has_text=name).first).to_be_visible(timeout=240_000)
    page.locator(".alarms a", has_text="Unfamiliar sound").first.click()
    page.get_by_text("Override: the alarm is wrong").click()
    page.get_by_label("Reason").fill("So that there is something to approve.")
    page.get_by_role("button", name="Send for approval").click()
    expect(page.get_by_text("waiting for a supervisor")).to_be_visible()

    demo.env["HARKEN_HOME"] = re.search(r"HARKEN_HOME=(\S+)", demo.log.read_text())[1]
    waiting = ["/", *bring_files(page, tmp_path), *look_after_a_machine(page, demo.client("admin"))]
    page.goto("/setup/connections/opcua/")  # a server's pages are there even if it is not
    page.get_by_label("Name", exact=True).fill("PLC")
    page.get_by_label("Address").fill(f"opc.tcp://127.0.0.1:{free_port()}")
    page.get_by_role("button", name="Connect").click()
    page.wait_for_url(re.compile(r"/\d+/"))
    met, visits = set(), Counter()
    while waiting:
        path = urlsplit(waiting.pop(0)).path
        name = resolve(path).url_name
        if path in met or "." in path or visits[name] >= SEVERAL.get(name, 1):
            continue
        met.add(path)
        visits[name] += 1
        assert page.goto(path).ok, path
        problems += [f"{path} {problem}" for problem in findings(page, axe)]
        links = page.eval_on_selector_all("a[href]", "(all) => all.map((link) => link.href)")
        waiting += [link for link in links if link.startswith(demo.url) and "/api/" not in link]

    page.get_by_role("button", name="Sign out").click()
    problems += findings(page, axe)
    assert not problems, "\n".join(problems)
    assert hosts == {demo.url}
    pages = {route.name for route in urlpatterns if "." not in str(route.pattern)}
    ways_in = {"login", "logout", "welcome", "provider", "provider-callback"}
    assert pages - set(visits) == {*ways_in, "cases"}  # that one is in an alarm
