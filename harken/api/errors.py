from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from rest_framework.response import Response
from rest_framework.views import exception_handler

from harken import unavailable
from ml_core.errors import Refusal
from plant import outages
from plant.errors import Conflict


def respond(error: Exception, context: dict[str, Any]) -> Response | None:
    if outages.explains(error):
        return Response({"detail": unavailable.note(error)}, 503, headers=unavailable.HEADERS)
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    return exception_handler(error, context)


@csrf_exempt
@login_not_required
def missing_slash(request: HttpRequest) -> JsonResponse:
    """In place of Django's redirect, which a sender would take for success and lose its clip."""
    return JsonResponse({"detail": _("The API's addresses end with a slash.")}, status=404)
