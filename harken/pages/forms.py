from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from feedback import reviews
from feedback.models import Review
from plant.models import Machine


class NamesField(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return [name for name in super().clean(value).split("+") if name.strip()]


class ReviewForm(forms.Form):
    decision = forms.ChoiceField(label=_("Answer"), choices=Review.Decision)
    faults = NamesField(label=_("Fault"), required=False)
    cause = forms.ChoiceField(label=_("Cause"), choices=Review.Cause, required=False)
    reason = forms.CharField(label=_("Reason"), required=False, max_length=reviews.MAX_TEXT)
    seen_through = forms.IntegerField(required=False)


class NoteForm(forms.Form):
    note = forms.CharField(label=_("Note"), required=False, max_length=reviews.MAX_TEXT)


class DecisionForm(NoteForm):
    review = forms.ModelChoiceField(Review.objects.all())


class UploadForm(forms.Form):
    machine = forms.ModelChoiceField(
        Machine.objects.all(), label=_("Machine"), to_field_name="name"
    )


class ImportForm(forms.Form):
    machine = forms.CharField(label=_("Machine"), max_length=100)
    content = forms.ChoiceField(
        label=_("These clips are"), choices=[(c, c) for c in ("healthy", "fault", "history")]
    )
    faults = NamesField(label=_("Fault"), required=False)
