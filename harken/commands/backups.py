"""`harken backup` and `harken restore`. Neither migrates the database that it finds."""

import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django
from django import db

from harken import home
from harken.commands import progress
from ml_core.errors import Refusal
from ml_core.language import gettext as _


def backup(args: Namespace) -> None:
    _set_up()
    from harken.backups.saving import save

    _run(save, args.file, _("Saved %(what)s in %(file)s."))


def restore(args: Namespace) -> None:
    _set_up()
    from harken.backups.restoring import restore

    _run(restore, args.file, _("Restored %(what)s from %(file)s."))


def _set_up() -> None:
    home.prepare()
    django.setup()


def _run(copy: Callable[..., Any], file: Path, last_word: str) -> None:
    try:
        with progress.bar() as show:
            tally = copy(file, show)
    except Refusal as refusal:
        raise Refusal(f"{file}: {refusal}") from None
    except OSError as error:
        other = f" ({error.filename})" if error.filename not in (None, str(file)) else ""
        raise Refusal(f"{file}: {error.strerror or error}{other}") from None
    except db.Error as error:
        why = _("%(file)s: the database failed (%(why)s); try again.")
        raise Refusal(why % {"file": file, "why": str(error).partition("\n")[0]}) from None
    for line in (*tally.notes, last_word % {"what": tally, "file": file}):
        print(line, file=sys.stderr)
