"""A PostgreSQL and a Redis of one's own, on free ports of this machine."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import redis

# Debian keeps PostgreSQL's server off the path.
PATH = ":".join([os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))])
WANTED = os.environ.get("HARKEN_TEST_MODE") == "production"
INSTALLED = all(shutil.which(program, path=PATH) for program in ("initdb", "redis-server"))
UNSAFE = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off", "jit": "off"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Service:
    """Started by `with`, which also removes all that it stored."""

    user = None

    def __init__(self, within=None):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="harken-service-", dir=within))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self.process = self.run(*self.command())
        while True:
            try:
                return self.ping()
            except (psycopg.OperationalError, redis.ConnectionError):
                assert self.process.poll() is None, (self.folder / "log").read_text()
                time.sleep(0.05)

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait(60)

    def run(self, program, *args):
        found = shutil.which(program, path=PATH)
        assert found, f"{program} is not installed"
        with (self.folder / "log").open("a") as log:
            command = [found, *map(str, args)]
            return subprocess.Popen(
                command, user=self.user, cwd=self.folder, stdout=log, stderr=log
            )


class Postgres(Service):
    """With its default settings, but for those given."""

    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self, within=None, **settings):
        super().__init__(within)
        self.settings = {"port": self.port, "unix_socket_directories": "", **settings}
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["--username=harken", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8"]
        options += ["--locale-provider=icu", "--icu-locale=en-US"]  # sorts as most servers do
        assert not self.run("initdb", *options, "--no-sync", "data").wait()

    def command(self):
        return ["postgres", "-D", "data", *(f"--{k}={v}" for k, v in self.settings.items())]

    def ping(self):
        psycopg.connect(self.url()).close()

    def url(self, database="postgres"):
        return f"postgres://harken@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"create database {(name := f'harken_{uuid.uuid4().hex}')}")
        return self.url(name)


class Redis(Service):
    """It saves nothing, so it is empty whenever it starts."""

    def command(self):
        return ["redis-server", "--port", self.port, "--bind", "127.0.0.1", "--save", ""]

    def ping(self):
        with redis.Redis.from_url(self.url()) as client:
            client.ping()

    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"
