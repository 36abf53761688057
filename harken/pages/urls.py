from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from harken.pages import (
    alarms,
    approvals,
    audit,
    clips,
    evidence,
    imports,
    machines,
    sensors,
    timelines,
    training,
    uploads,
)

urlpatterns = [
    path("login/", LoginView.as_view(template_name="login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("", machines.plant, name="plant"),
    path("machines/<int:id>/", machines.machine, name="machine"),
    path("machines/<int:id>/trend.json", machines.trend, name="trend"),
    path("machines/<int:id>/timeline.json", timelines.of_machine, name="timeline"),
    path("machines/<int:id>/channels/", sensors.settings, name="channels"),
    path("machines/<int:id>/baseline/", sensors.baseline, name="baseline"),
    path("alarms/", alarms.queue, name="queue"),
    path("alarms/<int:id>/", alarms.alarm, name="alarm"),
    path("clips/<int:id>/", clips.clip, name="clip"),
    path("windows/<int:id>/", sensors.window, name="window"),
    path("evidence/<int:id>/figures.json", evidence.figures, name="figures"),
    path("evidence/<int:id>/signal.wav", evidence.sound, name="signal-sound"),
    path("evidence/<int:id>/healthy.wav", evidence.sound, {"healthy": True}, name="healthy-sound"),
    path("upload/", uploads.upload, name="upload"),
    path("import/", uploads.import_clips, name="import"),
    path("import/readings/", imports.tables, name="tables"),
    path("import/readings/<int:id>/", imports.table, name="table"),
    path("import/readings/<int:id>/timeline.json", timelines.of_import, name="table-timeline"),
    path("approvals/", approvals.inbox, name="approvals"),
    path("models/", training.models, name="models"),
    path("models/runs/<int:id>/", training.run, name="run"),
    path("audit/", audit.trail, name="audit"),
]
