"""How much has been copied, for the progress bar and the last word."""

from collections.abc import Callable
from dataclasses import dataclass, field

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

Show = Callable[[float, str], None]  # the share that is done of a step, and the step


@dataclass
class Tally:
    rows: int = 0
    files: int = 0
    file_bytes: int = 0
    notes: list[str] = field(default_factory=list)

    def count_file(self, size: int) -> None:
        self.files += 1
        self.file_bytes += size

    def __str__(self) -> str:
        return _("%(rows)s rows and %(files)s files (%(size)s)") % {
            "rows": f"{self.rows:,}",
            "files": f"{self.files:,}",
            "size": filesizeformat(self.file_bytes),
        }
