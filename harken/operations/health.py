"""The one set of health checks, behind `harken doctor`, the system page and /healthz."""

from collections.abc import Callable, Iterator, Sequence

from django.db import Error
from django.utils.translation import gettext as _

from harken.operations.checks import host, keeping, services, work
from harken.operations.findings import Finding, problem
from plant import redaction, workers

Check = Callable[[], Iterator[Finding]]

WITHOUT_DATABASE: Sequence[Check] = (
    services.broker,
    services.bucket,
    host.configuration,
    host.folder,
)
WITH_DATABASE: Sequence[Check] = (
    work.serving,
    work.waiting,
    work.models,
    work.time,
    keeping.room,
    keeping.housekeeping,
    keeping.backup,
)
ALL: Sequence[Check] = (services.database, *WITHOUT_DATABASE, *WITH_DATABASE)
QUICK = [check for check in ALL if check is not work.models]  # which reads every live one


def examine(checks: Sequence[Check] = ALL) -> list[Finding]:
    """A check that cannot be made is a finding too, and stops no other."""
    found: list[Finding] = []
    for check in checks:
        try:
            found.extend(check())
        except (Error, OSError) as error:
            said = _("The check of %(name)s could not be made: %(why)s")
            about = {"name": check.__name__, "why": error}
            found.append(problem(said % about, _("Mend the other problems first.")))
    return [each._replace(what=redaction.redact(each.what)) for each in found]


def stopped() -> list[str]:
    """The queues with no worker, in one small query. A worker that has lost Redis serves none."""
    try:
        return workers.stopped_queues()
    except Error:
        return ["database"]
