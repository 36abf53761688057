"""Folders of examples: `FOLDER/[machine/]label/file`."""

import os
from pathlib import Path

from ml_core.errors import Refusal
from ml_core.examples import BACKGROUND, NORMAL, RESERVED, Example, canonical
from ml_core.language import gettext as _
from ml_core.results import Kind
from ml_core.tables import SUFFIXES as TABLE_SUFFIXES

SOUND_SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".rf64", ".w64"}
)
UNREADABLE_SUFFIXES = frozenset({".m4a", ".aac", ".wma", ".amr"})  # refused by name, not skipped
SOUND_SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"fLaC", b"OggS", b"ID3")
SIDE_FILES = frozenset({"readme", "license", "licence", "notes"})  # though saved as tables


def scan(folder: Path) -> list[Example]:
    """Every clip and table below a folder, with the machine and labels that its place gives it.

    A folder with no `normal` in it is history: its examples have no machine and no labels.
    """
    files = _without_side_tables(files_in(folder))
    if not folder.is_dir():
        raise Refusal(_("%(name)s: this is not a folder.") % {"name": folder})
    places = {path: path.relative_to(folder) for path in files}
    if canonical(folder.absolute().name) == NORMAL and all(
        len(p.parts) == 1 for p in places.values()
    ):
        places = {path: NORMAL / place for path, place in places.items()}
    labelled = any(canonical(place.parent.name) == NORMAL for place in places.values())
    return [
        Example(
            id=place.as_posix(),
            source=path,
            machine="/".join(place.parts[:-2]) if labelled else "",
            labels=_labels(path, place.parent.name) if labelled else (),
            episode=place.as_posix(),
        )
        for path, place in places.items()
    ]


def kind_of(path: Path) -> Kind:
    """Of a file. What is not sound is taken for a table, so that the reader can say what it is."""
    return Kind.SOUND if _is_sound(path) else Kind.SENSORS


def files_in(path: Path, kind: Kind | None = None) -> list[Path]:
    """A file as itself, or the clips and tables below a folder, or those of one kind, sorted."""
    if not path.exists():
        raise Refusal(_("%(name)s: there is no such file or folder.") % {"name": path})
    if not path.is_dir():
        return [path]
    found = []
    for parent, folders, names in os.walk(path, followlinks=True):
        here = Path(parent)
        folders[:] = [name for name in folders if _is_visible(name) and not _loops(here / name)]
        found += [here / name for name in names if _is_visible(name)]
    signals = (file for file in found if _is_sound(file) or _is_table(file))
    return sorted(file for file in signals if kind in (None, kind_of(file)))


def _without_side_tables(files: list[Path]) -> list[Path]:
    """Among clips, a table is only a list of them, unless its machine has a `normal` of tables."""
    heard = {file.parent for file in files if _is_sound(file)}
    machines = {
        file.parent.parent
        for file in files
        if file.parent not in heard and canonical(file.parent.name) == NORMAL
    }
    return [
        file
        for file in files
        if not heard
        or _is_sound(file)
        or (file.parent.parent in machines and file.parent not in heard)
    ]


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name != "__MACOSX"


def _loops(folder: Path) -> bool:
    """Whether this is a link back to a folder that the walk came through."""
    return folder.is_symlink() and folder.resolve() in [up.resolve() for up in folder.parents]


def _is_sound(path: Path) -> bool:
    # A sound suffix counts whatever the content, so that a damaged file is refused, not skipped.
    if path.suffix.lower() in SOUND_SUFFIXES | UNREADABLE_SUFFIXES:
        return True
    if path.suffix or not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(4).startswith(SOUND_SIGNATURES)


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and path.stem.lower() not in SIDE_FILES


def _labels(path: Path, folder_name: str) -> tuple[str, ...]:
    labels = sorted({canonical(part) for part in folder_name.split("+")} - {""})
    if not labels:
        raise Refusal(
            _("%(name)s: this file has no label; move it to `normal` or to a fault's folder.")
            % {"name": path}
        )
    if len(labels) > 1 and RESERVED.intersection(labels):
        raise Refusal(
            _("%(name)s: only faults can be joined with +; rename its folder.") % {"name": path}
        )
    return (BACKGROUND,) if labels == ["unknown"] else tuple(labels)
