"""Claiming an installation that has no login, with the link that `harken serve` prints."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext as _

from plant import locks, people
from plant.models import Role, User


def is_awaited() -> bool:
    """Logins are disabled, never deleted, so once this is false it stays so."""
    return not User.objects.exists()


def code() -> str:
    """It follows from the installation's secret key, so every process knows it unaided."""
    return salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:32]


def require(given: str) -> None:
    if not is_awaited():
        raise PermissionDenied(_("This installation already has a login. Sign in instead."))
    if not constant_time_compare(given, code()):
        raise PermissionDenied(_("Open the whole link that “harken serve” printed as it started."))


@transaction.atomic
@locks.held("first-admin")
def claim(given: str, name: str, password: str) -> User:
    require(given)
    return people.add(name, Role.ADMIN, password)
