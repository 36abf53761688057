"""`harken doctor`. It must run when nothing else will, so it sets Harken up a step at a time."""

import logging
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from gettext import gettext as _
from importlib.util import find_spec

from harken import home
from harken.operations.findings import Finding, Level, problem
from ml_core.errors import Refusal
from plant import redaction

NEEDS = {"DATABASE_URL": ("psycopg", "psycopg_pool"), "REDIS_URL": ("redis",)}


def run(_args: Namespace) -> None:
    logging.disable(logging.WARNING)  # the findings say it better
    marks = {Level.FINE: _("ok"), Level.WARNING: _("warning"), Level.PROBLEM: _("PROBLEM")}
    problems = 0
    for finding in _examine():
        print(f"{marks[finding.level]:9}{finding.what}", flush=True)
        if finding.advice:
            print(f"{'':9}{finding.advice}")
        problems += finding.level == Level.PROBLEM
    if problems:
        sys.exit(
            _("%(home)s: problems found: %(count)d") % {"home": home.path(), "count": problems}
        )


def _examine() -> Iterator[Finding]:
    if obstacles := list(_missing_libraries()) or list(_set_up()):
        yield from obstacles
        return
    from harken.operations import health
    from harken.operations.checks import services

    yield from (database := health.examine([services.database]))
    yield from health.examine(health.WITHOUT_DATABASE)
    if database[0].level == Level.FINE:
        try:
            home.open_installation()
        except Refusal as refusal:
            yield problem(redaction.redact(str(refusal)), "")
        else:
            yield from health.examine(health.WITH_DATABASE)


def _missing_libraries() -> Iterator[Finding]:
    for variable, modules in NEEDS.items():
        if os.environ.get(variable) and not all(map(find_spec, modules)):
            said = _("%s is set, but the production extra is not installed.") % variable
            yield problem(said, _('Run: pip install "harken[production]"'))


def _set_up() -> Iterator[Finding]:
    import django

    try:
        home.prepare()
        django.setup()
    except OSError as error:
        said = f"{error.filename or home.path()}: {error.strerror}"
        yield problem(said, _("HARKEN_HOME must be a folder that this user owns, with room in it."))
    except Refusal as refusal:
        yield problem(str(refusal), _("Correct that setting."))
    except ValueError as error:  # a library's words, which may quote a URL
        yield problem(redaction.redact(str(error)), _("Correct the setting that says this."))
