"""Why a connection failed, in plain words."""

import socket
import ssl

from django.utils.translation import gettext as _

FIRST_RETRY_S, LONGEST_RETRY_S = 0.5, 5.0


def explain(error: OSError) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return _("Its certificate is not trusted: %s.") % error.verify_message.rstrip(".")
        case ssl.SSLError():
            return _("TLS failed. Check the port, and whether it asks for a client certificate.")
        case socket.gaierror():
            return _("No host has that name.")
        case ConnectionRefusedError():
            return _("Nothing is listening at that address.")
        case TimeoutError():
            return _("It does not answer.")
        case ConnectionError():
            return _("The connection was lost.")
    return _("It cannot be reached: %s.") % (error.strerror or _("no address of it answers"))


def next_pause_s(pause_s: float, lasted_s: float) -> float:
    return FIRST_RETRY_S if lasted_s > 30 else min(2 * pause_s + FIRST_RETRY_S, LONGEST_RETRY_S)
