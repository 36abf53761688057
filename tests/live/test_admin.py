"""An admin's first day, from an empty installation, in a browser alone."""

import re
import subprocess

from playwright.sync_api import expect

from tests import sounds
from tests.live.installation import PASSWORD


def set_password(page, label):
    page.get_by_label(label).fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).click()


def test_an_admin_s_first_day(harken, browser, tmp_path):
    def paste(command):
        return subprocess.check_output(command, shell=True, cwd=tmp_path, text=True)

    page = browser.new_context(base_url=harken.url).new_page()
    page.goto("/")
    expect(page.get_by_text("printed a link")).to_be_visible()
    page.goto(re.search(r"http\S+/setup/welcome/\S+", harken.log.read_text())[0])
    page.get_by_label("Name").fill("kim")
    set_password(page, "Password")
    press(page, "Begin")

    follow(page, "Add a machine")
    page.get_by_label("Name").first.fill("Kim's fan")
    press(page, "Add")
    start = page.context.new_page()  # stays open, and is never loaded again
    start.goto("/setup/")
    expect(start.locator("[aria-current=step]")).to_contain_text("Give it healthy data")

    follow(page, "Connect a device")
    page.get_by_label("Name of the device").fill("recorder")
    press(page, "Make its key")
    try_it, send_clip = (page.locator(f"pre#{id}").text_content() for id in ("test", "capture"))
    assert '"rows":0' in paste(try_it)
    expect(start.get_by_text("“recorder” was last heard from")).to_be_visible()
    sounds.write(tmp_path, sounds.healthy, [100])[0].rename(tmp_path / "clip.wav")
    assert '"id":' in paste(send_clip)
    expect(start.get_by_text("1 of 30 healthy clips")).to_be_visible()

    follow(page, "Watch its data arrive")
    follow(page, "Import clips or photos")
    page.get_by_label("Machine").first.fill("Kim's fan")
    page.set_input_files("[name=files]", sounds.write(tmp_path, sounds.healthy, range(8)))
    press(page, "Import")
    expect(start.get_by_text("Its baseline is live.")).to_be_visible()

    page.goto("/setup/people/")
    page.get_by_label("Name").fill("lee")
    set_password(page, "First password")
    press(page, "Add")
    expect(start.locator("[aria-current=step]")).to_contain_text("Say who is notified")
    expect(harken.sign_in(browser, "lee").get_by_role("link", name="Kim's fan")).to_be_visible()

    (tmp_path / "assets.csv").write_text(
        "Assets\n\nArea;Name\nHall;KIM'S FAN\nhall;펌프\n", "utf-8"
    )
    page.goto("/setup/machines/")
    follow(page, "From a spreadsheet")
    page.set_input_files("[name=files]", tmp_path / "assets.csv")
    press(page, "Preview")
    expect(page.get_by_text("1 to add, 1 to change")).to_be_visible()
    press(page, "Make these changes")
    page.get_by_label("All on this page").check()
    page.get_by_label("Move those ticked").fill("Boilers")
    press(page, "Move")
    expect(page.get_by_role("cell", name="Boilers")).to_have_count(2)

    follow(page, "Keys")
    press(page, "Revoke")
    press(page, "Revoke the key")
    expect(page.get_by_text("Revoked recorder.")).to_be_visible()
    assert "valid token or key" in paste(try_it)
