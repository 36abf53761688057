"""Versions and labelled data, in and out as folders."""

import sys
from argparse import Namespace
from typing import Any

from harken import home
from ml_core import archives
from ml_core.errors import Refusal
from ml_core.language import gettext as _


def export_version(args: Namespace) -> None:
    home.open_installation()
    from feedback.versions import exporting

    archives.copy(exporting.version(_version(args.version), by=None), args.out)
    print(_("Saved the model in %(path)s.") % {"path": args.out}, file=sys.stderr)


def export_labels(args: Namespace) -> None:
    if args.version is not None and args.machine:
        raise Refusal(_("--machine goes with --kind; a version's data is exported whole"))
    home.open_installation()
    from feedback.versions import exporting

    if args.kind:
        entries = exporting.labels(args.kind, map(_machine, args.machine), by=None)
    else:
        entries = exporting.learned(_version(args.version), by=None)
    about = {"count": archives.copy(entries, args.out), "path": args.out}
    print(_("Saved %(count)d files in %(path)s.") % about, file=sys.stderr)


def import_version(args: Namespace) -> None:
    args.path.stat()  # a path that is not there is refused as such
    home.open_installation()
    from feedback.versions import version_imports
    from plant import workers

    machine = _machine(args.machine) if args.machine else None
    run = version_imports.begin(args.path, args.path.resolve().name, machine, by=None)
    print(run.id)
    said = _("Training run %(id)d checks it and compares it with what is live; see Models.")
    print(said % {"id": run.id}, file=sys.stderr)
    if "train" in workers.stopped_queues():
        print(_("The rest happens once `harken serve` is running."), file=sys.stderr)


def _version(id: int) -> Any:
    from detection.models import ModelVersion

    if version := ModelVersion.objects.filter(id=id).first():
        return version
    raise Refusal(_("%(id)d: there is no such version") % {"id": id})


def _machine(name: str) -> Any:
    from plant import machines

    if machine := machines.find(name):
        return machine
    raise Refusal(_("%(name)s: there is no such machine") % {"name": name})
