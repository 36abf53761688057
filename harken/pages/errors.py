import sys

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from harken import unavailable
from plant import outages


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if outages.explains(exception):  # Django takes a login that it cannot save for a bad request
        return _show_plainly(request, 503, unavailable.note(exception))
    if isinstance(exception, TooManyFilesSent):
        why = _("Send at most %(limit)d files at a time, or use “harken import”.")
        return _show(request, 400, why % {"limit": settings.DATA_UPLOAD_MAX_NUMBER_FILES})
    return _show(request, 400, _("Harken could not read that request."))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _show(request, 403, str(exception))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _show(request, 404, _("There is nothing at this address."))


def server_error(request: HttpRequest) -> HttpResponse:
    if (error := sys.exception()) and outages.explains(error):
        return _show_plainly(request, 503, unavailable.note(error))
    return _show_plainly(request, 500, _("Something went wrong. The server's log says what."))


def _show_plainly(request: HttpRequest, status: int, why: str) -> HttpResponse:
    """Without the frame of other pages, which needs the database."""
    headers = unavailable.HEADERS if status == 503 else {}
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": why}, status=status, headers=headers)
    if headers and request.method == "GET":  # a screen on a wall has no one to reload it
        headers = headers | {"Refresh": headers["Retry-After"]}
    page = render_to_string("error.html", {"why": why})
    return HttpResponse(page, status=status, headers=headers)


def _show(request: HttpRequest, status: int, why: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": why}, status=status)
    return render(request, "error.html", {"why": why}, status=status)
