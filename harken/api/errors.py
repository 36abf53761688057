from typing import Any

from django.utils.translation import gettext as _
from rest_framework.response import Response
from rest_framework.views import exception_handler

from ml_core.errors import Refusal
from plant.errors import Conflict


def respond(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    if isinstance(error, RecursionError):  # from Python's JSON parser
        return Response({"detail": _("The body is nested too deeply.")}, status=400)
    return exception_handler(error, context)
