"""/healthz and /metrics, which programs ask."""

from ipaddress import ip_address

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from harken.operations import health
from harken.operations.metrics import Plant
from plant import people

PROXIES_ADD = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP")


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    stopped = health.stopped()
    return JsonResponse({"stopped": stopped}, status=503 if stopped else 200)


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """A proxy that adds no header passes for local, so only a person is given machines' names."""
    token = request.headers.get("Authorization")
    known = bool(people.bearer(token)) if token else request.user.is_authenticated
    if not known and (token or not _is_local(request)):
        refusal = {"detail": _("Send `Authorization: Bearer` and a token from `harken token`.")}
        return JsonResponse(refusal, status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(Plant(named=known)), content_type=CONTENT_TYPE_LATEST)


def _is_local(request: HttpRequest) -> bool:
    if settings.HTTPS or any(name in request.headers for name in PROXIES_ADD):
        return False
    return ip_address(request.META.get("REMOTE_ADDR") or "0.0.0.0").is_loopback
