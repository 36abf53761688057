"""The address that links begin with, and the heartbeat whose silence reveals a dead server."""

from datetime import timedelta
from http.client import HTTPException
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from django.db import transaction
from django.utils import timezone
from django.utils.encoding import iri_to_uri
from django.utils.translation import gettext as _

from detection.models.notifications import Site
from detection.notifications import failures
from ml_core.errors import Refusal
from plant import audit, events, people, workers
from plant.models import Action, Role, User

BEAT = timedelta(minutes=1)
TIMEOUT_S = 10


@transaction.atomic
def set_address(address: str, *, by: User | None) -> None:
    people.require(by, Role.ADMIN)
    address = _web_address(address, longest=200).rstrip("/")
    if urlsplit(address).query or urlsplit(address).fragment:
        raise Refusal(_("Give the address of Harken's first page, with nothing after it."))
    _change(by, _("Links lead to %s") % address, address=address)


@transaction.atomic
def set_heartbeat(url: str, *, by: User | None) -> None:
    """With no URL, it stops."""
    people.require(by, Role.ADMIN)
    _change(
        by,
        _("Set the heartbeat's URL") if url else _("Stopped the heartbeat"),
        heartbeat_url=url and _web_address(url, longest=2000),
        heartbeat_due_at=timezone.now(),
        heartbeat_at=None,
        heartbeat_error="",
    )


def claim_beat() -> str:
    """The URL to call, if a beat is due, every worker is alive, and no other has taken it."""
    now = timezone.now()
    due = Site.objects.filter(heartbeat_due_at__lte=now).exclude(heartbeat_url="")
    if (site := due.first()) is None or workers.stopped_queues():
        return ""
    return site.heartbeat_url if due.update(heartbeat_due_at=now + BEAT) else ""


def beat(url: str) -> None:
    site = Site.objects.filter(heartbeat_url=url)
    try:
        urlopen(Request(url, headers={"User-Agent": "Harken"}), timeout=TIMEOUT_S).close()
    except (OSError, HTTPException, ValueError) as error:
        site.update(heartbeat_error=failures.explain(str(error)))
    else:
        site.update(heartbeat_at=timezone.now(), heartbeat_error="")
    events.publish(events.Topic.NOTIFICATION, 0)


def _web_address(text: str, *, longest: int) -> str:
    """Django's own validator is not used, since it refuses a plant's one-word host names."""
    try:
        parts = urlsplit(url := iri_to_uri(text.strip()))
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or "@" in parts.netloc or "%" in parts.netloc or len(url) > longest:
        raise Refusal(
            _("Give an http:// or https:// address of up to %d characters, with no login in it.")
            % longest
        )
    return url


def _change(by: User | None, detail: str, **values: object) -> None:
    site, _new = Site.objects.update_or_create(id=1, defaults=values)
    audit.record(Action.NOTIFICATIONS_CHANGED, site, by=by, detail=detail)
    events.publish(events.Topic.NOTIFICATION, 0)
