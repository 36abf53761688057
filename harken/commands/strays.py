"""Owning up to the pictures in a folder that were not taken for examples."""

from collections.abc import Sequence
from pathlib import Path

from ml_core import folders
from ml_core.examples import Example
from ml_core.language import gettext as _
from ml_core.results import Kind


def notes(folder: Path, examples: Sequence[Example]) -> list[str]:
    strays = sorted({*folders.files_in(folder, Kind.PHOTO)} - {each.source for each in examples})
    note = _(
        "Pictures among clips or tables were passed over (%(count)d, such as %(first)s). "
        "Inspection photos need a folder of their own."
    )
    return [note % {"count": len(strays), "first": strays[0]}] if strays else []
