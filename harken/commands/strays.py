"""Owning up to the files in a folder that were not taken for examples."""

from collections.abc import Sequence
from pathlib import Path

from ml_core import folders
from ml_core.examples import Example
from ml_core.language import gettext as _
from ml_core.results import Kind


def notes(folder: Path, examples: Sequence[Example]) -> list[str]:
    strays = sorted({*folders.files_in(folder)} - {each.source for each in examples})
    said = {
        Kind.PHOTO: _(
            "Pictures among clips or tables were passed over (%(count)d, such as %(first)s). "
            "Inspection photos need a folder of their own."
        ),
        Kind.SENSORS: _(
            "Tables among clips or photos were passed over (%(count)d, such as %(first)s). "
            "Readings need a folder of their own."
        ),
    }
    by_kind = {kind: [path for path in strays if folders.kind_of(path) == kind] for kind in said}
    return [
        said[kind] % {"count": len(paths), "first": paths[0]}
        for kind, paths in by_kind.items()
        if paths
    ]
