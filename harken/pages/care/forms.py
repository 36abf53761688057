from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from feedback.models import Doubt, Rebaseline, SpotCheck
from harken.pages.forms import NamesField, NoteForm, PeriodForm, WallClockField, text
from plant.models import KINDS, Capture, FaultType, Machine, Repair


class WhenForm(forms.Form):
    start = WallClockField(label=_("From"))
    end = WallClockField(label=_("To"))


class MissForm(WhenForm):
    faults = NamesField(label=_("Fault"), required=False)
    note = text(_("Note"))
    kinds = forms.MultipleChoiceField(label=_("Signals"), choices=KINDS, required=False)
    photos = forms.ModelMultipleChoiceField(
        Capture.objects.all(), label=_("Photos"), required=False
    )


class CheckForm(forms.Form):
    check = forms.ModelChoiceField(SpotCheck.objects.all(), label=_("Spot check"))


class SpotAnswerForm(CheckForm):
    answer = forms.ChoiceField(label=_("Answer"), choices=SpotCheck.Answer)
    faults = NamesField(label=_("Fault"), required=False)
    ticked = forms.ModelMultipleChoiceField(
        FaultType.objects.all(), label=_("Fault"), required=False
    )
    reason = text(_("Note"))

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        data["faults"] = [*data.get("faults", ()), *map(str, data.pop("ticked", ()))]
        return data


class SpotDecisionForm(CheckForm, NoteForm):
    pass


class MachineForm(forms.Form):
    machine = forms.ModelChoiceField(Machine.objects.all(), label=_("Machine"), required=False)


class DoubtForm(NoteForm):
    doubt = forms.ModelChoiceField(Doubt.objects.all(), label=_("Label"))


class CorrectionForm(DoubtForm):
    faults = NamesField(label=_("Fault"), required=False)


class ProposalForm(PeriodForm):
    reason = forms.ChoiceField(label=_("Reason"), choices=Rebaseline.Reason)
    repair = forms.ModelChoiceField(Repair.objects.all(), label=_("Repair"), required=False)
