"""A real installation, with the services and disks that a drill can break."""

import errno
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks import scratch
from tests import endpoints
from tests.live.installation import Installation
from tests.services import Postgres, Redis

DISK_MB = 1024


class Receiver(endpoints.Web):
    """While its gate is shut a message is on its way, and is lost if its sender dies."""

    def do_POST(self) -> None:
        if self.server.gate.is_set():
            super().do_POST()
        else:
            self.server.stalled.set()
            self.server.gate.wait()


@dataclass
class Rig:
    harken: Installation
    receiver: Any
    urls: dict[str, str]
    postgres: Postgres | None
    redis: Redis | None

    @property
    def home(self) -> Path:
        return self.harken.folder / "home"

    @cached_property
    def api(self) -> httpx.Client:
        return self.harken.api("admin")

    def listed(self, path: str, **params: str) -> list[dict[str, Any]]:
        page = self.api.get(path, params={"page_size": 1000, **params}).raise_for_status().json()
        found = page["results"]
        while page["next"]:
            page = self.api.get(page["next"]).raise_for_status().json()
            found += page["results"]
        return found

    def call(self, function: Any, *arguments: object) -> Any:
        """Run it on this installation's database, in a process of its own."""
        name = f"{function.__module__}:{function.__name__}"
        return scratch.call(self.home, name, *arguments, **self.urls)

    def kill_everything(self) -> None:
        processes = [psutil.Process(self.harken.process.pid), *self.harken.children()]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.harken.process.wait()


@contextmanager
def made(mode: str, *, small_disks: bool, log: Path | None) -> Iterator[Rig]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="harken-drill-")))
        folder.chmod(0o711)  # PostgreSQL may run as another user
        for name in ("home", "database"):
            (folder / name).mkdir()
            if small_disks:
                stack.enter_context(_small_disk(folder / name))
        urls, postgres, redis = {}, None, None
        if mode == "production":
            postgres = stack.enter_context(Postgres(within=folder / "database"))
            redis = stack.enter_context(Redis())
            urls = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url()}
        receiver = stack.enter_context(endpoints.serving(Receiver))
        receiver.stalled = threading.Event()
        harken = Installation(folder, **urls)
        if log:
            harken.log = log
        stack.callback(harken.stop)
        harken.start()
        yield Rig(harken, receiver, urls, postgres, redis)


def keep_full(disk: Path, seconds: float) -> None:
    """To the last byte, taking at once whatever is freed."""
    if not disk.is_mount():
        raise ValueError(f"{disk} is no disk of the drill's own")
    end = time.monotonic() + seconds
    with tempfile.TemporaryFile(dir=disk, buffering=0) as ballast:
        while time.monotonic() < end:
            try:
                ballast.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
                time.sleep(0.01)


@contextmanager
def _small_disk(folder: Path) -> Iterator[None]:
    if os.geteuid():
        raise SystemExit("Only root can mount a small disk to fill. Name the other faults.")
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
