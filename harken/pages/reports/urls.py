from django.urls import path

from harken.pages.reports import audit, figures, handover

urlpatterns = [
    path("reports/", handover.report, name="handover"),
    path("reports/handover.csv", handover.sheet, name="handover-sheet"),
    path("reports/figures/", figures.report, name="alarm-figures"),
    path("reports/figures.csv", figures.sheet, name="alarm-figures-sheet"),
    path("reports/alarms.csv", figures.alarms, name="alarms-sheet"),
    path("audit/", audit.trail, name="audit"),
    path("audit/entries.csv", audit.sheet, name="audit-sheet"),
]
