"""A model's manifest, as it passes between a plant and `harken predict`. It needs no torch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ml_core import registry, storage
from ml_core.errors import Refusal
from ml_core.language import gettext as _

Manifest = dict[str, Any]


def read(folder: Path, name: str) -> Manifest:
    """As far as `renamed` relies on it, it is checked. Only loading the model checks the rest."""
    try:
        manifest = json.loads((folder / storage.MANIFEST).read_bytes())
        known = list(manifest["detector"]["machines"].keys())
        if manifest["format"] > storage.FORMAT:
            raise Refusal(
                _("%(name)s: this model needs a newer version of Harken.") % {"name": name}
            )
        if manifest["kind"] not in registry.MODELS or not known or known != manifest["machines"]:
            raise ValueError("it does not hold together")
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Refusal(_("%(name)s: this model is damaged.") % {"name": name}) from error
    return manifest


def write(folder: Path, manifest: Manifest) -> Path:
    (path := folder / storage.MANIFEST).write_text(json.dumps(manifest))
    return path


def renamed(manifest: Manifest, names: Mapping[str, str]) -> Manifest:
    """With a new name for each of its machines.

    A detector keeps all that is a machine's own in fields that are dictionaries by machine. Their
    order stays, since a network numbers its machines by it.
    """

    def by_new_names(fields: Manifest) -> Manifest:
        return {
            field: {names[machine]: own for machine, own in value.items()}
            for field, value in fields.items()
            if isinstance(value, dict) and value.keys() <= names.keys()
        }

    return {
        **manifest,
        **by_new_names({"grids": manifest.get("grids")}),
        "machines": [names[machine] for machine in manifest["machines"]],
        "detector": manifest["detector"] | by_new_names(manifest["detector"]),
    }
