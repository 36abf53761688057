import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from harken import home
from harken.commands import progress
from ml_core import folders
from ml_core.errors import Refusal
from ml_core.examples import Example
from ml_core.language import gettext as _


def run(args: Namespace) -> None:
    examples = _examples(args.path, args.machine)
    home.open_installation()
    from feedback import importing, learning

    with progress.bar() as show:

        def track(examples: Sequence[Example]) -> Iterator[Example]:
            for done, example in enumerate(examples):
                show(done / len(examples), _("Reading clips"))
                yield example

        report = importing.import_examples(examples, by=None, track=track)
    print(report)
    for line in learning.outlook(report.machines):
        print(line, file=sys.stderr)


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
    return [replace(e, machine=machine or e.machine or path.resolve().name) for e in examples]
