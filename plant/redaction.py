"""Taking the secrets out of a text that people will read."""

import os
import re
from urllib.parse import unquote

HIDDEN = "***"
# Any other scheme may be a notification service's, which has a token where the host would be.
HAS_HOST = re.compile(r"https?|wss?|postgres(ql)?|rediss?|mqtts?|opc\.tcp|s3", re.IGNORECASE)
URL = re.compile(r"([a-z][a-z0-9+.-]{0,30})://(\S+)", re.IGNORECASE)
HOST = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]+)(:\d{1,5})?(?=[/?#]|$)", re.IGNORECASE)
CLOSING = "'\"),.;:>}"
LABELLED = re.compile(  # the path that an HTTP client quotes alone, and a connection string's part
    r"(with url: |\b(?:password|secret|token)=)('[^']*'|\S+)", re.IGNORECASE
)
SECRET_SETTING = re.compile("PASSWORD|SECRET|TOKEN")
URL_PASSWORD = re.compile(r"://[^:/]*:(.+)@", re.DOTALL)
SHORTEST_ALONE = 8  # a shorter one is also a piece of ordinary words, whose gaps would spell it


def redact(text: str) -> str:
    """Of a URL, only the scheme, host and port are left. A password goes wherever it stands."""
    for secret in _configured():
        text = text.replace(secret, HIDDEN)
    return LABELLED.sub(rf"\1{HIDDEN}", URL.sub(_bare, text))


def _bare(url: re.Match[str]) -> str:
    scheme, whole = url.groups()
    rest = whole.rstrip(CLOSING)
    login, at, place = rest.rpartition("@")
    # With a slash before the @, there is no telling a password from a path that ends in a token.
    host = HAS_HOST.fullmatch(scheme) and not re.search("[/?#]", login) and HOST.match(place)
    if not host:
        return f"{scheme}://{HIDDEN}{whole[len(rest) :]}"
    path = f"/{HIDDEN}" if place[host.end() :].strip("/") else ""
    return f"{scheme}://{at and HIDDEN + at}{host[0]}{path}{whole[len(rest) :]}"


def _configured() -> list[str]:
    """The secrets in this process's settings, longest first."""
    found = set()
    for name, value in os.environ.items():
        if name.endswith("_URL") and (password := URL_PASSWORD.search(value)):
            found |= {password[1], unquote(password[1])}
        elif SECRET_SETTING.search(name):
            found.add(value)
    return sorted((each for each in found if len(each) >= SHORTEST_ALONE), key=len, reverse=True)
