"""Folders as zip files, both ways, a piece at a time."""

import io
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from ml_core.errors import Refusal
from ml_core.language import gettext as _

Entry = tuple[str, Path]  # a place in the folder, and a file that lasts until the next entry

MAX_FILES = 20_000
MAX_UNPACKED = 8 * 2**30
MAX_DEPTH = 12
MAX_LISTING = 8 * 2**20  # bytes of a zip file's directory, which is read whole
PIECE = 2**20
# Python unpacks the other methods without any bound on the result.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


class _Outlet(io.RawIOBase):
    """Holds what was written until it is taken."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self.pieces.append(bytes(piece))
        return len(piece)

    def take(self) -> bytes:
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)


class _Bounded(io.FileIO):
    """Refuses a huge directory before it is read."""

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > MAX_LISTING:
            raise _too_many()
        return super().read(size)


def zipped(entries: Iterable[Entry]) -> Iterator[bytes]:
    """Not compressed: sound, photos, Parquet and weights would hardly shrink."""
    outlet = _Outlet()
    with zipfile.ZipFile(outlet, "w") as archive:
        for place, path in entries:
            member = zipfile.ZipInfo.from_file(path, place, strict_timestamps=False)
            with path.open("rb") as source, archive.open(member, "w") as target:
                while piece := source.read(PIECE):
                    target.write(piece)
                    yield outlet.take()
    yield outlet.take()


def copy(entries: Iterable[Entry], folder: Path) -> int:
    """Into a new folder, which appears whole or not at all. Says how many files it holds."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise Refusal(_("%(path)s: it already exists; choose a new folder") % {"path": folder})
    target, count = folder.resolve(), 0
    draft = target.with_name(f".{target.name}.partial")
    draft.mkdir(parents=True)
    try:
        for place, path in entries:
            (draft / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, draft / place)
            count += 1
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return count


@contextmanager
def opened(path: Path, name: str) -> Iterator[zipfile.ZipFile]:
    """An archive within the limits. Damage that is met inside the block is a Refusal too.

    No member gives more bytes than it states, and none is unpacked as a link.
    """
    try:
        with _Bounded(path) as file, zipfile.ZipFile(file) as archive:
            _check(archive.infolist())
            yield archive
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
        message = _("%(name)s: this is not a zip file, or it is damaged.")
        raise Refusal(message % {"name": name}) from None
    except OSError as error:
        message = _("%(name)s: it could not be unpacked (%(why)s).")
        raise Refusal(message % {"name": name, "why": error.strerror}) from None


def require_room(members: Iterable[zipfile.ZipInfo], folder: Path) -> None:
    """For the files, and for the copy that is kept of them."""
    if 2 * sum(member.file_size for member in members) > shutil.disk_usage(folder).free:
        raise Refusal(_("the server's disk has no room for it."))


def _check(members: Sequence[zipfile.ZipInfo]) -> None:
    if len(members) > MAX_FILES:
        raise _too_many()
    if sum(member.file_size for member in members) > MAX_UNPACKED:
        raise Refusal(_("it unpacks to more than %d GiB; split it.") % (MAX_UNPACKED // 2**30))
    for member in members:
        place = PurePosixPath(member.filename)
        if place.is_absolute() or ".." in place.parts or not place.parts:
            raise Refusal(_("%r lies outside the archive's own folder.") % member.filename[:100])
        if len(place.parts) > MAX_DEPTH:
            raise Refusal(_("its folders are more than %d deep.") % MAX_DEPTH)
        if member.flag_bits & 1 or member.compress_type not in METHODS:
            raise Refusal(_("it has a password or an unusual compression; zip it plainly."))


def _too_many() -> Refusal:
    return Refusal(_("it holds more than %s files and folders; split it.") % f"{MAX_FILES:,}")
