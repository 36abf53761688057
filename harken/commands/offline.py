"""`fit`, `predict` and `explain`: the workers' own code, with no server."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harken.commands import progress
from harken.commands.examples import DEVICE, Taught, files_of, read_notes, source_of
from ml_core import folders
from ml_core import model as models
from ml_core.detector import Job
from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.results import Kind, iso
from ml_core.sensors.matching import Matched

WINDOWS_SHOWN = 100  # one in so many of a long file, as its progress


def fit(args: Namespace) -> None:
    if args.out.exists() and (args.out.is_file() or any(args.out.iterdir())):
        raise Refusal(
            _("%(path)s: it already exists, and a model is never overwritten") % {"path": args.out}
        )
    taught = Taught.read(args)
    with progress.bar() as show, taught.blamed():
        model = taught.fit(taught.examples, show)
    model.save(args.out)
    for note in [
        *taught.notes,
        *model.notes,
        _("Saved the model in %(path)s.") % {"path": args.out},
    ]:
        print(note, file=sys.stderr)


def predict(args: Namespace) -> None:
    model = models.load(args.model, DEVICE)
    machine = _machine(args, model)
    model = model.as_on(machine)

    def judge(file: Path, reached: Callable[[object], None]) -> None:
        source = _opened(file, model, machine, args)
        for count, window in enumerate(model.predict(machine, source), 1):
            line = {
                "file": str(file),
                "start": _place(window.start, model.kind, source),
                "end": _place(window.end, model.kind, source),
                "score": window.score,
                "threshold": window.threshold,
                "verdict": window.verdict,
                "faults": model.named(window.faults),
            }
            extras = {"state": window.state, "problem": window.problem}
            print(json.dumps(line | {key: text for key, text in extras.items() if text}))
            if count % WINDOWS_SHOWN == 0:
                reached(line["end"])
        for note in read_notes([source]):
            print(note, file=sys.stderr)

    _each(_files(args.paths, model.kind), judge)


def explain(args: Namespace) -> None:
    from explain import report

    model = models.load(args.model, DEVICE)
    machine, files = _machine(args, model), _files(args.paths, model.kind)
    model = model.as_on(machine)
    stem, count = Counter(file.stem for file in files).most_common(1)[0]
    if count > 1:
        raise Refusal(
            _("%(stem)s: %(count)d files have this name; explain them into separate folders")
            % {"stem": stem, "count": count}
        )

    def write(file: Path, _reached: object) -> None:
        explanation = model.explain(machine, _opened(file, model, machine, args), seed=args.seed)
        args.out.mkdir(parents=True, exist_ok=True)
        (args.out / f"{file.stem}.json").write_text(json.dumps(explanation.as_json()))
        (args.out / f"{file.stem}.html").write_text(
            report.page(file.name, explanation), "utf-8", "replace"
        )
        print(f"{file}: {explanation.summary}")

    _each(files, write)


def _each(files: list[Path], do: Callable[[Path, Callable[[object], None]], None]) -> None:
    """One bad file does not cost the others their results. `do` may say how far into one it is."""
    refused = False
    with progress.bar(beside_results=True) as show:
        for file, part in Job(progress=show).each(files):
            part.progress(0, file.name)
            try:
                do(file, partial(_reached, file, part))
            except Refusal as refusal:
                print(refusal, file=sys.stderr)
                refused = True
    if refused:
        sys.exit(1)


def _reached(file: Path, job: Job, place: object) -> None:
    job.progress(0, f"{file.name}: {place}")


def _machine(args: Namespace, model: models.Model) -> str:
    if args.machine in model.machines:
        return args.machine
    if len(model.machines) == 1 and (args.machine is None or model.machines == [""]):
        return model.machines[0]
    raise Refusal(
        _("%(path)s: choose one of its machines with --machine: %(machines)s")
        % {"path": args.model, "machines": ", ".join(model.machines)}
    )


def _files(paths: list[Path], kind: Kind) -> list[Path]:
    files = []
    for path in paths:
        if not (found := folders.files_in(path, kind)):
            about = {"path": path, "files": files_of(kind)}
            raise Refusal(_("%(path)s: there are no %(files)s in it") % about)
        files += found
    return files


def _opened(file: Path, model: Any, machine: str, args: Namespace) -> Any:
    source = source_of(file, model.kind, args)
    if model.kind != Kind.SENSORS:
        return source
    return Matched(source, model.profile(machine).channels)


def _place(at: float, kind: Kind, source: Any) -> float | str | None:
    """Seconds into a clip, a table's time or its row number, and nothing for a photo."""
    if kind != Kind.SENSORS:
        return at if kind == Kind.SOUND else None
    return iso(at) if source.timed else round(at)
