"""Logins, roles and API tokens. Services take `by=None` from the command line, which may do all."""

import hashlib
import secrets

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from plant import audit
from plant.models import Action, Role, Token, User


def require(user: User | None, role: Role) -> None:
    if user is not None and not user.has_role(role):
        raise PermissionDenied(_("This needs the %(role)s role.") % {"role": role.label})


def named(name: str) -> User:
    if user := User.objects.filter(username=name, is_active=True).first():
        return user
    raise Refusal(_("%(name)s: no such person; add them with `harken adduser`") % {"name": name})


@transaction.atomic
def add(name: str, role: Role, password: str) -> User:
    if User.objects.filter(username=name).exists():
        raise Refusal(_("%(name)s: that login already exists") % {"name": name})
    user = User(username=name, role=role)
    user.set_password(password)
    try:
        user.full_clean()
        validate_password(password, user)
    except ValidationError as error:
        raise Refusal(f"{name}: {' '.join(error.messages)}") from error
    user.save()
    audit.record(Action.USER_ADDED, user, detail=f"{name} ({role.label})")
    return user


@transaction.atomic
def issue_token(user: User) -> str:
    token = secrets.token_hex(24)
    Token.objects.create(user=user, digest=_digest(token))
    audit.record(Action.TOKEN_ISSUED, user, detail=user.username)
    return token


@transaction.atomic
def revoke_tokens(user: User) -> None:
    user.tokens.all().delete()
    audit.record(Action.TOKENS_REVOKED, user, detail=user.username)


def bearer(authorization: str) -> User | None:
    """The person whose token an Authorization header carries."""
    scheme, _space, token = authorization.partition(" ")
    if scheme.lower() != "bearer":
        return None
    return User.objects.filter(tokens__digest=_digest(token.strip()), is_active=True).first()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
