"""The three calls that the agent makes. Each is harmless to repeat."""

import json
import re
from collections.abc import Mapping
from typing import Any

import urllib3

from ml_core.errors import Refusal
from ml_core.language import gettext as _

TIMEOUT = urllib3.Timeout(connect=5, read=30)
# While a body is being sent, urllib3 goes by the time allowed for connecting.
UPLOAD_TIMEOUT = urllib3.Timeout(connect=120, read=120)
# Once more, for a connection that the server has closed meanwhile. The key follows no redirect.
RETRY = urllib3.Retry(total=1, connect=0, allowed_methods=None, respect_retry_after_header=False)
NOT_FOR_THIS_AGENT = (400, 401, 403, 409)


class Unavailable(Exception):
    """The server has not taken it, and may later."""

    def __init__(self, why: str, status: int = 0) -> None:
        super().__init__(why)
        self.status = status


class Server:
    def __init__(self, url: str, token: str, machine: str) -> None:
        try:
            parts = urllib3.util.parse_url(url)
        except ValueError:
            parts = urllib3.util.Url()
        if parts.scheme not in ("http", "https") or not parts.host or parts.auth:
            raise Refusal(_("--server: give an address like http://harken.local:8000"))
        if not re.fullmatch(r"[!-~]+", token := token.strip()):
            raise Refusal(_("--token: give a device key, here or in HARKEN_TOKEN"))
        self.url, self.machine = url.rstrip("/"), machine
        self._pool = urllib3.PoolManager(headers={"Authorization": f"Bearer {token}"}, maxsize=2)

    def report(self, report: Mapping[str, Any]) -> dict[str, Any]:
        return _answer(self._call("POST", "reports", json={"machine": self.machine, **report}))

    def model(self, sha256: str) -> bytes:
        return self._call("GET", "model", fields={"machine": self.machine, "sha256": sha256})

    def upload(self, clip: Mapping[str, Any], content: bytes) -> str:
        """Why the server will never take it, or "" if it has."""
        fields = {name: str(value) for name, value in {**clip, "machine": self.machine}.items()}
        try:
            sent = {**fields, "file": ("sound", content)}
            return _answer(self._call("POST", "sounds", UPLOAD_TIMEOUT, fields=sent))["refused"]
        except Unavailable as error:
            if error.status == 413:
                return str(error)
            raise

    def _call(
        self, method: str, route: str, timeout: urllib3.Timeout = TIMEOUT, **body: Any
    ) -> bytes:
        url = f"{self.url}/api/v1/agent/{route}/"
        try:
            response = self._pool.request(
                method, url, timeout=timeout, retries=RETRY, redirect=False, **body
            )
        except urllib3.exceptions.HTTPError as error:
            raise Unavailable(str(getattr(error, "reason", error))) from error
        if response.status != 200:
            raise Unavailable(f"{response.status} {_cause(response)}", response.status)
        return response.data


def _answer(content: bytes) -> dict[str, Any]:
    """A portal or a proxy may say 200 too, and that is no receipt."""
    try:
        answer = json.loads(content)
        answer["refused"]
    except (ValueError, LookupError, TypeError):
        raise Unavailable(_("the answer is not Harken's")) from None
    return answer


def _cause(response: urllib3.BaseHTTPResponse) -> str:
    try:
        causes = [c if isinstance(c, str) else c[0] for c in response.json().values()]
        return " ".join(" ".join(causes).split())
    except (ValueError, LookupError, TypeError, AttributeError):
        return response.reason or ""
