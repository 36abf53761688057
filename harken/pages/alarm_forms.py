from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from detection.models import Alarm, AlarmQuerySet
from feedback.models import Review
from harken.pages.forms import NamesField, WallClockField, text
from plant.models import KINDS, Maintenance, User


class QueueFilter(forms.Form):
    area = forms.CharField(label=_("Area"), required=False, strip=False)
    priority = forms.IntegerField(label=_("Priority"), required=False, min_value=1, max_value=3)
    kind = forms.ChoiceField(label=_("Signal"), choices=KINDS, required=False)
    machine = forms.CharField(label=_("Machine"), required=False, max_length=100)

    LOOKUPS = {
        "area": "machine__area",
        "priority": "priority__gte",
        "kind": "kind",
        "machine": "machine__name__icontains",
    }

    @property
    def chosen(self) -> dict[str, Any]:
        self.is_valid()  # what is not valid narrows nothing
        return {name: value for name, value in self.cleaned_data.items() if value}

    def narrow(self, alarms: AlarmQuerySet) -> AlarmQuerySet:
        return alarms.filter(*(Q((self.LOOKUPS[n], value)) for n, value in self.chosen.items()))


class SeenForm(forms.Form):
    alerts = forms.IntegerField(required=False)


class AnswerForm(SeenForm):
    decision = forms.ChoiceField(label=_("Answer"), choices=Review.Decision)
    faults = NamesField(label=_("Fault"), required=False)
    cause = forms.ChoiceField(label=_("Cause"), choices=Review.Cause, required=False)
    reason = text(_("Reason"))
    seen_through = forms.IntegerField(required=False)
    start = forms.DateTimeField(label=_("From"), required=False)
    end = forms.DateTimeField(label=_("To"), required=False)
    photos = forms.RegexField(r"^\d{1,18}( \d{1,18})*$", label=_("Photos"), required=False)

    def clean_photos(self) -> list[int] | None:
        """None if there were none to tick, which is not the same as ticking none."""
        ticked = [int(id) for id in self.cleaned_data["photos"].split()]
        return ticked if "photos" in self.data else None


class AssignForm(SeenForm):
    to = forms.ModelChoiceField(
        User.objects.filter(is_active=True), label=_("Person"), required=False
    )


class ShelveForm(SeenForm):
    reason = text(_("Reason"))
    hours = forms.FloatField(label=_("For"), required=False)


class CloseForm(SeenForm):
    cause = forms.ChoiceField(label=_("Cause"), choices=Alarm.Cause, required=False)
    faults = NamesField(label=_("Fault"), required=False)
    note = text(_("What was done"))
    repaired = forms.BooleanField(required=False)


class CommentForm(forms.Form):
    text = text(_("Comment"))


class MaintenanceForm(forms.Form):
    reason = text(_("The work"))
    start = WallClockField(label=_("From"), required=False)
    end = WallClockField(label=_("Until"))


class WindowForm(forms.Form):
    window = forms.ModelChoiceField(Maintenance.objects.all(), label=_("Window"))


class RepairForm(forms.Form):
    note = text(_("What was repaired"))
    at = WallClockField(label=_("When"), required=False)
