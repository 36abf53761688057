from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, TooManyFilesSent):
        why = _("Send at most %(limit)d files at a time, or use “harken import”.")
        return _show(request, 400, why % {"limit": settings.DATA_UPLOAD_MAX_NUMBER_FILES})
    return _show(request, 400, _("Harken could not read that request."))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _show(request, 403, str(exception))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _show(request, 404, _("There is nothing at this address."))


def _show(request: HttpRequest, status: int, why: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": why}, status=status)
    return render(request, "error.html", {"why": why}, status=status)
