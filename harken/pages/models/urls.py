from django.urls import path

from harken.pages.models import overview, run, shadows

urlpatterns = [
    path("models/", overview.models, name="models"),
    path("models/runs/<int:id>/", run.run, name="run"),
    path("models/runs/<int:id>/figures.json", run.figures, name="run-figures"),
    path("models/runs/<int:id>/shadow/", shadows.disagreements, name="shadow"),
    path("models/labels/<int:id>/", run.label, name="label"),
]
