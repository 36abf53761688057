"""`fit`, `predict` and `explain`: the workers' own code, with no server."""

import json
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from harken.commands import progress
from ml_core import folders
from ml_core import model as models
from ml_core.errors import Refusal
from ml_core.language import gettext as _

DEVICE = os.environ.get("HARKEN_DEVICE", "auto")


def fit(args: Namespace) -> None:
    if args.out.exists() and (args.out.is_file() or any(args.out.iterdir())):
        raise Refusal(
            _("%(path)s: it already exists, and a model is never overwritten") % {"path": args.out}
        )
    examples = [example for example in folders.scan(args.folder) if example.labels]
    if not examples:
        raise Refusal(
            _("%(path)s: no clip in it lies directly in a folder named `normal`")
            % {"path": args.folder}
        )
    with progress.bar() as show:
        try:
            model = models.fit(
                examples,
                method=args.method,
                miss_cost=args.miss_cost,
                seed=args.seed,
                device=DEVICE,
                progress=show,
            )
        except Refusal as refusal:
            named = str(args.folder) in str(refusal)
            raise Refusal(refusal if named else f"{args.folder}: {refusal}") from refusal
    model.save(args.out)
    for note in [*model.notes, _("Saved the model in %(path)s.") % {"path": args.out}]:
        print(note, file=sys.stderr)


def predict(args: Namespace) -> None:
    model = models.load(args.model, DEVICE)
    machine = _machine(args, model)

    def judge(file: Path) -> None:
        for window in model.predict(machine, file):
            line = {
                "file": str(file),
                "start": window.start,
                "end": window.end,
                "score": window.score,
                "threshold": window.threshold,
                "verdict": window.verdict,
                "faults": window.faults,
            }
            print(json.dumps(line | ({"problem": window.problem} if window.problem else {})))

    _each(_files(args.paths), judge)


def explain(args: Namespace) -> None:
    from explain import report

    model = models.load(args.model, DEVICE)
    machine, files = _machine(args, model), _files(args.paths)
    stem, count = Counter(file.stem for file in files).most_common(1)[0]
    if count > 1:
        raise Refusal(
            _("%(stem)s: %(count)d files have this name; explain them into separate folders")
            % {"stem": stem, "count": count}
        )

    def write(file: Path) -> None:
        explanation = model.explain(machine, file, seed=args.seed)
        args.out.mkdir(parents=True, exist_ok=True)
        (args.out / f"{file.stem}.json").write_text(json.dumps(explanation.as_json()))
        (args.out / f"{file.stem}.html").write_text(
            report.page(file.name, explanation), "utf-8", "replace"
        )
        print(f"{file}: {explanation.summary}")

    _each(files, write)


def _each(files: list[Path], do: Callable[[Path], None]) -> None:
    """One bad file does not cost the others their results."""
    refused = False
    for file in files:
        try:
            do(file)
        except Refusal as refusal:
            print(refusal, file=sys.stderr)
            refused = True
    if refused:
        sys.exit(1)


def _machine(args: Namespace, model: models.Model) -> str:
    if args.machine in model.machines:
        return args.machine
    if len(model.machines) == 1 and (args.machine is None or model.machines == [""]):
        return model.machines[0]
    raise Refusal(
        _("%(path)s: choose one of its machines with --machine: %(machines)s")
        % {"path": args.model, "machines": ", ".join(model.machines)}
    )


def _files(paths: list[Path]) -> list[Path]:
    files = []
    for path in paths:
        if not (found := folders.sound_files(path)):
            raise Refusal(_("%(path)s: there is no sound file in it") % {"path": path})
        files += found
    return files
