import os
import socket
import sys
import tempfile
from argparse import Namespace

from harken import home
from ml_core.errors import Refusal
from ml_core.language import gettext as _


def serve(args: Namespace) -> None:
    home.open_installation()
    from harken import launcher
    from plant import first_admin

    queues = _queues(args.queues)
    listener = launcher.listen(args.host, args.port)
    if first_admin.is_awaited():
        link = f"{_origin(listener)}/setup/welcome/?code={first_admin.code()}"
        print(_("No one can sign in yet. Make the first admin at %s") % link, file=sys.stderr)
    launcher.serve(listener, queues)


def _origin(listener: socket.socket) -> str:
    """Where a browser reaches it. One that listens on every address goes by the computer's name."""
    from django.conf import settings

    if settings.HTTPS:  # only the proxy can be reached
        named = settings.ALLOWED_HOSTS[0]
        return f"https://{socket.gethostname() if named == '*' else named.lstrip('.')}"
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def demo(args: Namespace) -> None:
    from harken.demo import cast, rigs
    from ml_core.captures import KINDS

    # A folder that will not do is refused now, not in a child.
    if args.data and not (any(cast.of(args.data, kind) for kind in KINDS) or rigs.of(args.data)):
        raise Refusal(
            _("%(path)s: it has no `normal` folder of clips or photos, and no runs at 1 Hz")
            % {"path": args.data}
        )
    with tempfile.TemporaryDirectory(prefix="harken-demo-") as folder:
        # Browsers share cookies between ports, so the demo's must not displace a real login.
        os.environ.update(
            HARKEN_HOME=folder, HARKEN_COOKIE_NAME="harken-demo", DATABASE_URL="", REDIS_URL=""
        )
        os.environ["HARKEN_DEMO"] = "recordings" if args.data else "simulated"
        os.environ.pop("HARKEN_HTTPS", None)
        home.open_installation()
        from harken import launcher
        from harken.demo import logins

        listener = launcher.listen("127.0.0.1", args.port)
        print(_("Sign in as one of these (name, password):"), file=sys.stderr)
        for name, password in logins.create().items():
            print(f"  {name:<12}{password}", flush=True)
        print(
            _("For an API token: HARKEN_HOME=%(folder)s harken token admin") % {"folder": folder},
            file=sys.stderr,
        )
        data = [str(args.data.resolve())] if args.data else []
        launcher.serve(listener, extra=[launcher.Child(["feed", *data])])


def worker(args: Namespace) -> None:
    home.open_installation()
    from harken import launcher, worker

    if not (queues := _queues(args.queues)):
        raise Refusal(_("A worker needs a queue; leave --queues out to have it take all."))
    worker.require_files()
    launcher.work(queues)


def _queues(listed: str | None) -> list[str]:
    """One that is named twice gets two workers."""
    from plant.workers import QUEUES

    if listed == "none":
        return []
    queues = [name.strip() for name in listed.split(",")] if listed else list(QUEUES)
    if strange := sorted(set(queues) - set(QUEUES)):
        raise Refusal(
            _("%(name)s: no such queue; choose from %(queues)s")
            % {"name": strange[0], "queues": ", ".join(QUEUES)}
        )
    return queues
