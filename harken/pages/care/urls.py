from django.urls import path

from harken.pages.care import baselines, checkups, healthy, misses, second_looks, spot_checks

urlpatterns = [
    path("machines/<int:id>/baseline/", healthy.baseline, name="baseline"),
    path("machines/<int:id>/missed/", misses.report, name="report-miss"),
    path("machines/missed/<int:id>/", misses.miss, name="miss"),
    path("machines/missed/<int:id>/timeline.json", misses.timeline, name="miss-timeline"),
    path("machines/baselines/<int:id>/", baselines.proposal, name="rebaseline"),
    path("machines/baselines/<int:id>/spectra.json", baselines.spectra, name="rebaseline-spectra"),
    path("alarms/spot-checks/", spot_checks.checks, name="spot-checks"),
    path("alarms/teach/", spot_checks.teach, name="teach"),
    path("models/watch/", checkups.overview, name="watch"),
    path("models/watch/<int:id>/", checkups.of_machine, name="checkup"),
    path("models/second-look/", second_looks.listing, name="second-look"),
]
