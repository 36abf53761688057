"""The demo plant, from a wheel that is installed outside the checkout.

Every page of it is accessible, whole at every width, and asks no other host.
"""

import re
import subprocess
import sys
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.urls import resolve
from playwright.sync_api import expect

from harken.pages.urls import urlpatterns
from tests import readings
from tests.live.accessibility import barriers
from tests.live.installation import Installation
from tests.services import free_port

CHECKOUT = Path(__file__).parents[2]
WIDTHS = (360, 820, 1920)
# These look different for each kind of signal, so more than one of each is visited.
SEVERAL = {"alarm": 6, "machine": 12, "clip": 3, "run": 2}
FITS = "document.documentElement.scrollWidth <= innerWidth"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    site = (folder := tmp_path_factory.mktemp("demo")) / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, CHECKOUT], check=True)
    demo = Installation(folder, PYTHONPATH=str(site))
    where = [sys.executable, "-c", "import harken; print(harken.__file__)"]
    assert str(site) in subprocess.check_output(where, env=demo.env, cwd=folder, text=True)
    demo.start("demo")
    yield demo
    demo.stop()
    assert "Traceback" not in demo.log.read_text()


def logins(demo):
    return dict(re.findall(r"^  (\w+) +(\w+)$", demo.log.read_text(), re.MULTILINE))


def home(demo):
    return re.search(r"HARKEN_HOME=(\S+)", demo.log.read_text())[1]


def findings(page):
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
            yield from (f"{scheme}: {barrier}" for barrier in barriers(page))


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


def test_the_demo_shows_an_operator_its_alarms(demo, browser):
    assert list(logins(demo)) == ["operator", "supervisor", "admin"]
    page = demo.sign_in(browser, "operator", logins(demo)["operator"])
    expect(page.get_by_text("Simulated plant")).to_be_visible()
    expect(page.locator(".tile")).to_have_count(12)
    for name, heatmaps in (("Unfamiliar sound", 3), ("Bearing temperature", 1)):
        page.goto("/alarms/")
        page.locator(".alarms a", has_text=name).first.click(timeout=120_000)
        expect(page.locator(".plot .hm image")).to_have_count(heatmaps)


def test_every_page(demo, browser, tmp_path):
    page = demo.sign_in(browser, "admin", logins(demo)["admin"])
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

    demo.env["HARKEN_HOME"] = home(demo)
    waiting = ["/", *bring_files(page, tmp_path), *look_after_a_machine(page, demo.client("admin"))]
    page.goto("/setup/connections/opcua/")  # a server's pages are there even if it is not
    page.get_by_label("Name", exact=True).fill("PLC")
    page.get_by_label("Address").fill(f"opc.tcp://127.0.0.1:{free_port()}")
    page.get_by_role("button", name="Connect").click()
    page.wait_for_url(re.compile(r"/\d+/"))
    # The plant has all that it needs to show, and more would only slow each page's checks.
    demo.child("feed").suspend()
    met, visits = set(), Counter()
    while waiting:
        path = urlsplit(waiting.pop(0)).path
        name = resolve(path).url_name
        if path in met or "." in path or visits[name] >= SEVERAL.get(name, 1):
            continue
        met.add(path)
        visits[name] += 1
        assert page.goto(path).ok, path
        problems += [f"{path} {problem}" for problem in findings(page)]
        links = page.eval_on_selector_all("a[href]", "(all) => all.map((link) => link.href)")
        waiting += [link for link in links if link.startswith(demo.url) and "/api/" not in link]

    page.get_by_role("button", name="Sign out").click()
    problems += findings(page)
    assert not problems, "\n".join(problems)
    assert hosts == {demo.url}
    pages = {route.name for route in urlpatterns if "." not in str(route.pattern)}
    ways_in = {"login", "logout", "welcome", "provider", "provider-callback"}
    assert pages - set(visits) == {*ways_in, "cases"}  # that one is in an alarm


def test_the_demo_leaves_nothing_behind(demo):
    assert demo.stop() == 0
    assert not Path(home(demo)).exists()
    assert not (demo.folder / "home").exists()
