"""The chores worker does one thing at a time, so whatever waits on a network gets a thread."""

import threading
from collections.abc import Callable
from typing import Any

from celery import shared_task
from django.db import connection

from detection import alarms
from detection.notifications import delivery, news, outbox, site
from plant import jobs

jobs.register(alarms.NOTIFY, news.announce)


@shared_task(name=outbox.DELIVER)
def deliver() -> None:
    news.catch_up()
    news.escalate_unheeded()
    for recipient in outbox.claim():
        _aside(delivery.take_turn, recipient)
    if url := site.claim_beat():
        _aside(site.beat, url)


def _aside(work: Callable[[Any], None], subject: object) -> None:
    def run() -> None:
        try:
            work(subject)
        finally:
            connection.close()

    # Not a daemon: a worker that is stopping should note what it has sent.
    threading.Thread(target=run, name=outbox.DELIVER).start()
