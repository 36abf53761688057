"""`evaluate`: the gate's report on a folder of examples, by cross-validation."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from explain import evaluation_report
from harken.commands import progress
from harken.commands.examples import Taught
from ml_core.detector import Job, Progress
from ml_core.errors import Refusal
from ml_core.evaluation import crossing, folds
from ml_core.examples import NORMAL, Example
from ml_core.language import gettext as _
from ml_core.registry import BASELINE


def run(args: Namespace) -> None:
    name = args.folder.resolve().name
    out = args.out or Path(f"{name}-evaluation.html")
    if out.is_dir() or not out.parent.is_dir():
        raise Refusal(
            _("%(path)s: give --out a file's name in a folder that exists") % {"path": out}
        )
    taught = Taught.read(args)
    labelled = any(example.labels != (NORMAL,) for example in taught.examples)
    with progress.bar() as show, taught.blamed(), TemporaryDirectory() as cache:

        def fit(examples: Sequence[Example], show: Progress, **options: str) -> Any:
            return taught.fit(examples, show, cache=Path(cache), **options).cached(Path(cache))

        job = Job(progress=show)
        dealt = folds.deal(taught.kept_in(Path(cache)), taught.kind, args.folds, args.window)
        if labelled:
            compared = crossing.validate(dealt, partial(fit, method=BASELINE), fit, job)
        else:
            compared = crossing.validate(dealt, fit, None, job)

    names = {"candidate": _("With labels") if args.method == "auto" else args.method}
    names = {"live": _("Baseline alone"), **names} if labelled else {"candidate": _("Harken")}
    method = _(
        "%(folds)d folds. Each episode is a file, or a block of a long one, and was judged by a "
        "model that had not learned from it. A miss costs %(cost)g false alarms. Files that were "
        "recorded together are alike, and flatter these figures."
    ) % {"folds": len(dealt), "cost": args.miss_cost}
    notes = [*taught.notes, *job.notes]
    if any(example.span for _kept, held in dealt for example in held):
        cut = _(
            "Some classes have so few files that blocks of one file were both learned and tested. "
            "That says little of another day's data."
        )
        notes.insert(0, cut)
    out.write_text(
        evaluation_report.page(name, compared, names, [method, *notes]), "utf-8", "replace"
    )
    print(evaluation_report.summary(compared, names), end="\n\n")
    print(*evaluation_report.lines(compared, names), sep="\n", flush=True)
    print(*notes, _("Wrote the report to %(path)s.") % {"path": out}, sep="\n", file=sys.stderr)
