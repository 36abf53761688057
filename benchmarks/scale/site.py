"""An installation in one of the two modes, and what it costs to run."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import psycopg

from benchmarks import scratch
from tests.live.installation import Installation
from tests.services import Postgres, Redis

MODES = ("embedded", "production")


@dataclass
class Site:
    harken: Installation
    urls: dict[str, str]  # of its services
    services: list[Postgres | Redis]

    @property
    def home(self) -> Path:
        return self.harken.folder / "home"

    def call(self, function: Any, *arguments: object) -> Any:
        """Run a function on this installation's database, in a process of its own."""
        name = f"{function.__module__}:{function.__name__}"
        return scratch.call(self.home, name, *arguments, **self.urls)

    @contextmanager
    def serving(self) -> Iterator[None]:
        self.harken.start()
        try:
            yield
        finally:
            self.harken.stop()

    def processor_s(self) -> Counter[str]:
        """So far, with that of children that have ended."""
        spent = Counter({"senders": sum(psutil.Process().cpu_times()[:2])})
        for part, process in self._processes():
            with suppress(psutil.NoSuchProcess):
                spent[part] += sum(process.cpu_times()[:4])
        return spent

    @staticmethod
    def shares(spent: Counter[str], seconds: float) -> str:
        parts = ", ".join(f"{part} {each / seconds:.2f}" for part, each in spent.most_common())
        return f"{spent.total() / seconds:.2f} ({parts})"

    def memory_bytes(self) -> int:
        """Of the processes that stay, with what they share counted once."""
        total = 0
        for _part, process in self._processes():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss if process.nice() <= 0 else 0
        return total

    def disk_bytes(self) -> int:
        """Without the write-ahead logs, which do not grow."""
        total = 0
        for path in self.home.rglob("*"):
            with suppress(FileNotFoundError):
                total += 0 if path.name.endswith("-wal") else path.stat().st_blocks * 512
        if self.urls:
            with psycopg.connect(self.urls["DATABASE_URL"]) as database:
                [(size,)] = database.execute("select pg_database_size(current_database())")
            total += size
        return total

    def _processes(self) -> Iterator[tuple[str, psutil.Process]]:
        roots = [("the rest", self.harken), *((type(s).__name__, s) for s in self.services)]
        roles = {self.harken.child(role).pid: role for role in ("web", "score", "train")}
        for part, root in roots:
            yield part, (process := psutil.Process(root.process.pid))
            for child in process.children():
                with suppress(psutil.NoSuchProcess):
                    family = [child, *child.children(recursive=True)]
                    yield from ((roles.get(child.pid, part), each) for each in family)


@contextmanager
def made(mode: str) -> Iterator[Site]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        urls, services = {}, []
        if mode == "production":
            postgres, redis = services = [stack.enter_context(s()) for s in (Postgres, Redis)]
            urls = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url()}
        yield Site(Installation(folder, **urls), urls, services)
