from django.urls import path

from harken.pages.reports import audit

urlpatterns = [
    path("audit/", audit.trail, name="audit"),
]
