"""Timing what a user waits for."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tests.live.installation import Installation

# A process's peak memory starts from its parent's, so a small one starts each command.
MEASURED = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Taken(NamedTuple):
    seconds: float
    peak_mb: int = 0  # resident; of commands only


class Stopwatch:
    def __init__(self, harken: Installation) -> None:
        self.harken = harken
        self.taken: dict[str, Taken] = {}

    def command(self, *arguments: str | os.PathLike, of: str = "") -> None:
        command = [sys.executable, "-S", "-c", MEASURED, *self.harken.command, *arguments]
        options = {"env": self.harken.env, "cwd": self.harken.folder}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        if done.returncode:
            raise RuntimeError(done.stderr)
        seconds, peak_kb = map(float, done.stdout.split())
        self._note(f"`{arguments[0]}`{of and ', '}{of}", Taken(seconds, round(peak_kb / 1000)))

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._note(name, Taken(time.perf_counter() - started))

    def _note(self, name: str, taken: Taken) -> None:
        self.taken[name] = taken
        print(f"{name}: {taken.seconds:.2f} s", file=sys.stderr)
