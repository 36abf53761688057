from typing import Any, cast

from django.contrib.auth.models import AnonymousUser
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, exceptions, permissions
from rest_framework.request import Request

from harken import callers
from plant import keys, people
from plant.models import DeviceKey, Role, User

SENDING = {
    ("POST", "api:capture-list"),
    ("POST", "api:reading-list"),
    ("POST", "api:agent-report"),
    ("POST", "api:agent-sound"),
}
OPEN_TO_DEVICES = {*SENDING, ("GET", "api:agent-model")}


class BearerAuthentication(authentication.BaseAuthentication):
    def authenticate(
        self, request: Request
    ) -> tuple[User | AnonymousUser, DeviceKey | None] | None:
        if not (authorization := request.headers.get("Authorization")):
            return None
        if isinstance(holder := callers.holder(authorization), User):
            return holder, None
        if holder:
            return AnonymousUser(), holder
        raise exceptions.AuthenticationFailed(_("That is not `Bearer` and a valid token or key."))

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class HasRole(permissions.IsAuthenticated):
    """Refuses the wrong role before the body is read. The services check again."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if key := device(request):
            route = request.resolver_match and request.resolver_match.view_name
            if (request.method, route) not in OPEN_TO_DEVICES:
                raise keys.only_sends()
            keys.note_use(key)
            return True
        if not super().has_permission(request, view):
            return False
        needed = "reader" if request.method in permissions.SAFE_METHODS else "writer"
        people.require(caller(request), getattr(view, needed, Role.OPERATOR))
        return True


def caller(request: Request) -> User:
    return cast(User, request.user)


def device(request: Request) -> DeviceKey | None:
    return request.auth if isinstance(request.auth, DeviceKey) else None
