from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from plant import workers


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        stopped = workers.stopped_queues()
    except DatabaseError:
        stopped = ["database"]
    return JsonResponse({"stopped": stopped}, status=503 if stopped else 200)


urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/v1/", include("harken.api.urls")),
    path("", include("harken.pages.urls")),
]
handler400 = "harken.pages.errors.bad_request"
handler403 = "harken.pages.errors.forbidden"
handler404 = "harken.pages.errors.not_found"
