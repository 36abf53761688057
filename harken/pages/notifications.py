from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from detection.models import Alarm
from detection.models.notifications import FAILING, Notification, Recipient, Site
from detection.notifications import coverage, outbox, recipients, site, wording
from harken.pages.base import Request, attempt, cleaned, page, paged
from ml_core.errors import Refusal
from plant.models import Role

PAGE_SIZE = 20


class RecipientForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"))
    url = forms.CharField(label=gettext_lazy("URL"), required=False)
    areas = forms.MultipleChoiceField(label=gettext_lazy("Areas"), required=False)
    lowest_priority = forms.TypedChoiceField(
        label=gettext_lazy("Priority"), choices=Alarm.Priority, coerce=int
    )
    data_problems = forms.BooleanField(required=False)
    escalations_only = forms.BooleanField(required=False)

    def __init__(self, typed: Any, recipient: Recipient) -> None:
        initial = {name: getattr(recipient, name) for name in recipients.CHOICES}
        super().__init__(typed, initial=initial)
        areas = sorted({*coverage.areas(), *recipient.areas}, key=lambda area: (not area, area))
        self.fields["areas"].choices = [(a, a or _("No area")) for a in areas]  # type: ignore[attr-defined]


@page(Role.ADMIN)
def notifications(request: Request) -> HttpResponse:
    changing = _recipient(request.GET["change"]) if "change" in request.GET else Recipient()
    saving = request.POST.get("action") == "save"
    form = RecipientForm(request.POST if saving else None, changing)
    with attempt(request) as outcome:
        if request.method == "POST":
            said = _save(request, form, changing) if saving else _act(request)
            messages.success(request, said)
            return redirect("notifications")

    settings = Site.get()
    context = {
        "rows": _rows(),
        "form": form,
        "changing": changing if changing.id else None,
        "site": settings,
        "address": request.POST.get("address")
        or settings.address
        or request.build_absolute_uri("/").rstrip("/"),
        **_outbox(request),
    }
    return render(request, "notifications.html", context, status=outcome.status)


def _save(request: Request, form: RecipientForm, recipient: Recipient) -> str:
    chosen = cleaned(form)
    recipients.save(recipient, **chosen, by=request.user)
    return _("Saved. Send a test to be sure that it arrives.") if chosen["url"] else _("Saved.")


def _act(request: Request) -> str:
    action, _space, number = request.POST.get("action", "").partition(" ")
    by = request.user
    match action:
        case "address":
            site.set_address(request.POST.get("address", ""), by=by)
            return _("Messages now link to that address.")
        case "heartbeat" if url := request.POST.get("heartbeat", "").strip():
            site.set_heartbeat(url, by=by)
            return _("The first heartbeat goes out in a few seconds.")
        case "silence":
            site.set_heartbeat("", by=by)
            return _("The heartbeat has stopped.")
        case "test":
            recipients.send_test(_recipient(number), by=by)
            return _("The test is on its way. The outbox shows how it went.")
        case "again":
            count = recipients.send_again(_recipient(number), by=by)
            said = ngettext("%d is back in the outbox.", "%d are back in the outbox.", count)
            return said % count
        case "pause" | "resume":
            recipients.pause(_recipient(number), by=by, paused=action == "pause")
            return _("Paused.") if action == "pause" else _("Resumed.")
        case "remove":
            recipients.remove(_recipient(number), by=by)
            return _("Removed.")
    raise Refusal(_("Nothing was changed. Fill in the form and send it again."))


def _recipient(number: str) -> Recipient:
    return get_object_or_404(Recipient, id=number if number.isdecimal() and len(number) < 19 else 0)


def _rows() -> list[dict[str, Any]]:
    waiting, lost = (
        dict(rows.order_by().values_list("recipient").annotate(Count("id")))
        for rows in (outbox.waiting(), outbox.given_up())
    )
    return [
        {
            "recipient": each,
            "terms": recipients.terms(each),
            "failing": each.failures >= FAILING,
            "waiting": waiting.get(each.id, 0),
            "lost": lost.get(each.id, 0),
        }
        for each in Recipient.objects.defer("url")
    ]


def _outbox(request: Request) -> dict[str, Any]:
    rows = Notification.objects.select_related("recipient").defer("recipient__url")
    if undelivered := request.GET.get("show") == "undelivered":
        rows = rows.filter(state__in=[Notification.State.WAITING, Notification.State.FAILED])
    shown = paged(request, rows, PAGE_SIZE)
    return {
        "page": shown,
        "undelivered": undelivered,
        "outbox": [
            (each, each.facts and wording.headline({**each.facts, "event": each.event}))
            for each in shown
        ],
    }


urlpatterns = [path("setup/notifications/", notifications, name="notifications")]
