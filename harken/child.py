"""What each of the launcher's processes runs: `python -m harken.child ROLE [ARGUMENT]`."""

import gc
import socket
import sys
import tempfile
import warnings
from pathlib import Path

import django
from django.conf import settings

from plant import logs, processes


def web(descriptor: str) -> None:
    import uvicorn

    from plant import timings

    timings.keep_sharing()
    tempfile.tempdir = str(settings.SCRATCH_DIR)  # for large bodies; /tmp may be small, or memory
    # WhiteNoise hands Django plain files, which it serves well enough from a thread.
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
    config = uvicorn.Config(
        "harken.asgi:application",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        ws_max_size=4096,
        ws_per_message_deflate=False,  # or each message is compressed again for every socket
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


def worker(queue: str) -> None:
    from harken import worker

    worker.run(queue)


def scheduler() -> None:
    from celery import beat

    from harken.celery import app

    # Run directly, it has no signal handler, and stops at once instead of after its next sleep.
    # The default scheduler would keep a pickle on disk.
    beat.Service(app, scheduler_cls=beat.Scheduler).start()


def connections() -> None:
    from connectors import running

    running.run()


def feed(data: str = "") -> None:
    from harken.demo import feed

    feed.run(Path(data) if data else None)


if __name__ == "__main__":
    processes.end_with_parent()
    gc.set_threshold(50_000)  # the default collects hundreds of times while libraries load
    django.setup()
    role, *arguments = sys.argv[1:]
    logs.take_role(arguments[0] if role == "worker" else role)
    globals()[role](*arguments)
