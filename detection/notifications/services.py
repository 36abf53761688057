"""Reaching e-mail, chat and webhooks through apprise. No URL, or part of one, leaves here."""

import logging
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat
from apprise.conversion import text_to_markdown
from apprise.plugins.custom_json import NotifyJSON
from apprise.plugins.email import NotifyEmail
from django.utils.translation import gettext as _

from detection.notifications import failures
from detection.notifications.failures import Failure
from detection.notifications.wording import Message
from ml_core.errors import Refusal

MAX_URL = 2000
CONNECT_S, READ_S, WHOLE_S = 10, 20, 30  # a slow answer that is cut short means a second copy
# These show a pop-up, write a log, blink a light or run a program on the server itself.
DESKTOPS = {"dbus", "gio", "glib", "gnome", "kde", "macosx", "qt", "swiftdialog", "windows"}
LOCAL = {*DESKTOPS, "syslog", "blink1", "cups"}
FILE_OPTIONS = re.compile(r"[?&;](template=(file:|[^&;]*[/\\.])|(pgp\w+|keyfile|subfile)=)", re.I)
# Past a bare / or @ in a mail password, apprise takes the rest for an address, which is shown.
SPLIT_PASSWORD = re.compile(r"mailtos?://[^:/?]*:[^?]*[/@][^?]*@", re.I)
LITERAL = {"json", "xml", "form", "mailto"}  # which read no markup into text
MARKDOWN_TITLES = {"workflows", "discord", "mmost"}  # and bodies, whatever apprise declares
MARKUP = re.compile(r"(?<=[@<])(?=\S)|(?<=\])(?=\()")  # inside @channel, <at> and [a](link)

# Apprise masks secrets by guessing which parts of a URL they are, and urllib3 masks none.
for name in ("apprise", "urllib3"):
    logging.getLogger(name).addHandler(logging.NullHandler())
    logging.getLogger(name).propagate = False
logging.getLogger("apprise").setLevel(logging.DEBUG)  # where it gives the cause of a failure


def checked(url: str) -> tuple[str, str]:
    """The URL to keep, and what may be shown of it."""
    url = url.strip()
    if not 0 < len(url) <= MAX_URL or not url.isprintable():
        raise Refusal(_("Give one URL, of up to %d characters.") % MAX_URL)
    scheme = url.partition(":")[0].lower()
    if scheme in LOCAL:
        raise Refusal(_("That kind of URL acts on the server itself, where no one would see it."))
    if FILE_OPTIONS.search(url):
        raise Refusal(_("A URL cannot name a file, such as a template or a key."))
    if SPLIT_PASSWORD.match(url):
        raise Refusal(_("Write / and @ in a password as %2F and %40, and addresses after to=."))
    if scheme in ("http", "https") and _service(url) is None:
        url = _as_webhook(url)
    if (service := _service(url)) is None:
        raise Refusal(_("That URL is incomplete, or of no known service. See the examples."))
    return url, _describe(service)


def send(url: str, message: Message) -> Failure | None:
    """Nothing once it is delivered, or else why it was not."""
    # Apprise's own time limit uses one small pool, which a few dead recipients would fill.
    pool = ThreadPoolExecutor(max_workers=1)
    try:
        return pool.submit(_send, url, message).result(timeout=WHOLE_S)
    except TimeoutError:
        return Failure(failures.explain("timed out"))
    finally:
        pool.shutdown(wait=False)


def _send(url: str, message: Message) -> Failure | None:
    if (service := _service(url)) is None:
        return Failure(_("Its URL no longer works with this installation. Give it another."))
    service.socket_connect_timeout = max(service.socket_connect_timeout, CONNECT_S)
    service.socket_read_timeout = max(service.socket_read_timeout, READ_S)
    service.optional = False  # or a failure would be reported as a success
    if isinstance(service, NotifyJSON):
        service.payload_extras |= message.fields
    with Apprise(service, asset=service.asset).notify(
        **_laid_out(message, service),
        notify_type=message.tone,
        log_level=logging.DEBUG,
    ) as result:
        if result:
            return None
        if len(service) > 1 and any(entry.message.startswith("Sent ") for entry in result.logs()):
            return Failure(_("Only some of its addresses were reached."), partial=True)
        account = [
            entry.message
            for entry in result.logs()
            if entry.level in ("WARNING", "ERROR") or entry.message.startswith("Socket Exception")
        ]
        return Failure(failures.explain("\n".join(account)))


def _service(url: str) -> NotifyBase | None:
    asset = AppriseAsset(
        app_id="Harken",
        app_desc="Harken",
        image_url_mask="",  # its icons are on the internet
        image_url_logo="",
        image_path_mask=False,
        service_timeout=0,
        reject_path="*",
        pgp_autogen=False,
        pem_autogen=False,
    )
    return Apprise.instantiate(url, asset=asset)


def _as_webhook(url: str) -> str:
    """A plain web address in apprise's spelling, which passes on only parameters marked with -."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    scheme = "jsons" if parts.scheme == "https" else "json"
    query = "&".join(f"-{pair}" for pair in parts.query.split("&") if pair)
    return parts._replace(scheme=scheme, query=query, fragment="").geturl()


def _describe(service: NotifyBase) -> str:
    if isinstance(service, NotifyEmail):
        if not (addresses := [address for _name, address in service.targets]):
            raise Refusal(_("That URL names no one to write to. Add to= and an address."))
        return (_("E-mail to %s") % ", ".join(addresses))[:300]
    if "workflows" in service.schemas():
        return _("Teams or Power Automate")
    return _("Webhook") if isinstance(service, NotifyJSON) else str(service.service_name)


def _laid_out(message: Message, service: NotifyBase) -> dict[str, Any]:
    """So that names stay text, whatever markup the service reads. Apprise escapes HTML itself."""
    schemes, title, lines = service.schemas(), message.title, message.lines
    if service.protocol not in LITERAL:
        title, *lines = (MARKUP.sub("\N{WORD JOINER}", text) for text in [title, *lines])
    markdown = service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.MARKDOWN
    if not markdown and not schemes & MARKDOWN_TITLES:
        body = "\n".join(filter(None, [*lines, message.link]))
        return {"title": title, "body": body, "body_format": NotifyFormat.TEXT}
    link = message.link and f"[{_('Open in Harken')}]({message.link})"
    escapes_title = schemes & MARKDOWN_TITLES or service.title_maxlen <= 0
    return {
        "title": text_to_markdown(title) if escapes_title else title,
        "body": "\n\n".join(filter(None, [*map(text_to_markdown, lines), link])),
        "body_format": NotifyFormat.MARKDOWN if markdown else NotifyFormat.TEXT,
    }
