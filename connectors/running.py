"""The process that holds the connections, and when one is needed."""

import gc
import logging
import os
import threading

from django.conf import settings

from connectors.models import Server

log = logging.getLogger(__name__)


def is_needed() -> bool:
    return bool(settings.MQTT_URL) or Server.objects.exists()


def run() -> None:
    from connectors import inbox, intake
    from connectors.mqtt import address, listener
    from connectors.opcua import subscriber
    from connectors.samples import MQTT, OPC_UA, SPARKPLUG, News, Signal

    gc.freeze()  # a batch is many small objects, and each collection would visit the libraries' too
    gc.set_threshold(50_000)
    # No one was listening since the last run ended, so nothing may be held through that time.
    ended = [Signal(News.ENDED, tag, 0) for tag in (SPARKPLUG, OPC_UA)]
    inbox.add([*ended, Signal(News.PAUSED, MQTT, 0)])
    threading.excepthook = _start_afresh
    if broker := address.configured():
        threading.Thread(target=listener.run, args=[broker], daemon=True).start()
    threading.Thread(target=subscriber.run, daemon=True).start()
    intake.run()


def _start_afresh(failure: threading.ExceptHookArgs) -> None:
    """The launcher restarts the process, and what was not committed is delivered again."""
    log.error("A connector failed", exc_info=failure.exc_value)
    os._exit(1)
