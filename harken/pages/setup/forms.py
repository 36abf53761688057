from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from ml_core.errors import Refusal
from plant.models import DeviceKey, Machine, Role, Token


class MachineForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    type = forms.CharField(label=_("Type"), required=False)
    area = forms.CharField(label=_("Area"), required=False)
    criticality = forms.FloatField(label=_("Criticality"), required=False)


class MoveForm(forms.Form):
    machines = forms.ModelMultipleChoiceField(
        Machine.objects.all(),
        label=_("Machines"),
        error_messages={"required": _("Tick those that you want to move.")},
    )
    area = forms.CharField(label=_("Area"), required=False)


class RenameAreaForm(forms.Form):
    area = forms.CharField(label=_("Area"))
    name = forms.CharField(label=_("New name"))


class MergeAreasForm(forms.Form):
    area = forms.CharField(label=_("Merge"))
    into = forms.CharField(label=_("Into"))


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(label=_("Role"), choices=Role, coerce=Role)


class PasswordForm(forms.Form):
    password = forms.CharField(label=_("Password"), strip=False)
    again = forms.CharField(label=_("Password again"), strip=False)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.pop("again", None) != data.get("password") and not self.errors:
            raise Refusal(_("The two passwords differ."))
        return data


class OwnPasswordForm(PasswordForm):
    current = forms.CharField(label=_("Present password"), strip=False)


class LoginForm(PasswordForm):
    name = forms.CharField(label=_("Name"))


class PersonForm(LoginForm, RoleForm):
    pass


class NameForm(forms.Form):
    name = forms.CharField(label=_("Name"))


class TokenForm(forms.Form):
    token = forms.ModelChoiceField(Token.objects.all(), label=_("Token"))


class NewKeyForm(NameForm):
    scope = forms.ChoiceField(label=_("It sends for"), choices=[(s, s) for s in ("chosen", "all")])
    machines = forms.ModelMultipleChoiceField(
        Machine.objects.in_service(), label=_("Machines"), required=False
    )


class KeyForm(forms.Form):
    key = forms.ModelChoiceField(DeviceKey.objects.all(), label=_("Key"))
