"""What people say on an alarm, in words and in photos."""

from pathlib import Path

from django.db import transaction
from django.utils.translation import gettext as _

from detection.models import Alarm, Comment
from ml_core.errors import Refusal
from ml_core.photos import reading
from plant import audit, events, files
from plant.models import Action, User

LONGEST_PX = 2000


def add(alarm: Alarm, *, by: User, text: str, photo: Path | None = None, name: str = "") -> Comment:
    """Of a photo only the pixels are kept, so that no one learns where it was taken."""
    if not (text.strip() or photo):
        raise Refusal(_("Write something, or add a photo."))
    sha256 = _keep(photo, name) if photo else ""
    with transaction.atomic():
        comment = alarm.comments.create(author=by, text=text.strip(), photo=sha256)
        audit.record(Action.COMMENTED, alarm, by=by, detail=comment.text)
        events.publish(events.Topic.ALARM, alarm.id)
    return comment


def _keep(photo: Path, name: str) -> str:
    return files.keep_bytes(reading.jpeg(reading.read(photo, LONGEST_PX, name).pixels))
