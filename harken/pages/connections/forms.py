from django import forms
from django.utils.translation import gettext_lazy as _

from connectors.models import Mapping, Node, Server
from plant.models import Machine


class MappingForm(forms.Form):
    topic = forms.CharField(label=_("Topic"))
    machine = forms.ModelChoiceField(Machine.objects.all(), label=_("Machine"), required=False)
    channel = forms.CharField(label=_("Channel"), required=False, max_length=200)
    picks = forms.CharField(label=_("Fields"), required=False, max_length=100_000)
    holds = forms.BooleanField(required=False)
    will_topic = forms.CharField(label=_("Topic of its last will"), required=False)
    will_text = forms.CharField(label=_("The will says"), required=False, max_length=200)


class ChosenMappingForm(forms.Form):
    change = forms.ModelChoiceField(Mapping.objects.all(), label=_("Mapping"), required=False)


class BrokerForm(forms.Form):
    filters = forms.CharField(label=_("Topics"), required=False)
    alarm_topic = forms.CharField(label=_("Topic"), required=False)


class ServerForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    url = forms.CharField(label=_("Address"), max_length=500)
    security = forms.ChoiceField(label=_("Security"), choices=Server.Security)
    login = forms.ChoiceField(label=_("Login"), choices=Server.Login)
    username = forms.CharField(label=_("User name"), required=False, max_length=200)
    password = forms.CharField(label=_("Password"), required=False, max_length=500, strip=False)


class ChosenServerForm(forms.Form):
    change = forms.ModelChoiceField(Server.objects.all(), label=_("Server"), required=False)


class NodesForm(forms.Form):
    machine = forms.ModelChoiceField(Machine.objects.all(), label=_("Machine"))


class UnmapForm(forms.Form):
    unmap = forms.ModelChoiceField(Node.objects.all(), label=_("Node"))
