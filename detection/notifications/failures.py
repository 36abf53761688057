"""Why a delivery failed, in plain words.

A library's own account can quote the URL, so it only chooses among these sentences.
"""

import re
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

STATUS = re.compile(r"(?:error=|HTTP Error )(\d{3})\b")
SIGNS = {
    r"\(53[045],": gettext_noop("The mail server refused the user name or password."),
    r"\(55\d,|Sending email to": gettext_noop("The mail server refused the sender or an address."),
    "CERTIFICATE_VERIFY_FAILED": gettext_noop("Its certificate is not trusted by this server."),
    r"\[SSL|STARTTLS": gettext_noop("No secure connection could be made. Check the port."),
    "Name or service|name resolution|nodename nor|getaddrinfo|Failed to resolve": gettext_noop(
        "Its host name was not found."
    ),
    "refused": gettext_noop("The connection was refused. Check the host and the port."),
    "timed out": gettext_noop("It did not answer in time."),
    "unreachable|No route|Connection error|reset|closed": gettext_noop("It could not be reached."),
}


@dataclass(frozen=True)
class Failure:
    why: str
    partial: bool = False  # some of the URL's addresses have it, and must not get it again


def explain(account: str) -> str:
    if found := STATUS.search(account):
        return f"{_of_status(int(found[1]))} (HTTP {found[1]})"
    for sign, sentence in SIGNS.items():
        if re.search(sign, account, re.IGNORECASE):
            return _(sentence)
    return _("It did not accept the message. Check the URL.")


def _of_status(status: int) -> str:
    if status in (401, 403):
        return _("It refused the password or token.")
    if status in (404, 410):
        return _("There is nothing at that URL.")
    if status == 429:
        return _("It has had too many messages for now.")
    return _("It has a fault of its own.") if status >= 500 else _("It did not accept the message.")
