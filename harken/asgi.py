import gc
from importlib import import_module

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

django_application = get_asgi_application()

from harken.limits import BodyLimit  # noqa: E402  (these need Django set up)
from harken.sockets import EventsConsumer  # noqa: E402

# A full collection costs its request 100 ms. So the collector is spared the pages' code, which
# lives for ever, and waits until most of a large page's objects have gone by themselves.
import_module("harken.urls")
gc.freeze()
gc.set_threshold(50_000)

application = ProtocolTypeRouter(
    {
        "http": BodyLimit(django_application),
        "websocket": EventsConsumer.as_asgi(),
    }
)
