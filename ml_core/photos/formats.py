"""Which files are photos, by name and by content."""

import os
import re
from pathlib import Path

from ml_core.errors import Refusal
from ml_core.language import gettext as _

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".heif"}
)
UNREADABLE_SUFFIXES = frozenset({".gif", ".avif", ".dng", ".jxl", ".svg"})
HEAD_BYTES = 18
SIGNATURES = {  # by the name of Pillow's reader
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM.{13}\0\0\0",  # with the end of its header's size, as a table may begin with BM
    "WEBP": rb"RIFF.{4}WEBP",
    "HEIF": rb".{4}ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
}


def head(path: Path) -> bytes:
    """The bytes that tell a file's format; none if it cannot be read, which its reader will say."""
    if not path.is_file() or not os.access(path, os.R_OK):
        return b""
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def of(head: bytes) -> str:
    """The format of a file that begins with these bytes, or "" if it is no photo."""
    return next((name for name, start in SIGNATURES.items() if re.match(start, head, re.S)), "")


def readers(path: Path, name: str) -> list[str]:
    """The only one of Pillow's many readers that is to see this file."""
    if not path.is_file():
        raise Refusal(_("%(name)s: there is no such file.") % {"name": name})
    if not (start := head(path)):
        raise Refusal(_("%(name)s: the file is empty, or may not be read.") % {"name": name})
    if not (found := of(start)):
        message = _("%(name)s: this is not a photo; use JPEG, PNG, TIFF, BMP, WebP or HEIC.")
        raise Refusal(message % {"name": name})
    if found == "HEIF":
        try:
            from pillow_heif import register_heif_opener
        except ImportError:
            message = _(
                "%(name)s: this is a HEIC photo; run `pip install 'harken[heic]'`, or send JPEG."
            )
            raise Refusal(message % {"name": name}) from None
        register_heif_opener()
    return [found]
