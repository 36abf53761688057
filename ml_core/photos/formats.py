"""Which files are photos, by name and by content."""

import re
from pathlib import Path

from ml_core.errors import Refusal
from ml_core.language import gettext as _

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic", ".heif"}
)
HEAD_BYTES = 18
SIGNATURES = {  # by the name of Pillow's reader
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM.{13}\0\0\0",  # with the end of its header's size, as a table may begin with BM
    "WEBP": rb"RIFF.{4}WEBP",
    "HEIF": rb".{4}ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
}


def of(head: bytes) -> str:
    """The format of a file that begins with these bytes, or "" if it is no photo."""
    return next((name for name, start in SIGNATURES.items() if re.match(start, head, re.S)), "")


def readers(path: Path, name: str) -> list[str]:
    """The only one of Pillow's many readers that is to see this file."""
    try:
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
    except OSError as error:
        raise Refusal(f"{name}: {error.strerror}.") from None
    if not head:
        raise Refusal(_("%(name)s: this file is empty.") % {"name": name})
    if not (found := of(head)):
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
