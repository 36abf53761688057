"""`import-log`: labels from an alarm or maintenance log."""

import sys
from argparse import Namespace
from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from harken import home
from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables.blocks import shown
from ml_core.tables.log_columns import ROLES
from ml_core.tables.logs import LogFile

if TYPE_CHECKING:
    from feedback.imports.log_choices import Code
    from feedback.imports.log_previews import Part


def run(args: Namespace) -> None:
    columns = {role: name for role in ROLES if (name := vars(args)[f"{role}_column"]) is not None}
    name = args.file.name.encode(errors="replace").decode()
    file = LogFile(args.file, name, args.timezone, args.date_order or "", columns)
    events = file.events()
    used = ", ".join(f"{role} {shown(n)}" for role, n in file.roles().chosen.items() if n)
    home.open_installation()
    from feedback.imports import log_choices, log_imports, log_previews
    from feedback.models import Log
    from plant import files

    codes = log_choices.codes(events)
    choices = log_choices.Choices(
        columns,
        _machines(args.machine, sorted(set(events.machines)), name),
        _faults(args.code or ["*"] * (len(codes) == 1), codes, name),
        args.before,
        args.quiet,
        args.strict,
    )
    if args.preview:
        print(_("Columns: %s.") % used, file=sys.stderr)
    if not choices.faults:
        if not args.preview:
            raise Refusal(_("%s: say which codes matter with --code; --preview lists them") % name)
        rows = [[c.code, c.events, c.suggested, c.description] for c in codes]
        _print([[_("code"), _("events"), _("fault"), _("description")], *rows])
        print(_("Choose those that matter with --code CODE[=FAULT]."), file=sys.stderr)
        return

    preview = log_previews.preview(name, events, choices)
    log = Log(
        name=name,
        sha256=files.digest(args.file),
        timezone=file.timezone,
        date_order=file.date_order,
        choices=asdict(choices),
    )
    if not args.preview:
        log_imports.check(log, preview)
    for part in preview.parts:
        _describe(part)
    if args.preview:
        print(_("New episodes with data: %d. Nothing was saved.") % preview.episodes)
        return
    if preview.episodes:
        log_imports.begin(log, args.file, by=None)
    report = log_imports.accept(log, preview, by=None)
    print(report)
    for line in report.outlook:
        print(line, file=sys.stderr)


def _machines(given: Sequence[str], logged: Collection[str], file: str) -> dict[str, str]:
    """Once any is given, the others are left out."""
    if not given and not any(logged):
        raise Refusal(_("%s: it names no machine; say whose it is with --machine NAME") % file)
    spellings = {canonical(name): name for name in logged}
    mapped = dict.fromkeys(logged if given else (), "")
    for text in given:
        theirs, _sign, ours = text.partition("=")
        if canonical(theirs) not in spellings and (ours or len(logged) > 1):
            raise Refusal(
                _("%(file)s: it has no machine %(name)s; give --machine %(one)s=NAME, or the like")
                % {"file": file, "name": shown(theirs), "one": shown(max(logged))}
            )
        mapped[spellings.get(canonical(theirs), max(logged))] = ours or theirs
    return mapped


def _faults(given: Sequence[str], codes: Sequence["Code"], file: str) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for text in given:
        patterns, named, fault = text.partition("=")
        for pattern in patterns.split(","):
            if not (fitting := [code for code in codes if _fits(code.code, pattern)]):
                raise Refusal(
                    _("%(file)s: it has no code %(code)s; --preview with no --code lists them")
                    % {"file": file, "code": shown(pattern)}
                )
            chosen |= {code.code: fault if named else code.suggested for code in fitting}
    return chosen


def _fits(code: str, pattern: str) -> bool:
    return fnmatchcase(canonical(code), canonical(pattern).replace("[", "[[]"))


def _describe(part: "Part") -> None:
    start, end = (f"{datetime.fromtimestamp(s, UTC):%Y-%m-%d %H:%M}" for s in part.plan.covered)
    print(
        _("%(name)s: %(count)d events, %(start)s to %(end)s UTC")
        % {"name": part.name, "count": len(part.events), "start": start, "end": end}
    )
    heads = [_("label"), _("episodes"), _("hours"), _("shared"), _("with readings"), _("clips")]
    rows = [
        [t.title, t.episodes, t.hours, t.shared_hours, t.stored_hours, t.clips]
        for t in part.tallies
    ]
    _print([heads, *rows])
    print(*(f"{remark}\n" for remark in part.remarks), sep="")


def _print(rows: Sequence[Sequence[object]]) -> None:
    cells = [[f"{c:.1f}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = [str.ljust if isinstance(cell, str) else str.rjust for cell in rows[-1]]
    for row in cells:
        padded = (side(c, width) for side, c, width in zip(sides, row, widths, strict=True))
        print("  ".join(padded).rstrip())
