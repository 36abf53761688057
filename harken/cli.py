"""The `harken` command. Each subcommand is imported only when it runs, to start quickly."""

import argparse
import atexit
import gc
import io
import math
import os
import sys
from collections.abc import Callable
from gettext import gettext as _
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from harken import __version__
from ml_core.errors import Refusal
from ml_core.log_plan import BEFORE_DAYS, QUIET_DAYS
from ml_core.registry import METHODS, MODELS

MAX_WINDOW = 3600


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def cost(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(_("must be above 0"))
    return float(text)


def seed(text: str) -> int:
    if not 0 <= int(text) < 2**31:
        raise argparse.ArgumentTypeError(_("must be from 0 to 2147483647"))
    return int(text)


def rows(text: str) -> int:
    if not 1 <= int(text) <= MAX_WINDOW:
        raise argparse.ArgumentTypeError(_("must be from 1 to %d") % MAX_WINDOW)
    return int(text)


def parser() -> Parser:
    harken = Parser(
        prog="harken",
        description=_("Watches a plant's machines by sound, sensor readings and photos."),
    )
    harken.add_argument("--version", action="version", version=f"harken {__version__}")
    commands = harken.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: str, help: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=help, description=help)
        subparser.set_defaults(run=run)
        return subparser

    serve = command("serve", "serving:serve", _("run the web server, workers and scheduler"))
    serve.add_argument("--host", default="127.0.0.1", help=_("0.0.0.0 opens it to the network"))
    serve.add_argument(
        "--queues", metavar="Q,...", help=_("those to run workers for, or none; all by default")
    )
    demo = command("demo", "serving:demo", _("serve a throwaway plant with a live feed"))
    demo.add_argument("--data", type=Path, metavar="FOLDER", help=_("real examples to play"))
    for server in (serve, demo):
        server.add_argument("--port", type=int, default=8000, help=_("8000 by default"))
    worker = command("worker", "serving:worker", _("run one more worker"))
    worker.add_argument("--queues", metavar="Q,...", help="score, explain, train, chores")
    command("doctor", "doctor:run", _("say what is wrong with this installation"))
    backup = command("backup", "backups:backup", _("save everything in one file, while running"))
    restore = command("restore", "backups:restore", _("fill an empty installation from a backup"))
    for copier in (backup, restore):
        copier.add_argument("file", type=Path)

    adduser = command("adduser", "people:add", _("add a person, with HARKEN_PASSWORD or a prompt"))
    adduser.add_argument("name")
    adduser.add_argument("--role", required=True, choices=["operator", "supervisor", "admin"])
    token = command("token", "people:token", _("print a new API token for a person"))
    token.add_argument("name")
    token.add_argument("--revoke", action="store_true", help=_("revoke all of theirs instead"))

    imports = command("import", "importing:run", _("bring in a folder of examples, or history"))
    imports.add_argument("path", type=Path, help=_("PATH/[machine/]normal/clip.wav, and so on"))
    imports.add_argument("--machine", metavar="NAME", help=_("where the folders name none"))

    _exchange_commands(command)

    fit = command("fit", "offline:fit", _("train a model, with no server"))
    fit.add_argument("--out", type=Path, required=True, metavar="MODEL", help=_("a new folder"))
    evaluate = command("evaluate", "evaluating:run", _("cross-validate on a folder of examples"))
    evaluate.add_argument(
        "--out", type=Path, metavar="FILE", help=_("the report; FOLDER-evaluation.html, here")
    )
    evaluate.add_argument(
        "--folds", type=int, choices=range(2, 11), default=5, metavar="K", help=_("5 by default")
    )
    _fit_options(fit)
    _fit_options(evaluate)
    for learner in (fit, evaluate, imports):
        learner.add_argument(
            "--context",
            action="append",
            default=[],
            metavar="CHANNEL",
            help=_("a condition to judge by, such as speed, load or ambient; may be repeated"),
        )
    predict = command("predict", "offline:predict", _("print a JSON verdict for each window"))
    explain = command("explain", "offline:explain", _("write each file's heatmap as HTML and JSON"))
    explain.add_argument("--out", type=Path, required=True, metavar="DIR")
    for reader in (predict, explain):
        reader.add_argument("model", type=Path)
        reader.add_argument("paths", type=Path, nargs="+", metavar="path")
        reader.add_argument("--machine", metavar="NAME", help=_("if the model has several"))
    for seeded in (fit, evaluate, explain):
        seeded.add_argument("--seed", type=seed, default=0, metavar="N")

    preview = command("preview", "preview:run", _("print a table as Harken reads it"))
    preview.add_argument("file", type=Path, help=_("CSV, TSV, xlsx or Parquet"))
    log = command("import-log", "logs:run", _("make labels from an alarm or maintenance log"))
    _log_options(log)
    for reader in (imports, log, fit, evaluate, predict, explain, preview):
        reader.add_argument(
            "--timezone", default="UTC", metavar="ZONE", help=_("of times that name none; UTC")
        )
        reader.add_argument("--date-order", choices=["dmy", "mdy"], help=_("if 01/02 is unclear"))
    return harken


def _fit_options(fit: argparse.ArgumentParser) -> None:
    fit.add_argument("folder", type=Path, help="FOLDER/[machine/]label/file")
    fit.add_argument("--method", choices=METHODS, default="auto")
    fit.add_argument(
        "--miss-cost",
        type=cost,
        default=10.0,
        metavar="C",
        help=_("in false alarms; 10 by default"),
    )
    fit.add_argument("--window", type=rows, metavar="ROWS", help=_("of readings in one verdict"))


def _exchange_commands(command: Callable[..., argparse.ArgumentParser]) -> None:
    version = command("export-version", "exchanging:export_version", _("save a version's model"))
    version.add_argument("version", type=int, metavar="ID")
    labels = command("export-labels", "exchanging:export_labels", _("save a folder of examples"))
    which = labels.add_mutually_exclusive_group(required=True)
    which.add_argument("--kind", choices=list(MODELS), help=_("all accepted labels of a kind"))
    which.add_argument("--version", type=int, metavar="ID", help=_("what a version learned from"))
    labels.add_argument(
        "--machine", action="append", default=[], metavar="NAME", help=_("may be repeated")
    )
    for export in (version, labels):
        export.add_argument("--out", type=Path, required=True, help=_("a new folder"))
    model = command("import-version", "exchanging:import_version", _("make a model a candidate"))
    model.add_argument("path", type=Path, help=_("a model's folder, or a zip file of one"))
    model.add_argument("--machine", metavar="NAME", help=_("for a model of a single machine"))


def _log_options(log: argparse.ArgumentParser) -> None:
    log.add_argument("file", type=Path, help=_("CSV or xlsx, with one event to a row"))
    log.add_argument("--preview", action="store_true", help=_("save nothing; lists the codes too"))
    for option, metavar, help in (
        (
            "--code",
            "CODE,...[=FAULT]",
            _("codes that matter, where * is any text; may be repeated"),
        ),
        ("--machine", "[LOGGED=]NAME", _("a machine to label, and its name in the log; likewise")),
    ):
        log.add_argument(option, action="append", default=[], metavar=metavar, help=help)
    for option, days, help in (
        ("--before", BEFORE_DAYS, _("labelled before each event; %(default)g by default")),
        ("--quiet", QUIET_DAYS, _("the shortest gap that is healthy; %(default)g by default")),
    ):
        log.add_argument(option, type=float, default=days, metavar="DAYS", help=help)
    log.add_argument("--strict", action="store_true", help=_("any code ends a quiet gap"))
    for role in ("start", "end", "machine", "code", "description"):
        log.add_argument(f"--{role}-column", metavar="NAME", help=_("empty for none"))


def main() -> None:
    args = parser().parse_args(sys.argv[1:] or ["--help"])
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name need not be valid text
        sys.stdout.reconfigure(errors="surrogateescape")
    gc.set_threshold(50_000)  # the default collects hundreds of times while libraries load
    atexit.register(gc.freeze)  # and would go through all their objects again on the way out
    module, function = args.run.split(":")
    try:
        getattr(import_module(f"harken.commands.{module}"), function)(args)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `harken predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Refusal as refusal:
        sys.exit(str(refusal))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        sys.exit(130)
