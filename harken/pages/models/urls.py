from django.urls import path

from harken.pages.models import exchange, lineage, overview, run, schedules, shadows
from plant.models import KINDS

urlpatterns = [
    path("models/", overview.models, name="models"),
    path("models/runs/<int:id>/", run.run, name="run"),
    path("models/runs/<int:id>/figures.json", run.figures, name="run-figures"),
    path("models/runs/<int:id>/shadow/", shadows.disagreements, name="shadow"),
    path("models/runs/<int:id>/losses.json", lineage.losses, name="losses"),
    path("models/schedules/", schedules.settings, name="schedules"),
    path("models/versions/<int:id>/", lineage.version, name="lineage"),
    path("models/versions/<int:id>/model.zip", exchange.model, name="version-zip"),
    path("models/versions/<int:id>/labels.zip", exchange.learned, name="learned-zip"),
    path("models/labels/<int:id>/", lineage.label, name="label"),
    path("models/labels/<int:id>/timeline.json", lineage.timeline, name="label-timeline"),
    path("models/exchange/", exchange.exchange, name="exchange"),
    *(
        path(f"models/exchange/{kind}.zip", exchange.labels, {"kind": kind}, name="labels-zip")
        for kind, _name in KINDS
    ),
]
