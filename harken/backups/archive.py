"""A backup's container: a plain tar file whose last member is the SHA-256 of all before it.

Only headers are left to `tarfile`. Its reader keeps a list of all members, and reads extended
headers of any size into memory.
"""

import hashlib
import io
import re
import tarfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from django.utils.translation import gettext as _

from ml_core.errors import Refusal

BLOCK, PIECE = tarfile.BLOCKSIZE, 2**20
CHECKSUM = "checksum"
END = bytes(2 * BLOCK)
NAME = re.compile(r"(/\.?[\w-][\w.-]*){1,8}", re.ASCII)  # after a slash; no part is "." or ".."


def damaged() -> Refusal:
    return Refusal(_("this backup is damaged or cut short; use another."))


def takes(name: str) -> bool:
    return bool(NAME.fullmatch(f"/{name}"))


class Writer:
    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.hash, self.began_s = file, hashlib.sha256(), int(time.time())

    def add(self, name: str, source: IO[bytes], size: int) -> None:
        header = tarfile.TarInfo(name)
        header.size, header.mode, header.mtime = size, 0o600, self.began_s
        try:
            self._write(header.tobuf(tarfile.USTAR_FORMAT))
        except ValueError:
            why = _("%(name)s is over 8 GiB, or its name is over 100 characters.")
            raise Refusal(why % {"name": name}) from None
        for left in range(size, 0, -PIECE):
            if len(piece := source.read(min(left, PIECE))) < min(left, PIECE):
                raise Refusal(_("%(name)s changed while it was read.") % {"name": name})
            self._write(piece)
        self._write(bytes(-size % BLOCK))

    def add_bytes(self, name: str, content: bytes) -> None:
        self.add(name, io.BytesIO(content), len(content))

    def finish(self) -> None:
        self.add_bytes(CHECKSUM, self.hash.hexdigest().encode())
        self.file.write(END)

    def _write(self, piece: bytes) -> None:
        self.hash.update(piece)
        self.file.write(piece)


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    pieces: Iterator[bytes]  # until the next member is asked for

    def content(self, most_bytes: int) -> bytes:
        if self.size > most_bytes:
            raise damaged()
        return b"".join(self.pieces)


def members(file: IO[bytes]) -> Iterator[Member]:
    """Plain files with harmless names. The checksum is compared after the last of them."""
    running = hashlib.sha256()

    def read(size: int) -> bytes:
        if len(piece := file.read(size)) < size:
            raise damaged()
        running.update(piece)
        return piece

    while True:
        so_far, header = running.hexdigest(), _header(read(BLOCK))
        pieces = (read(min(left, PIECE)) for left in range(header.size, 0, -PIECE))
        member = Member(header.name, header.size, pieces)
        if header.name == CHECKSUM:
            break
        yield member
        for _unread in pieces:
            pass
        read(-header.size % BLOCK)
    rest = bytes(-header.size % BLOCK) + END
    if member.content(BLOCK) != so_far.encode() or file.read(len(rest) + 1) != rest:
        raise damaged()


def _header(block: bytes) -> tarfile.TarInfo:
    try:
        header = tarfile.TarInfo.frombuf(block, "utf-8", "replace")
    except tarfile.HeaderError:
        raise damaged() from None
    if header.type != tarfile.REGTYPE or header.size < 0 or not takes(header.name):
        raise damaged()
    return header
