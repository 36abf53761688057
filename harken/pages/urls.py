from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from harken.pages import (
    alarms,
    approvals,
    clips,
    contradictions,
    costs,
    evidence,
    fault_types,
    imports,
    logs,
    machines,
    notifications,
    queue,
    sensors,
    timelines,
    unknowns,
    upkeep,
    uploads,
)
from harken.pages.care import urls as care
from harken.pages.connections import urls as connections
from harken.pages.models import urls as models
from harken.pages.reports import urls as reports
from harken.pages.setup import urls as setup

urlpatterns = [
    path("login/", LoginView.as_view(template_name="login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("", machines.plant, name="plant"),
    path("machines/<int:id>/", machines.machine, name="machine"),
    path("machines/<int:id>/trend.json", machines.trend, name="trend"),
    path("machines/<int:id>/timeline.json", timelines.of_machine, name="timeline"),
    path("machines/<int:id>/channels/", sensors.settings, name="channels"),
    path("machines/<int:id>/baseline/", sensors.baseline, name="baseline"),
    path("machines/<int:id>/upkeep/", upkeep.upkeep, name="upkeep"),
    path("alarms/", queue.queue, name="queue"),
    path("alarms/<int:id>/", alarms.alarm, name="alarm"),
    path("comments/<int:id>/photo.jpg", alarms.photo, name="comment-photo"),
    *clips.urlpatterns,
    path("windows/<int:id>/", sensors.window, name="window"),
    *evidence.urlpatterns,
    path("upload/", uploads.upload, name="upload"),
    path("import/", uploads.import_clips, name="import"),
    path("import/readings/", imports.tables, name="tables"),
    path("import/readings/<int:id>/", imports.table, name="table"),
    path("import/readings/<int:id>/timeline.json", timelines.of_import, name="table-timeline"),
    path("import/logs/", logs.logs, name="logs"),
    path("import/logs/<int:id>/", logs.log, name="log"),
    path("import/logs/<int:id>/timeline.json", logs.timeline, name="log-timeline"),
    path("approvals/", approvals.inbox, name="approvals"),
    path("faults/", unknowns.overview, name="unknowns"),
    path("faults/map.json", unknowns.chart, name="unknowns-map"),
    path("faults/like/<int:id>/", unknowns.group, name="group"),
    path("faults/contradictions/", contradictions.listing, name="contradictions"),
    path("faults/types/", fault_types.listing, name="fault-types"),
    path("faults/costs/", costs.sheet, name="costs"),
    *models.urlpatterns,
    *care.urlpatterns,
    *reports.urlpatterns,
    *setup.urlpatterns,
    *notifications.urlpatterns,
    *connections.urlpatterns,
]
