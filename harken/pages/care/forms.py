from django import forms
from django.utils.translation import gettext_lazy as _

from feedback.models import Rebaseline, SpotCheck
from harken.pages.alarm_forms import text
from harken.pages.forms import NamesField, NoteForm, WallClockField
from plant.models import KINDS, Capture, Repair


class PeriodForm(forms.Form):
    start = WallClockField(label=_("From"))
    end = WallClockField(label=_("To"))


class MissForm(PeriodForm):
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
    reason = text(_("Note"))


class SpotDecisionForm(CheckForm, NoteForm):
    pass


class ProposalForm(forms.Form):
    reason = forms.ChoiceField(label=_("Reason"), choices=Rebaseline.Reason)
    repair = forms.ModelChoiceField(Repair.objects.all(), label=_("Repair"), required=False)
    start = WallClockField(label=_("From"), required=False)
    end = WallClockField(label=_("To"), required=False)
