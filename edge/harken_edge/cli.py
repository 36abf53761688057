"""The `harken-edge` command."""

import argparse
import logging
import os
import signal
import sqlite3
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from harken_edge.agent import Agent
from harken_edge.clips import Source
from harken_edge.folder import Folder
from harken_edge.microphone import Microphone
from harken_edge.server import Server
from ml_core.errors import Refusal
from ml_core.language import gettext as _

SPOOL_MB = 1000


def main() -> None:
    args = _parser().parse_args()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("harken_edge").setLevel(logging.INFO)
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    for signum in (signal.SIGINT, signal.SIGTERM):  # every step is safe to cut short
        signal.signal(signum, lambda *_args: sys.exit())
    try:
        _run(args)
    except Refusal as refusal:
        sys.exit(str(refusal))


def _run(args: argparse.Namespace) -> None:
    server = Server(args.server, args.token or os.environ.get("HARKEN_TOKEN", ""), args.machine)
    if args.spool_mb < 1:
        raise Refusal(_("--spool-mb: give it at least 1"))
    try:
        args.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(args.state / "lock").acquire(blocking=False)
        source: Source = (
            Folder(args.watch, args.state) if args.watch else Microphone(args.microphone)
        )
        agent = Agent(server, source, args.state, args.spool_mb * 10**6)
    except Timeout:
        raise Refusal(_("%s: another agent is using this state folder") % args.state) from None
    except (OSError, sqlite3.Error) as error:
        words = {"path": args.state, "why": error}
        raise Refusal(_("%(path)s: the state cannot be kept here (%(why)s)") % words) from None
    with lock:
        agent.run()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="harken-edge",
        description=_("Judge a machine's sound beside it, and send the verdicts to Harken."),
    )
    add = parser.add_argument
    add("--server", required=True, metavar="URL", help=_("such as http://harken.local:8000"))
    add("--token", help=_("a device key or an admin's token; HARKEN_TOKEN by default"))
    add("--machine", required=True, metavar="NAME", help=_("as Harken knows it"))
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("--watch", type=Path, metavar="DIR", help=_("take clips from here, and change nothing"))
    source(
        "--microphone",
        nargs="?",
        const="",
        metavar="DEVICE",
        help=_("record from the input of that name or number, or from the default one"),
    )
    add("--state", required=True, type=Path, metavar="DIR", help=_("for its spool and models"))
    add(
        "--spool-mb",
        type=int,
        default=SPOOL_MB,
        metavar="MB",
        help=_("the most that may wait to be sent; %(default)s by default"),
    )
    return parser
