import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from harken import home
from harken.commands import progress, strays
from ml_core import folders
from ml_core.detector import Progress
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, Example
from ml_core.language import gettext as _
from ml_core.results import Kind

MOST_REMARKS = 12


def run(args: Namespace) -> None:
    examples = _examples(args.path, args.machine)
    home.open_installation()
    from feedback.baselines import learning
    from plant import workers

    examples = _with_machines(examples, args.path, args.machine)
    for note in strays.notes(args.path, examples):
        print(note, file=sys.stderr)
    for kind, bring_in in (
        (Kind.SENSORS, _tables),
        (Kind.SOUND, _captures),
        (Kind.PHOTO, _captures),
    ):
        if alike := [example for example in examples if folders.kind_of(example.source) == kind]:
            with progress.bar() as show:
                report, remarks = bring_in(alike, args, show)
            print(report)
            for line in [*remarks, *learning.outlook(report.machines, kind)]:
                print(line, file=sys.stderr)
            if report.added and "train" in workers.stopped_queues():
                print(_("The rest happens once `harken serve` is running."), file=sys.stderr)


def _captures(examples: list[Example], args: Namespace, show: Progress) -> tuple[Any, list[str]]:
    from feedback.imports import importing

    return importing.import_examples(examples, by=None, progress=show), []


def _tables(examples: list[Example], args: Namespace, show: Progress) -> tuple[Any, list[str]]:
    from feedback.imports import table_imports

    report = table_imports.import_files(
        examples,
        zone=args.timezone,
        date_order=args.date_order or "",
        context=args.context,
        progress=show,
    )
    remarks = [f"{table.name}: {said}" for table in report.added for said in table.remarks]
    if len(remarks) > MOST_REMARKS:
        remarks[MOST_REMARKS:] = [_("Each table's page, under Upload, has the rest.")]
    if report.added and not any(example.labels for example in examples):
        remarks.append(_("It is history: nothing is learned until someone declares it healthy."))
    return report, remarks


def _examples(path: Path, machine: str | None) -> list[Example]:
    path.stat()  # a path that is not there is refused as such
    if path.is_dir():
        examples = folders.scan(path)
    else:
        examples = [Example(path.name, path, machine="", labels=(), episode=path.name)]

    if not examples:
        raise Refusal(_("%(path)s: there is no recording, photo or table in it") % {"path": path})
    named = {example.machine for example in examples}
    if machine and len(named) > 1:
        raise Refusal(
            _("%(path)s: it holds %(count)d machines, so leave out --machine")
            % {"path": path, "count": len(named)}
        )
    if not machine and any(not e.machine and not e.labels for e in examples):
        raise Refusal(
            _(
                "%(path)s: with no `normal` folder this is history; "
                "say whose it is with --machine NAME"
            )
            % {"path": path}
        )
    return examples


def _with_machines(examples: list[Example], path: Path, machine: str | None) -> list[Example]:
    from plant import files, machines

    folder = path.resolve()
    guess = (folder.parent if folder.name.lower() == NORMAL else folder).name
    nameless = [] if machine else [e for e in examples if not e.machine]
    # pump/3 and valve/3 are both "3". Files in common show that it is the same folder again.
    if nameless and (known := machines.find(guess)):
        stored = set(known.captures.values_list("sha256", flat=True))
        stored |= set(known.imports.filter(status="done").values_list("sha256", flat=True))
        if stored and not any(files.digest(e.source) in stored for e in nameless):
            raise Refusal(
                _(
                    "%(path)s: there is already a machine named %(name)s, with other data; "
                    "say whose these are with --machine NAME"
                )
                % {"path": path, "name": known}
            )
    return [replace(e, machine=machine or e.machine or guess) for e in examples]
