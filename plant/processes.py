"""Child processes that cannot outlive their parent, even when it is killed."""

import os
import subprocess
import sys
import threading
from typing import Any


def start(module: str, *args: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run `python -m module`, which should call `end_with_parent` first."""
    # -P keeps the working directory, and whatever modules lie in it, off the path.
    command = [sys.executable, "-P", "-m", module, *args]
    return subprocess.Popen(command, stdin=subprocess.PIPE, **options)


def end_with_parent() -> None:
    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)  # returns when the pipe's other end closes
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
