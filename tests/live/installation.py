"""A real `harken serve` or `harken demo`, to be used from outside."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import zlib
from contextlib import closing, contextmanager, suppress

import httpx
import psutil
import psycopg
from playwright.sync_api import sync_playwright
from psycopg.types.json import set_json_loads
from safetensors.numpy import load

from ml_core.tables.table import Table, merge
from tests.services import free_port

PASSWORD = "a long password"


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if result := condition():
                return result
        time.sleep(0.1)
    raise TimeoutError(f"line {condition.__code__.co_firstlineno} never came true")


class Installation:
    def __init__(self, folder, command=(sys.executable, "-m", "harken"), **env):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command, self.folder, self.log = command, folder, folder / "log"
        self.env = os.environ | {"HARKEN_HOME": str(folder / "home"), "HARKEN_PASSWORD": PASSWORD}
        self.env |= env
        self.process = None

    def run(self, *args):
        command = [*self.command, *map(str, args)]
        return subprocess.check_output(command, env=self.env, cwd=self.folder, text=True).strip()

    def python(self, code):
        """Runs it on this installation's database."""
        opening = "from harken import home\nhome.open_installation()\n"
        command = [sys.executable, "-c", opening + code]
        return subprocess.check_output(command, env=self.env, cwd=self.folder, text=True)

    def ask(self, query, *values):
        """SQL, with a ? for each value."""
        if url := self.env.get("DATABASE_URL"):
            with psycopg.connect(url) as database:
                set_json_loads(bytes.decode, database)  # text, as from SQLite
                found = database.execute(query.replace("?", "%s"), values or None)
                return found.fetchall() if found.description else []
        with closing(sqlite3.connect(self.folder / "home/harken.sqlite3", timeout=20)) as database:
            return database.execute(query, values).fetchall()

    def readings(self, machine):
        """What its feed has stored, and has not yet packed into a file."""
        query = "select channels, content from plant_block b join plant_machine m"
        found = self.ask(f"{query} on m.id = machine_id where name = ? order by b.id", machine)
        blocks = ((json.loads(names), load(zlib.decompress(rows))) for names, rows in found)
        return merge(Table(rows["times_us"], tuple(n), rows["values"].T) for n, rows in blocks)

    def start(self, subcommand="serve", *options):
        with self.log.open("a") as log:
            command = [*self.command, subcommand, "--port", str(self.port), *options]
            self.process = subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdout=log, stderr=log
            )
        try:
            until(lambda: self.process.poll() is not None or self.is_healthy())
        except TimeoutError:
            self.stop()
            raise TimeoutError(self.log.read_text()) from None
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    def is_healthy(self):
        return httpx.get(f"{self.url}/healthz", timeout=60).status_code == 200

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, role):
        """The process of "web", "scheduler", "connections" or a queue, such as "score"."""
        own = psutil.Process(self.process.pid).children()
        [found] = (process for process in own if role in process.cmdline()[-2:])
        return found

    def api(self, role):
        """Adds a person named after the role, and gives their client."""
        self.run("adduser", role, "--role", role)
        return self.client(role)

    def client(self, name):
        headers = {"Authorization": f"Bearer {self.run('token', name)}"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=60)

    def sign_in(self, browser, name, password=PASSWORD):
        page = browser.new_context(base_url=self.url).new_page()
        page.goto("/")
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_selector("body[data-connected]")
        return page


def send(api, machine, content, **fields):
    fields["machine"] = machine
    response = api.post("captures/", data=fields, files={"file": ("a.wav", content)})
    assert response.status_code == 202, response.text
    return response.json()["id"]


def find_browser():
    # The first is the same engine without the windows, and costs a third less.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return os.environ.get("HARKEN_TEST_BROWSER") or next(
        filter(None, map(shutil.which, names)), None
    )


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_browser())
