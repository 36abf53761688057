from django.urls import path

from harken.pages.models import overview, run

urlpatterns = [
    path("models/", overview.models, name="models"),
    path("models/runs/<int:id>/", run.run, name="run"),
]
