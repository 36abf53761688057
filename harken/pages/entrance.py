from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponseRedirect

from plant import keys


class LoginRequired(LoginRequiredMiddleware):
    """A device is told no. Sent to the sign-in page, it would take that for success."""

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponseRedirect:
        if keys.bearer(request.headers.get("Authorization", "")):
            raise keys.only_sends()
        return super().handle_no_permission(request, view_func)
