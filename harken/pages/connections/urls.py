from django.urls import path

from harken.pages.connections import mqtt, opcua, overview

urlpatterns = [
    path("setup/connections/", overview.overview, name="connections"),
    path("setup/connections/mqtt/", mqtt.broker, name="mqtt"),
    path("setup/connections/mqtt/mapping/", mqtt.mapping, name="mqtt-mapping"),
    path("setup/connections/opcua/", opcua.settings, name="opcua-settings"),
    path("setup/connections/opcua/harken.der", opcua.certificate, name="opcua-certificate"),
    path("setup/connections/opcua/<int:id>/", opcua.server, name="opcua"),
    path("setup/connections/opcua/<int:id>/browse/", opcua.browse, name="opcua-browse"),
]
