"""Whether there is room for the data, and a copy of it."""

from collections.abc import Iterator
from datetime import timedelta

from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from harken.operations import usage
from harken.operations.findings import Finding, fine, problem, warning
from plant import audit, disk
from plant.models import Action, AuditEntry, Housekeeping, Machine, Retention

FEW_DAYS = 14
STALE = timedelta(days=8)  # a weekly backup, a little late


def room() -> Iterator[Finding]:
    state, space = Housekeeping.get(), disk.tightest(Retention.get())
    sizes = {"free": filesizeformat(space.free), "total": filesizeformat(space.total)}
    free = _("%(free)s of the disk's %(total)s is free.") % sizes
    advice = _("Give it more space, or keep data for less long under Setup, System.")
    days = usage.days_left(state, space)
    if space.short:
        yield problem(f"{_('The disk is nearly full.')} {free}", advice)
    elif days is not None and days < FEW_DAYS:
        said = ngettext("It runs short in about %d day.", "It runs short in about %d days.", days)
        yield warning(f"{free} {said % days}", advice)
    else:
        yield fine(free)
    if state.was_short and state.cut_to:
        said = _("The disk ran short, so data up to %s was removed early. Evidence stays.")
        yield warning(said % audit.wall_clock(state.cut_to), advice)


def housekeeping() -> Iterator[Finding]:
    if error := Housekeeping.get().error:
        advice = _("The server's log says more. It is tried again each hour.")
        yield problem(_("Old data could not be removed: %s") % error, advice)


def backup() -> Iterator[Finding]:
    advice = _("Run harken backup FILE each night, and keep the file on another computer.")
    if not (last := AuditEntry.objects.filter(action=Action.BACKED_UP).first()):
        if Machine.objects.exists():
            yield warning(_("No backup has been made."), advice)
        return
    said = _("The last backup was made at %s.") % audit.wall_clock(last.at)
    yield warning(said, advice) if timezone.now() - last.at > STALE else fine(said)
