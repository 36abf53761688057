"""Clips and photos alike: what can be told of such a file with no model. Its content decides."""

from pathlib import Path

from ml_core.examples import INSTANT, Span
from ml_core.folders import SOUND_SIGNATURES
from ml_core.photos import formats
from ml_core.photos import reading as photos
from ml_core.photos.quality import JUDGED_PX
from ml_core.results import Kind
from ml_core.sound import reading as clips

KINDS = (Kind.SOUND, Kind.PHOTO)


def probe(path: Path, name: str) -> tuple[Kind, float]:
    """The kind of a file that Harken can take, and its seconds; a Refusal for any other."""
    if _kind_of(path, name) == Kind.SOUND:
        return Kind.SOUND, clips.probe(path, name)
    photos.probe(path, name)
    return Kind.PHOTO, 0.0


def survey(path: Path, kind: str) -> list[tuple[Span, str]]:
    """Each window's span, and why it cannot be judged, or "" if it can."""
    if kind == Kind.SOUND:
        return clips.survey(path)
    return [(INSTANT, photos.read(path, JUDGED_PX).problem)]


def _kind_of(path: Path, name: str) -> Kind:
    """Of a file that is neither, the name chooses which reader is to say what is wrong."""
    head = formats.head(path)
    if formats.of(head):
        return Kind.PHOTO
    named_so = Path(name).suffix.lower() in formats.SUFFIXES | formats.UNREADABLE_SUFFIXES
    return Kind.PHOTO if named_so and not head.startswith(SOUND_SIGNATURES) else Kind.SOUND
