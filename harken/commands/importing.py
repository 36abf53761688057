import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from harken import home
from harken.commands import progress
from ml_core import folders
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, Example
from ml_core.language import gettext as _


def run(args: Namespace) -> None:
    examples = _examples(args.path, args.machine)
    home.open_installation()
    from feedback import importing, learning
    from plant import workers

    examples = _with_machines(examples, args.path, args.machine)
    with progress.bar() as show:

        def track(examples: Sequence[Example]) -> Iterator[Example]:
            for done, example in enumerate(examples):
                show(done / len(examples), _("Reading clips"))
                yield example

        report = importing.import_examples(examples, by=None, track=track)
    print(report)
    for line in learning.outlook(report.machines):
        print(line, file=sys.stderr)
    if report.added and "train" in workers.stopped_queues():
        print(_("The rest happens once `harken serve` is running."), file=sys.stderr)


def _examples(path: Path, machine: str | None) -> list[Example]:
    path.stat()  # a path that is not there is refused as such
    if path.is_dir():
        examples = folders.scan(path)
    else:
        examples = [Example(path.name, path, machine="", labels=(), episode=path.name)]

    if not examples:
        raise Refusal(_("%(path)s: there is no sound file in it") % {"path": path})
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
    # pump/3 and valve/3 are both "3". Clips in common show that it is the same folder again.
    if nameless and (known := machines.find(guess)):
        stored = set(known.captures.values_list("sha256", flat=True))
        if stored and not any(files.digest(e.source) in stored for e in nameless):
            raise Refusal(
                _(
                    "%(path)s: there is already a machine named %(name)s, with other clips; "
                    "say whose these are with --machine NAME"
                )
                % {"path": path, "name": known}
            )
    return [replace(e, machine=machine or e.machine or guess) for e in examples]
