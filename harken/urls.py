from django.urls import include, path
from django.views.decorators.cache import cache_page
from drf_spectacular.views import SpectacularAPIView

from harken.operations import probes

urlpatterns = [
    path("healthz", probes.healthz, name="healthz"),
    path("metrics", probes.metrics, name="metrics"),
    path("api/schema/", cache_page(3600)(SpectacularAPIView.as_view()), name="schema"),
    path("api/v1/", include("harken.api.urls")),
    path("", include("harken.pages.urls")),
]
handler400 = "harken.pages.errors.bad_request"
handler403 = "harken.pages.errors.forbidden"
handler404 = "harken.pages.errors.not_found"
handler500 = "harken.pages.errors.server_error"
