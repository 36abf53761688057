from django.urls import path

from harken.pages.reports import audit, handover

urlpatterns = [
    path("reports/", handover.handover, name="handover"),
    path("audit/", audit.trail, name="audit"),
]
