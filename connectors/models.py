import secrets
from datetime import timedelta
from typing import Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from plant import events
from plant.models import Machine

PRESUMED_DEAD = timedelta(seconds=45)


class Link(models.Model):
    """How a connection stands. Its connector writes these fields, and admins write the others."""

    connected = models.BooleanField(default=False)
    trouble = models.TextField(blank=True)  # in plain words
    since = models.DateTimeField(null=True)
    seen_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def attended(self) -> bool:
        return self.seen_at is not None and timezone.now() - self.seen_at < PRESUMED_DEAD

    def note(self, **fields: object) -> None:
        """Save these fields alone, and tell the open pages if any has changed."""
        news = {name: value for name, value in fields.items() if value != getattr(self, name)}
        stirring, now = bool(news) or not self.attended, timezone.now()
        if "connected" in news or not self.attended:
            news["since"] = now
        vars(self).update(news, seen_at=now)
        type(self)._default_manager.filter(pk=self.pk).update(**news, seen_at=now)
        if stirring:
            events.publish(events.Topic.CONNECTION, self.pk)


def everything() -> list[str]:
    return ["#"]


def new_client_id() -> str:
    return f"harken{secrets.token_hex(8)}"  # any broker must take 23 letters and digits


class Broker(Link):
    """The one MQTT broker. Its address is a setting."""

    client_id = models.CharField(max_length=23, default=new_client_id)
    filters = models.JSONField(default=everything)
    alarm_topic = models.CharField(max_length=500, blank=True)

    # What the session and the held values were last made to follow.
    subscribed = models.JSONField(default=list)
    followed = models.JSONField(default=list)
    heard_s = models.FloatField(null=True)  # when it was last known to be connected
    alarm_trouble = models.TextField(blank=True)
    # Alarms' audit entries have been published up to this id, and so have these after it.
    told_to = models.BigIntegerField(default=0)
    told = models.JSONField(default=list)

    @classmethod
    def get(cls) -> Self:
        return cls.objects.get_or_create(id=1)[0]


class Arriving(models.Model):
    """The live view: one row that holds what was last seen on each topic."""

    topics = models.JSONField(default=dict)


class Mapping(models.Model):
    topic = models.CharField(max_length=500)  # a filter, in which {machine} is a level too
    machine = models.ForeignKey(Machine, models.PROTECT, null=True, related_name="+")
    channel = models.CharField(max_length=200, blank=True)  # for a bare number
    picks = models.TextField(blank=True)  # FIELD or FIELD = CHANNEL, one to a line
    holds = models.BooleanField(default=False)  # its source reports only changes
    will_topic = models.CharField(max_length=500, blank=True)
    will_text = models.CharField(max_length=200, default="offline")
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["topic", "id"]

    def __str__(self) -> str:
        return f"{self.topic} → {self.machine or '{machine}'}"

    @property
    def tag(self) -> str:
        return f"mapping {self.id} {self.changed_at.timestamp()}"


class Receipts(models.Model):
    """Of the messages in one commit. The broker sends again those whose ack it never got."""

    marks = models.JSONField()


class Births(models.Model):
    """The aliases, types and units that a Sparkplug edge node has declared for each device."""

    node = models.CharField(max_length=500, primary_key=True)
    devices = models.JSONField()


class Server(Link):
    """An OPC UA server."""

    class Security(models.TextChoices):
        ENCRYPTED = "encrypted", _("Signed and encrypted")
        SIGNED = "signed", _("Signed")
        NONE = "none", _("None")

    class Login(models.TextChoices):
        ANONYMOUS = "anonymous", _("Anonymous")
        PASSWORD = "password", _("User name and password")
        CERTIFICATE = "certificate", _("Harken's certificate")

    name = models.CharField(max_length=100, unique=True)
    url = models.CharField(max_length=500)
    security = models.CharField(max_length=12, choices=Security, default=Security.ENCRYPTED)
    login = models.CharField(max_length=12, choices=Login, default=Login.ANONYMOUS)
    username = models.CharField(max_length=200, blank=True)
    password = models.CharField(max_length=500, blank=True)
    trusted = models.CharField(max_length=64, blank=True)  # the SHA-256 of its certificate
    changed_at = models.DateTimeField(default=timezone.now)

    offered = models.JSONField(null=True)  # a certificate that no one has trusted yet
    latest = models.JSONField(default=dict)  # by node's id: its value, time and trouble

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Node(models.Model):
    """A server's variable, mapped to a channel."""

    server = models.ForeignKey(Server, models.CASCADE, related_name="nodes")
    address = models.CharField(max_length=1000)  # its NodeId, with the namespace as a URI
    machine = models.ForeignKey(Machine, models.PROTECT, related_name="+")
    channel = models.CharField(max_length=250)  # NAME or NAME [UNIT]
    key = models.CharField(max_length=250)  # the name as it is compared

    class Meta:
        ordering = ["machine__name", "key"]
        constraints = [
            models.UniqueConstraint(fields=["machine", "key"], name="one_node_per_channel")
        ]


class Identity(models.Model):
    """What OPC UA servers know this installation by."""

    uri = models.CharField(max_length=200)
    certificate = models.BinaryField()  # DER, as is the key
    key = models.BinaryField()


class Batch(models.Model):
    """Samples and signals that are safe on disk, and not yet rows."""

    items = models.JSONField()
    size = models.PositiveIntegerField()  # in readings
    at_s = models.FloatField()


class Intake(models.Model):
    """How far a machine's samples have been made into rows."""

    machine = models.OneToOneField(Machine, models.CASCADE, primary_key=True, related_name="+")
    taken_to = models.BigIntegerField(default=0)  # the id of a batch
    assembly = models.JSONField(default=dict)
    busy = models.BooleanField(default=False)  # it has work even if nothing more arrives

    refusal = models.TextField(blank=True)
    refused = models.PositiveBigIntegerField(default=0)  # readings
    refused_at = models.DateTimeField(null=True)
    # The latest burst of messages with no time, whose times had to be estimated.
    estimated = models.PositiveBigIntegerField(default=0)
    estimated_from_s = models.FloatField(default=0)
    estimated_to_s = models.FloatField(default=0)
