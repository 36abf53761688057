"""This host's settings and folder."""

import re
import shlex
import stat
import tempfile
from collections.abc import Iterator

from django.conf import settings
from django.utils.translation import gettext as _

from connectors.mqtt import address
from harken import home
from harken.operations.findings import Finding, fine, problem
from ml_core.errors import Refusal

PRIVATE = ("secret-key", "harken.sqlite3", "cache", *home.FOLDERS)
OTHERS = stat.S_IRWXG | stat.S_IRWXO


def configuration() -> Iterator[Finding]:
    """Those settings that are not read until they are needed."""
    advice = _("Correct it, and start Harken again.")
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", settings.DEVICE):
        yield problem(_("HARKEN_DEVICE: give auto, cpu or cuda"), advice)
    try:
        if broker := address.configured():
            broker.tls()
    except Refusal as refusal:
        yield problem(str(refusal), advice)


def folder() -> Iterator[Finding]:
    try:
        with tempfile.TemporaryFile(dir=settings.SCRATCH_DIR, buffering=0) as trial:
            trial.write(b"harken")
    except OSError as error:
        said = _("Nothing can be written in %(folder)s: %(why)s.")
        advice = _("Make room there, and run Harken as the folder's owner.")
        yield problem(said % {"folder": settings.HOME, "why": error.strerror}, advice)
    own = (settings.HOME / name for name in PRIVATE)
    exposed = [path.name for path in own if path.exists() and path.stat().st_mode & OTHERS]
    if settings.HOME.stat().st_mode & stat.S_IWOTH:
        exposed.insert(0, str(settings.HOME))
    if exposed:
        advice = _("Run: %s") % shlex.join(["chmod", "-R", "go=", str(settings.HOME)])
        yield problem(_("File permissions let others at %s.") % ", ".join(exposed), advice)
    else:
        yield fine(_("Its files are private to their owner."))
