"""A model on disk: a folder with a JSON manifest and one safetensors file."""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from ml_core.errors import Refusal
from ml_core.language import gettext as _

FORMAT = 1
MANIFEST, WEIGHTS = "manifest.json", "weights.safetensors"
# A manifest's first field is the checksum of all that follows it. Older ones have none.
SEALED = re.compile(rb'\{\n "seal": "(\w{64})",(.*)', re.DOTALL)


def write(folder: Path, manifest: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Write beside the folder, then rename: a crash leaves a whole model or none."""
    weights = safetensors.save(arrays)
    manifest = {"format": FORMAT, "sha256": hashlib.sha256(weights).hexdigest(), **manifest}
    target = folder.resolve()
    draft = target.parent / f".{target.name}.{secrets.token_hex(4)}"
    try:
        draft.mkdir(parents=True)
        _write_durably(draft / WEIGHTS, weights)
        _write_durably(draft / MANIFEST, sealed(manifest))
        draft.rename(target)  # fails unless the target is absent or an empty folder
    except OSError as error:
        shutil.rmtree(draft, ignore_errors=True)
        if target.exists():
            message = _("%(name)s: this already exists, and a model is never overwritten.")
        else:
            message = _("%(name)s: the model cannot be written here (%(why)s).")
        raise Refusal(message % {"name": folder, "why": error.strerror}) from None


def sealed(manifest: dict[str, Any]) -> bytes:
    """Its file's content. A changed digit in a threshold would otherwise go unnoticed."""
    fields = {name: value for name, value in manifest.items() if name != "seal"}
    rest = json.dumps(fields, indent=1).encode().removeprefix(b"{")
    return b'{\n "seal": "%s",%s' % (hashlib.sha256(rest).hexdigest().encode(), rest)


def verify(folder: Path) -> None:
    """Refuse a model whose files are not as they were written."""
    with opened(folder):
        pass


@contextmanager
def opened(folder: Path) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The manifest and arrays. Whatever is found amiss in them inside the block is a Refusal."""
    name = {"name": folder}
    if not (folder / MANIFEST).is_file():
        raise Refusal(_("%(name)s: this is not a model folder.") % name)
    try:
        manifest = json.loads(text := (folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise Refusal(_("%(name)s: this model needs a newer version of Harken.") % name)
        if (seal := SEALED.match(text)) and hashlib.sha256(seal[2]).hexdigest() != seal[1].decode():
            raise ValueError("the manifest does not match its hash")
        weights = (folder / WEIGHTS).read_bytes()
        if hashlib.sha256(weights).hexdigest() != manifest["sha256"]:
            raise ValueError("the weights do not match their hash")
        yield manifest, safetensors.load(weights)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
        raise Refusal(
            _("%(name)s: this model is damaged; restore its folder, roll back or train again.")
            % name
        ) from error


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
