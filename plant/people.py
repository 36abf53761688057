"""Logins, roles and API tokens. Services take `by=None` from the command line, which may do all."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager

from axes.utils import reset as unlock
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from plant import audit, credentials, events, locks, names
from plant.errors import Conflict
from plant.models import Action, Role, Token, User


def require(user: User | None, role: Role) -> None:
    if user is not None and not user.has_role(role):
        raise PermissionDenied(_("This needs the %(role)s role.") % {"role": role.label})


def named(name: str) -> User:
    if user := User.objects.filter(username=name, is_active=True).first():
        return user
    raise Refusal(_("%(name)s: no such person; add them with `harken adduser`") % {"name": name})


@transaction.atomic
@locks.held("setup")
def add(name: str, role: Role, password: str, *, by: User | None = None) -> User:
    require(by, Role.ADMIN)
    if User.objects.filter(username__iexact=name).exists():
        raise Refusal(_("%(name)s: that login already exists") % {"name": name})
    user = User(username=name, role=role)
    _give_password(user, password)
    return _enter(user, by)


@transaction.atomic
@locks.held("setup")
def vouched_for(subject: str, name: str) -> User:
    """The person whom a provider knows as `subject`, who begins as an operator with no password.

    They may have chosen the name themselves, so it never leads to a login that exists.
    """
    if known := User.objects.filter(subject=subject).first():
        return known
    stem = re.sub(r"[^\w.@+-]+", ".", User.normalize_username(name)).strip(".")[:100] or "person"
    spellings = itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))
    free = next(n for n in spellings if not User.objects.filter(username__iexact=n).exists())
    (user := User(username=free, role=Role.OPERATOR, subject=subject)).set_unusable_password()
    return _enter(user, by=None)


def set_role(user: User, role: Role, *, by: User) -> None:
    _change(user, str(role.label), by=by, role=role)


def set_enabled(user: User, enabled: bool, *, by: User) -> None:
    """A disabled login's sessions and tokens stop at once. What it did stays under its name."""
    _change(user, _("enabled") if enabled else _("disabled"), by=by, is_active=enabled)


def set_password(user: User, password: str, *, by: User) -> None:
    """In place of one that someone else has forgotten."""
    require(by, Role.ADMIN)
    if by == user:
        raise Refusal(_("Change your own password under Your account, with the present one."))
    _replace_password(user, password, by)


def change_own_password(user: User, current: str, new: str) -> None:
    if not user.check_password(current):  # a shared tablet may have been left signed in
        raise Refusal(_("That is not your present password."))
    _replace_password(user, new, by=user)


@transaction.atomic
@locks.held("setup")
def issue_token(user: User, name: str = "", *, by: User | None = None) -> str:
    _require_self_or_admin(user, by)
    if (name := names.tidy(name)) and user.tokens.filter(name__iexact=name).exists():
        raise Conflict(_("There is already a token for “%(name)s”.") % {"name": name})
    token = credentials.new()
    Token.objects.create(user=user, name=name, digest=credentials.digest(token))
    audit.record(Action.TOKEN_ISSUED, user, by=by, detail=user.username)
    return token


@transaction.atomic
def revoke_tokens(user: User, only: Token | None = None, *, by: User | None = None) -> None:
    _require_self_or_admin(user, by)
    (user.tokens.filter(id=only.id) if only else user.tokens.all()).delete()
    audit.record(Action.TOKENS_REVOKED, user, by=by, detail=user.username)


def bearer(authorization: str) -> User | None:
    """The person whose token an Authorization header carries."""
    digest = credentials.carried(authorization)
    return User.objects.filter(tokens__digest=digest, is_active=True).first()


def _enter(user: User, by: User | None) -> User:
    with _checking(user):
        user.full_clean()
    user.save()
    audit.record(Action.USER_ADDED, user, by=by, detail=f"{user} ({Role(user.role).label})")
    events.publish(events.Topic.MACHINE, 0)  # of no one machine: the plant's setup has changed
    return user


@transaction.atomic
def _change(user: User, said: str, *, by: User, **fields: object) -> None:
    require(by, Role.ADMIN)
    admins = User.objects.filter(role=Role.ADMIN, is_active=True)
    list(admins.select_for_update())  # two admins who demote each other take turns
    if User.objects.filter(id=user.id).exclude(**fields).update(**fields):
        if not admins.exists():
            raise Conflict(
                _("%(name)s is the only admin. Make someone else an admin first.") % {"name": user}
            )
        audit.record(Action.USER_CHANGED, user, by=by, detail=f"{user}: {said}")
    user.refresh_from_db()


def _require_self_or_admin(user: User, by: User | None) -> None:
    if by != user:
        require(by, Role.ADMIN)


@transaction.atomic
def _replace_password(user: User, password: str, by: User) -> None:
    """It signs them out everywhere, and ends a lock-out."""
    _give_password(user, password)
    user.save(update_fields=["password"])
    unlock(username=user.username)
    audit.record(Action.PASSWORD_CHANGED, user, by=by, detail=user.username)


def _give_password(user: User, password: str) -> None:
    with _checking(user):
        validate_password(password, user)
    user.set_password(password)


@contextmanager
def _checking(user: User) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise Refusal(f"{user.username}: {' '.join(error.messages)}") from error
