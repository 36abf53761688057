from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

django_application = get_asgi_application()

from harken.limits import BodyLimit  # noqa: E402  (these need Django set up)
from harken.sockets import EventsConsumer  # noqa: E402

application = ProtocolTypeRouter(
    {
        "http": BodyLimit(django_application),
        "websocket": EventsConsumer.as_asgi(),
    }
)
