import gc
from importlib import import_module

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

django_application = get_asgi_application()

from harken.limits import BodyLimit  # noqa: E402  (these need Django set up)
from harken.sockets import EventsConsumer  # noqa: E402

# The pages' code lives for ever. Left in the collector's sight, it costs some requests 100 ms.
import_module("harken.urls")
gc.freeze()

application = ProtocolTypeRouter(
    {
        "http": BodyLimit(django_application),
        "websocket": EventsConsumer.as_asgi(),
    }
)
