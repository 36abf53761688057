from django.urls import path

from harken.pages.care import baselines, misses, spot_checks

urlpatterns = [
    path("machines/<int:id>/missed/", misses.report, name="report-miss"),
    path("machines/missed/<int:id>/", misses.miss, name="miss"),
    path("machines/missed/<int:id>/timeline.json", misses.timeline, name="miss-timeline"),
    path("machines/baselines/<int:id>/", baselines.proposal, name="rebaseline"),
    path("machines/baselines/<int:id>/spectra.json", baselines.spectra, name="rebaseline-spectra"),
    path("alarms/spot-checks/", spot_checks.checks, name="spot-checks"),
]
