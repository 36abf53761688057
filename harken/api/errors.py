from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from ml_core.errors import Refusal
from plant.errors import Conflict


def respond(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    return exception_handler(error, context)
