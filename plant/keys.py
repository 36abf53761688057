"""Device keys, which can send data for their machines, or judge it there, and do nothing else."""

from collections.abc import Sequence
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from plant import audit, credentials, events, locks, names, people
from plant.errors import Conflict
from plant.models import Action, DeviceKey, Machine, Role, User

USE_NOTED_EVERY = timedelta(minutes=1)
MARK = "key_"  # it begins each, and so says which table to look in


@transaction.atomic
@locks.held("setup")
def issue(name: str, machines: Sequence[Machine] | None, *, by: User) -> tuple[DeviceKey, str]:
    """With its secret, which cannot be had again. `machines` is None for all."""
    people.require(by, Role.ADMIN)
    name = names.required(name)
    if DeviceKey.objects.filter(name__iexact=name, revoked_at=None).exists():
        raise Conflict(_("There is already a key named “%(name)s”.") % {"name": name})
    if machines is not None and not machines:
        raise Refusal(_("Choose the machines that it may send for."))
    secret = MARK + credentials.new()
    key = DeviceKey.objects.create(
        name=name, digest=credentials.digest(secret), ending=secret[-4:], for_all=machines is None
    )
    key.machines.set(machines or [])
    scope = ", ".join(map(str, machines)) if machines else _("all machines")
    audit.record(Action.KEY_ISSUED, key, by=by, detail=f"{name}: {scope}")
    _announce()
    return key, secret


@transaction.atomic
def revoke(key: DeviceKey, *, by: User) -> None:
    people.require(by, Role.ADMIN)
    if DeviceKey.objects.filter(id=key.id, revoked_at=None).update(revoked_at=timezone.now()):
        audit.record(Action.KEY_REVOKED, key, by=by, detail=key.name)
        _announce()


def bearer(authorization: str) -> DeviceKey | None:
    """The key that an Authorization header carries, unless it is revoked."""
    digest = credentials.carried(authorization)
    return DeviceKey.objects.filter(digest=digest, revoked_at=None).first()


def require(key: DeviceKey, machine: Machine | None) -> None:
    """Another's machine and no machine get one answer, so that a key can learn no names."""
    if not key.for_all and not (machine and key.machines.filter(id=machine.id).exists()):
        raise PermissionDenied(_("This key is not for a machine of that name."))


def only_sends() -> PermissionDenied:
    return PermissionDenied(_("A device key can only send captures and readings."))


def note_use(key: DeviceKey) -> None:
    now = timezone.now()
    if key.used_at is None or now - key.used_at >= USE_NOTED_EVERY:
        DeviceKey.objects.filter(id=key.id).update(used_at=now)
        if key.used_at is None:  # whoever is connecting the device is waiting to see this
            _announce()


def _announce() -> None:
    events.publish(events.Topic.MACHINE, 0)  # of no one machine: the plant's setup has changed
