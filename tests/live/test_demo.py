"""The demo, from a wheel that is installed outside the checkout."""

import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.live.installation import Installation

CHECKOUT = Path(__file__).parents[2]


def test_the_demo_shows_an_alarm_and_leaves_nothing_behind(browser, tmp_path):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, CHECKOUT], check=True)
    harken = Installation(tmp_path)
    harken.env["PYTHONPATH"] = str(site)
    where = [sys.executable, "-c", "import harken; print(harken.__file__)"]
    assert str(site) in subprocess.check_output(where, env=harken.env, cwd=tmp_path, text=True)

    harken.start("demo")
    try:
        printed = harken.log.read_text()
        logins = dict(re.findall(r"^  (\w+) +(\w+)$", printed, re.MULTILINE))
        assert list(logins) == ["operator", "supervisor", "admin"]
        page = harken.sign_in(browser, "operator", logins["operator"])
        expect(page.get_by_text("Simulated plant")).to_be_visible()
        expect(page.locator(".tile")).to_have_count(12)
        for name, heatmaps in (("Unfamiliar sound", 3), ("Bearing temperature", 1)):
            page.goto("/alarms/")
            page.locator(".alarms a", has_text=name).first.click(timeout=120_000)
            expect(page.locator(".plot .hm image")).to_have_count(heatmaps)
    finally:
        assert harken.stop() == 0
    assert "Traceback" not in harken.log.read_text()
    assert not Path(re.search(r"HARKEN_HOME=(\S+)", printed)[1]).exists()
    assert not (tmp_path / "home").exists()
