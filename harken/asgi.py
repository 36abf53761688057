import gc
from importlib import import_module

import django
from channels.routing import ProtocolTypeRouter

django.setup(set_prefix=False)

from harken import handler  # noqa: E402  (these need Django set up)
from harken.sockets import EventsConsumer  # noqa: E402

# A full collection costs its request 100 ms. So the collector is spared the pages' code, which
# lives for ever, and waits until most of a large page's objects have gone by themselves.
import_module("harken.urls")
gc.freeze()
gc.set_threshold(50_000)

application = ProtocolTypeRouter(
    {
        "http": handler.application(),
        "websocket": EventsConsumer.as_asgi(),
    }
)
