"""Folders of examples: `FOLDER/[machine/]label/file`."""

import json
import os
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

from ml_core.errors import Refusal
from ml_core.examples import BACKGROUND, MIN_HEALTHY, NORMAL, RESERVED, Example, canonical
from ml_core.language import gettext as _
from ml_core.photos import formats
from ml_core.results import Kind
from ml_core.tables import SUFFIXES as TABLE_SUFFIXES

SOUND_SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".rf64", ".w64"}
)
UNREADABLE_SUFFIXES = frozenset({".m4a", ".aac", ".wma", ".amr"})  # refused by name, not skipped
SOUND_SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"fLaC", b"OggS", b"ID3")
SIDE_FILES = frozenset({"readme", "license", "licence", "notes"})  # though saved as tables
MOST_PLOTS = 4  # pictures for each table beside them; more, and the tables only list the photos
CONTEXT, MAX_CONTEXT_BYTES = "context.json", 2**16  # beside a machine's `normal` folder


def scan(folder: Path) -> list[Example]:
    """Every clip, photo and table below a folder, with the machine and labels of its place.

    A folder with no `normal` in it is history: its examples have no machine and no labels.
    """
    files = _without_side_files(files_in(folder))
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


def context_of(example: Example[Path]) -> list[str]:
    """The channels that its machine's folder marks as context, as an exported one does."""
    file = example.source.parent.parent / CONTEXT
    if not (example.labels and file.is_file()):
        return []
    with suppress(ValueError, RecursionError):
        names = file.stat().st_size <= MAX_CONTEXT_BYTES and json.loads(file.read_bytes())
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            return names
    raise Refusal(_("%(name)s: this must be a JSON list of channels' names.") % {"name": file})


def kind_of(path: Path) -> Kind:
    """Of a file. Any other is taken for a table, so that the reader can say what it is."""
    return _kind(path) or Kind.SENSORS


def files_in(path: Path, kind: Kind | None = None) -> list[Path]:
    """A file as itself, or the signals below a folder, or those of one kind, sorted."""
    if not path.exists():
        raise Refusal(_("%(name)s: there is no such file or folder.") % {"name": path})
    if not path.is_dir():
        return [path]
    found = []
    for parent, folders, names in os.walk(path, followlinks=True):
        here = Path(parent)
        folders[:] = [name for name in folders if _is_visible(name) and not _loops(here / name)]
        found += [here / name for name in names if _is_visible(name)]
    return sorted(file for file in found if _kind(file) in ([kind] if kind else list(Kind)))


def _without_side_files(files: list[Path]) -> list[Path]:
    """A table may only list the clips or photos beside it, and a picture only show the data.

    Clips always count. Otherwise a machine is of the kind that its `normal` folder holds.
    """
    kinds = {file: kind_of(file) for file in files}
    held: dict[Path, Counter[Kind]] = defaultdict(Counter)
    for file, kind in kinds.items():
        held[file.parent][kind] += 1
    machines = {
        folder.parent: _main_kind(counts)
        for folder, counts in held.items()
        if canonical(folder.name) == NORMAL
    }
    if Kind.SOUND in kinds.values():
        usual = Kind.SOUND
    elif Kind.PHOTO in machines.values() or Kind.SENSORS not in kinds.values():
        usual = Kind.PHOTO
    else:
        usual = Kind.SENSORS
    for file in files:
        of_photos = machines.get(file.parent.parent) == Kind.PHOTO
        if of_photos and set(held[file.parent]) == {Kind.SENSORS}:
            raise Refusal(
                _("%(name)s: this is a table, but `normal` holds pictures; keep only one kind.")
                % {"name": file}
            )
    return [
        file
        for file, kind in kinds.items()
        if kind == Kind.SOUND
        or (kind == machines.get(file.parent.parent, usual) and not held[file.parent][Kind.SOUND])
    ]


def _main_kind(counts: Counter[Kind]) -> Kind:
    if counts[Kind.SOUND]:
        return Kind.SOUND
    photos, tables = counts[Kind.PHOTO], counts[Kind.SENSORS]
    listed = photos >= MIN_HEALTHY and photos > MOST_PLOTS * tables
    return Kind.PHOTO if listed or not tables else Kind.SENSORS


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name != "__MACOSX"


def _loops(folder: Path) -> bool:
    """Whether this is a link back to a folder that the walk came through."""
    return folder.is_symlink() and folder.resolve() in [up.resolve() for up in folder.parents]


def _kind(path: Path) -> Kind | None:
    # A suffix counts whatever the content, so that a damaged file is refused, not skipped.
    suffix = path.suffix.lower()
    head = b"" if suffix else formats.head(path)
    if suffix in formats.SUFFIXES or formats.of(head):
        return Kind.PHOTO
    if suffix in SOUND_SUFFIXES | UNREADABLE_SUFFIXES or head.startswith(SOUND_SIGNATURES):
        return Kind.SOUND
    is_table = suffix in TABLE_SUFFIXES and path.stem.lower() not in SIDE_FILES
    return Kind.SENSORS if is_table else None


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
