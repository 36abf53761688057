from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.translation import gettext_lazy as _

from plant.models.machines import Machine


class Role(models.TextChoices):
    """Each role may do all that those above it may."""

    OPERATOR = "operator", _("operator")
    SUPERVISOR = "supervisor", _("supervisor")
    ADMIN = "admin", _("admin")


class User(AbstractUser):
    role = models.CharField(max_length=20, choices=Role, default=Role.OPERATOR)
    # Of someone who signs in through OpenID Connect: the issuer, a space, and its id for them.
    subject = models.TextField(null=True, blank=True, unique=True)

    def has_role(self, role: Role) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def is_supervisor(self) -> bool:
        return self.has_role(Role.SUPERVISOR)

    @property
    def is_admin(self) -> bool:
        return self.has_role(Role.ADMIN)


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)  # what it is for
    digest = models.CharField(max_length=64, unique=True)  # the token itself is never stored
    created_at = models.DateTimeField(auto_now_add=True)


class DeviceKey(models.Model):
    """What a recorder, a camera or a gateway sends its data with. It can do nothing else."""

    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)  # the key itself is never stored
    ending = models.CharField(max_length=4)  # its last characters, to know it by on a device
    for_all = models.BooleanField(default=False)  # machines, those added later too
    machines = models.ManyToManyField(Machine, related_name="device_keys")
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
