"""The broker's URL. No refusal quotes it, since it may hold a password."""

import ssl
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

from ml_core.errors import Refusal

PORTS = {"mqtt": 1883, "mqtts": 8883}
TLS_OPTIONS = {"ca", "cert", "key"}
OPTIONS = TLS_OPTIONS | {"client_id", "version"}


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    encrypted: bool
    username: str | None = field(repr=False)
    password: str | None = field(repr=False)
    options: dict[str, str] = field(repr=False)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_old(self) -> bool:
        return self.options.get("version") == "3.1.1"

    def tls(self) -> ssl.SSLContext | None:
        """It checks the broker's certificate and its host name."""
        if not self.encrypted:
            return None
        try:
            context = ssl.create_default_context(cafile=self.options.get("ca"))
            if "cert" in self.options:  # with no password given, OpenSSL would prompt for one
                context.load_cert_chain(self.options["cert"], self.options.get("key"), "")
        except OSError:
            raise _refusal(_("ca, cert and key must be PEM files with no passphrase")) from None
        return context


def configured() -> Address | None:
    return parse(settings.MQTT_URL) if settings.MQTT_URL else None


def parse(url: str) -> Address:
    form = _("give it as mqtt[s]://USER:PASSWORD@HOST:PORT, with the password percent-encoded")
    try:
        parts = urlsplit(url.strip())
        port, options = parts.port or PORTS[parts.scheme], dict(parse_qsl(parts.query))
        host = (parts.hostname or "").encode("idna").decode()
    except (ValueError, KeyError):
        raise _refusal(form) from None
    if parts.scheme not in PORTS or not host or parts.path.strip("/") or parts.fragment:
        raise _refusal(form)
    if "@" in parts.query and not options.keys() & OPTIONS:  # a password with a question mark
        raise _refusal(form)
    if options.keys() - OPTIONS or options.get("version", "5") not in ("5", "3.1.1"):
        raise _refusal(_("its options are ca, cert, key, client_id, and version (5 or 3.1.1)"))
    if options.keys() & TLS_OPTIONS and parts.scheme != "mqtts":
        raise _refusal(_("certificates need mqtts://"))
    username, password = (part and unquote(part) for part in (parts.username, parts.password))
    return Address(host, port, parts.scheme == "mqtts", username, password, options)


def _refusal(why: str) -> Refusal:
    return Refusal(f"HARKEN_MQTT_URL: {why}")
