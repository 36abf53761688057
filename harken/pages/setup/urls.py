from django.urls import path

from harken.pages.setup import (
    account,
    agents,
    areas,
    keys,
    machines,
    people,
    spreadsheet,
    start,
    system,
    welcome,
)

urlpatterns = [
    path("setup/", start.start, name="setup"),
    path("setup/welcome/", welcome.welcome, name="welcome"),
    path("setup/machines/", machines.listing, name="setup-machines"),
    path("setup/machines/new/", machines.add, name="setup-add-machine"),
    path("setup/machines/spreadsheet/", spreadsheet.spreadsheet, name="setup-spreadsheet"),
    path("setup/machines/<int:id>/", machines.edit, name="setup-machine"),
    path("setup/areas/", areas.listing, name="setup-areas"),
    path("setup/people/", people.listing, name="setup-people"),
    path("setup/people/<int:id>/", people.person, name="setup-person"),
    path("setup/keys/", keys.listing, name="setup-keys"),
    path("setup/keys/new/", keys.issue, name="setup-new-key"),
    path("setup/agents/", agents.listing, name="setup-agents"),
    path("setup/system/", system.system, name="setup-system"),
    path("account/", account.account, name="account"),
]
