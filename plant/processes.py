"""Child processes that cannot outlive their parent, even when it is killed."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from plant.outages import Outage

LOOK_EVERY_S = 0.1


def start(module: str, *args: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run `python -m module`, which should call `end_with_parent` first."""
    # -P keeps the working directory, and whatever modules lie in it, off the path.
    command = [sys.executable, "-P", "-m", module, *args]
    return subprocess.Popen(command, stdin=subprocess.PIPE, **options)


def run(module: str, *args: str, failure: str) -> None:
    """Start it and wait for it. `failure` has a %d for its exit code."""
    with start(module, *args) as child:
        if (code := child.wait()) == os.EX_TEMPFAIL:
            raise Outage(failure % code)
        if code:
            raise ChildProcessError(failure % code)


def watch(child: subprocess.Popen[bytes], most_bytes: int, wanted: Callable[[], bool]) -> int:
    """Wait for it, and kill it once it is too large or no longer wanted. Gives its peak size.

    What counts is resident memory: torch and CUDA reserve far more addresses than they use.
    """
    process, peak = psutil.Process(child.pid), 0
    while child.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        if peak > most_bytes or not wanted():
            child.kill()
        time.sleep(LOOK_EVERY_S)
    return peak


def give_way() -> None:
    """To all others: for the processor, and for memory if the system must kill something."""
    os.nice(10)
    with suppress(OSError):  # only Linux has it
        Path("/proc/self/oom_score_adj").write_text("1000")


def end_with_parent() -> None:
    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)  # returns when the pipe's other end closes
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
