"""What the backbone makes of a photo's file, kept by the file's content."""

import hashlib
from functools import partial
from pathlib import Path

import numpy as np

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.photos import cache, palette, reading
from ml_core.photos.backbone import LONGEST_PX, Backbone


class Unusable(Exception):
    """Its text is the photo's problem."""


def see(path: Path, backbone: Backbone, folder: Path | None, digest: str = "") -> cache.Arrays:
    """A photo's features, colours, small copy and size, from the cache in `folder` if it can."""
    if folder is None:
        return _see(path, backbone)
    key = hashlib.sha256(f"{backbone.identity} {digest or digest_of(path)}".encode()).hexdigest()
    return cache.remembered(folder, key, partial(_see, path, backbone))


def digest_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        message = _("%(name)s: this file cannot be read (%(why)s).")
        raise Refusal(message % {"name": path, "why": error.strerror}) from None


def _see(path: Path, backbone: Backbone) -> cache.Arrays:
    photo = reading.read(path, LONGEST_PX)
    if photo.problem:
        raise Unusable(photo.problem)
    jpeg = np.frombuffer(reading.jpeg(photo.pixels), np.uint8)
    return {
        "features": backbone.features(photo.pixels),
        "colours": palette.colours_of(photo.pixels, backbone.grid(photo.pixels)),
        "jpeg": jpeg,
        "size": np.array(photo.size),
    }
