"""What the commands with no server share: their files, and how their options train a model."""

import os
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from harken.commands import strays
from ml_core import folders
from ml_core import model as models
from ml_core.costs import Costs
from ml_core.detector import Progress
from ml_core.errors import Refusal
from ml_core.examples import Example
from ml_core.language import gettext as _
from ml_core.results import Kind

DEVICE = os.environ.get("HARKEN_DEVICE", "auto")


@dataclass(frozen=True)
class Taught:
    """A folder of examples of one kind, with the command's options."""

    args: Namespace
    kind: Kind
    examples: list[Example]
    passed_over: list[str]
    context: dict[str, list[str]]  # channels, by machine

    @classmethod
    def read(cls, args: Namespace) -> Self:
        examples = [example for example in folders.scan(args.folder) if example.labels]
        if not examples:
            raise Refusal(
                _("%(path)s: no clip, photo or table lies directly in a folder named `normal`")
                % {"path": args.folder}
            )
        kind, *others = kinds = {folders.kind_of(example.source) for example in examples}
        if others:
            raise Refusal(
                _("%(path)s: it holds both %(kinds)s; give each kind a folder of its own")
                % {"path": args.folder, "kinds": _(" and ").join(sorted(map(files_of, kinds)))}
            )
        opened = [replace(each, source=source_of(each.source, kind, args)) for each in examples]
        context = {e.machine: [*args.context, *folders.context_of(e)] for e in examples}
        return cls(args, kind, opened, strays.notes(args.folder, examples), context)

    @property
    def notes(self) -> list[str]:
        """On its files, once they have been read."""
        return [*self.passed_over, *read_notes(each.source for each in self.examples)]

    def kept_in(self, scratch: Path) -> list[Example]:
        """Its examples, for being read many times."""
        if self.kind != Kind.SENSORS:
            return self.examples
        from ml_core.tables.kept import Kept

        return [replace(each, source=Kept(each.source, scratch)) for each in self.examples]

    def fit(self, examples: Sequence[Example], show: Progress, **options: Any) -> Any:
        chosen = {
            "kind": self.kind,
            "method": self.args.method,
            "window": self.args.window,
            "context": self.context,
            "costs": Costs(self.args.miss_cost),
            "types": {e.machine: e.machine.rpartition("/")[0] for e in examples},
            "seed": self.args.seed,
        }
        return models.fit(examples, device=DEVICE, progress=show, **chosen | options)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """A refusal meanwhile names the folder, unless it names a file in it."""
        try:
            yield
        except Refusal as refusal:
            folder = self.args.folder
            named = str(folder) in str(refusal)
            raise Refusal(refusal if named else f"{folder}: {refusal}") from refusal


def files_of(kind: Kind) -> str:
    return {Kind.SOUND: _("clips"), Kind.SENSORS: _("tables"), Kind.PHOTO: _("photos")}[kind]


def source_of(file: Path, kind: Kind, args: Namespace) -> Any:
    if kind != Kind.SENSORS:
        return file
    from ml_core.tables.files import TableFile  # only tables wait for pyarrow to load

    return TableFile(file, args.timezone, args.date_order)


def read_notes(sources: Iterable[Any]) -> list[str]:
    return [f"{source}: {note}" for source in sources for note in getattr(source, "notes", [])]
