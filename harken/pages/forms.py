from datetime import datetime
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.timezone import get_current_timezone
from django.utils.translation import gettext_lazy as _

from detection.models import Alarm
from feedback.models import Label, Review
from feedback.reviewing import reviews
from ml_core.examples import BACKGROUND, NORMAL
from plant import faults as fault_names
from plant.models import KINDS, Channel, FaultType, Machine

YEARS = range(1970, 3000)


class NamesField(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return [name for name in super().clean(value).split("+") if name.strip()]


def text(label: Any) -> forms.CharField:
    """The service says so, in its own words, if it must not be empty."""
    return forms.CharField(label=label, required=False, max_length=reviews.MAX_TEXT)


class NoteForm(forms.Form):
    note = text(_("Note"))


class DecisionForm(NoteForm):
    review = forms.ModelChoiceField(Review.objects.all())


class FaultTypeForm(forms.Form):
    fault = forms.ModelChoiceField(FaultType.objects.all(), label=_("Fault type"))


class RenameForm(FaultTypeForm):
    name = forms.CharField(label=_("New name"))


class MergeForm(FaultTypeForm):
    into = forms.ModelChoiceField(FaultType.objects.all(), label=_("Merge into"))


class NamingForm(forms.Form):
    alarms = forms.ModelMultipleChoiceField(Alarm.objects.all(), label=_("Alarms"), required=False)
    faults = NamesField(label=_("Fault"), required=False)
    seen_through = forms.IntegerField(min_value=1)


class SettlingForm(forms.Form):
    wrong = forms.ModelChoiceField(Label.objects.all())
    right = forms.IntegerField()
    through = forms.IntegerField(required=False)


class KindForm(forms.Form):
    kind = forms.ChoiceField(label=_("Kind"), choices=KINDS)


class UploadForm(forms.Form):
    machine = forms.ModelChoiceField(
        Machine.objects.in_service(), label=_("Machine"), to_field_name="name"
    )


class ContentForm(forms.Form):
    """What an import is said to be. It cleans to `classes`, of which history has none."""

    content = forms.ChoiceField(
        label=_("What it is"), choices=[(c, c) for c in ("healthy", "fault", "history")]
    )
    faults = NamesField(label=_("Fault"), required=False)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["classes"] = (NORMAL,) if data.get("content") == "healthy" else ()
        if data.get("content") == "fault":  # tidy refuses a fault that would pass for healthy
            data["classes"] = tuple(fault_names.tidy(data["faults"])) or (BACKGROUND,)
        return data


class ImportForm(ContentForm):
    machine = forms.CharField(label=_("Machine"), max_length=100)


class TimesForm(forms.Form):
    timezone = forms.CharField(label=_("Time zone"), max_length=64)
    date_order = forms.ChoiceField(
        label=_("Date order"), choices=[("dmy", "dmy"), ("mdy", "mdy")], required=False
    )


class NewTableForm(TimesForm):
    machine = forms.CharField(label=_("Machine"), max_length=100)


class LogRulesForm(forms.Form):
    before_days = forms.FloatField(label=_("Days before"))
    quiet_days = forms.FloatField(label=_("Quiet days"))
    strict = forms.BooleanField(required=False)


class WallClockField(forms.Field):
    """A time on the plant's clock. Unlike Django's field, it takes the hour that comes twice."""

    def to_python(self, value: Any) -> datetime | None:
        try:
            moment = datetime.fromisoformat(value) if value else None
        except ValueError:
            raise forms.ValidationError(_("That is not a date and time.")) from None
        if moment and moment.year not in YEARS:
            raise forms.ValidationError(_("Check the year."))
        return moment and moment.replace(tzinfo=moment.tzinfo or get_current_timezone())


class PeriodForm(forms.Form):
    start = WallClockField(label=_("From"), required=False)
    end = WallClockField(label=_("To"), required=False)


class SpanForm(PeriodForm):
    last = forms.IntegerField(min_value=1, max_value=10**10, required=False)  # seconds


class LabelForm(forms.Form):
    label = forms.ModelChoiceField(Label.objects.all())


class ChannelForm(forms.Form):
    unit = forms.CharField(label=_("Unit"), max_length=40, required=False)
    context = forms.BooleanField(label=_("Context"), required=False)
    low = forms.FloatField(label=_("Low limit"), required=False)
    high = forms.FloatField(label=_("High limit"), required=False)
    remove = forms.BooleanField(label=_("Remove"), required=False)

    def __init__(self, typed: QueryDict, channel: Channel) -> None:
        super().__init__(typed or None, prefix=str(channel.id), initial=vars(channel).copy())
        self.channel = channel
        for field in self.fields.values():
            field.widget.attrs["aria-label"] = f"{field.label}: {channel}"
