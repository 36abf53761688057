"""Running the web server, the workers and the scheduler as one."""

import errno
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.db import Error, connection
from django.utils.translation import gettext as _
from filelock import FileLock, Timeout

from connectors import running
from connectors.mqtt import address
from harken import leftovers
from harken.leader import Leader
from ml_core.errors import Refusal
from plant import files, jobs, logs, processes, workers

GRACE_S = 1.5  # to finish the job in hand; what is cut short resumes at the next start
STEADY_S = 30.0  # a child that lasted this long is restarted at once
ASKING_S = 1.0  # between two looks at whether a child is needed
CLEARING_S = 3600

log = logging.getLogger(__name__)


@dataclass
class Child:
    role: Sequence[str]
    one_thread: bool = True  # clips are small, and idle thread pools only fight for the cores
    descriptors: Sequence[int] = ()
    is_needed: Callable[[], bool] = lambda: True
    needed: bool = False
    asked: float = -ASKING_S
    process: subprocess.Popen[bytes] | None = None
    started: float = 0.0
    pause_s: float = 0.0
    due: float = 0.0

    def tend(self) -> None:
        """Keep it running while it is needed, starting it ever more slowly if it keeps dying."""
        now = time.monotonic()
        if now - self.asked >= ASKING_S:
            try:
                self.needed = self.is_needed()
            except Error:
                connection.close()  # the next look opens another
            self.asked = now = time.monotonic()
        if not self.needed:
            self.bury()
            return
        if self.process and self.process.poll() is not None:
            log.warning("%s ended with code %s; restarting it", self.name, self.process.returncode)
            # One that died in a job is not at fault, and the job has only a few attempts.
            steady = self.bury() or now - self.started > STEADY_S
            self.pause_s = 0 if steady else min(2 * self.pause_s + 0.5, STEADY_S)
            self.due = now + self.pause_s
        if self.process is None and now >= self.due:
            threads = {"OMP_NUM_THREADS": "1"} if self.one_thread else {}
            self.started = now
            self.process = processes.start(
                "harken.child",
                *self.role,
                env=threads | dict(os.environ),
                stdout=subprocess.DEVNULL,  # only Celery's chatter goes there
                pass_fds=self.descriptors,
                # Ctrl-C reaches the launcher alone, which stops the rest. In a session of its own,
                # Linux would give training an equal share of the processor, however nice it was.
                process_group=0,
            )

    def bury(self) -> bool:
        """Says whether it was in the middle of a job."""
        held = 0
        if self.process:
            with self.process:
                self.process.kill()
            try:
                held = jobs.release(workers.name(self.process.pid))
                workers.forget(workers.name(self.process.pid))
            except Error:  # the lease and the heartbeat lapse by themselves
                connection.close()
        self.process = None
        return bool(held)

    @property
    def name(self) -> str:
        return " ".join(self.role)


def listen(host: str, port: int) -> socket.socket:
    """The launcher holds the port, so requests wait, not fail, while the web server restarts."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        in_use = getattr(error, "errno", None) == errno.EADDRINUSE
        raise Refusal(
            _("%(host)s:%(port)d: cannot listen there; choose another --host or --port (%(why)s)")
            % {"host": host, "port": port, "why": _("in use") if in_use else error}
        ) from error


def serve(
    listener: socket.socket, queues: Sequence[str] = workers.QUEUES, extra: Sequence[Child] = ()
) -> None:
    """Run until Ctrl-C or SIGTERM."""
    if broker := address.configured():
        broker.tls()  # a setting that will not do is refused now, not in a child
    try:
        lock = FileLock(settings.HOME / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise Refusal(
            _("%(home)s: Harken is already serving this installation") % {"home": settings.HOME}
        ) from None

    leader = Leader()
    children = [
        Child(["web", str(listener.fileno())], descriptors=[listener.fileno()]),
        *_workers(queues),
        Child(["scheduler"]),
        # Two would push each other off the MQTT broker, and store OPC UA's values twice.
        Child(["connections"], is_needed=lambda: running.is_needed() and leader.is_us()),
        *extra,
    ]
    with lock, listener:
        leftovers.clear()
        files.mark_as_served()
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        _supervise(children, _("Harken is at %(url)s (Ctrl-C stops it)") % {"url": url})


def work(queues: Sequence[str]) -> None:
    """Run a worker for each queue, until Ctrl-C or SIGTERM."""
    greeting = _("Working on %(queues)s (Ctrl-C stops it)") % {"queues": ", ".join(queues)}
    _supervise(_workers(queues), greeting)


def _workers(queues: Sequence[str]) -> list[Child]:
    return [Child(["worker", queue], one_thread=queue != "train") for queue in queues]


def _supervise(children: Sequence[Child], greeting: str) -> None:
    logs.take_role("launcher")
    stop = threading.Event()
    for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signum != signal.SIGHUP or signal.getsignal(signum) != signal.SIG_IGN:  # nohup
            signal.signal(signum, lambda *_args: stop.set())
    print(greeting, file=sys.stderr)
    cleared = time.monotonic()
    try:
        while not stop.is_set():
            if time.monotonic() - cleared > CLEARING_S:
                leftovers.clear_scratch()
                cleared = time.monotonic()
            for child in children:
                child.tend()
            stop.wait(0.25)
    finally:
        _stop(children)


def _stop(children: Sequence[Child]) -> None:
    started = [child.process for child in children if child.process]
    for process in started:
        process.terminate()
    deadline = time.monotonic() + GRACE_S
    for process in started:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0, deadline - time.monotonic()))
    for child in children:
        child.bury()
