from django.urls import path

from harken.pages.setup import account, start

urlpatterns = [
    path("setup/", start.start, name="setup"),
    path("account/", account.account, name="account"),
]
