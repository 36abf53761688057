import getpass
import os
import sys
from argparse import Namespace

from harken import home
from ml_core.errors import Refusal
from ml_core.language import gettext as _


def add(args: Namespace) -> None:
    home.open_installation()
    from plant import people
    from plant.models import Role

    people.add(args.name, Role(args.role), os.environ.get("HARKEN_PASSWORD") or _ask(args.name))
    print(_("Added %(name)s as %(role)s.") % vars(args), file=sys.stderr)


def token(args: Namespace) -> None:
    home.open_installation()
    from plant import people

    user = people.named(args.name)
    if args.revoke:
        people.revoke_tokens(user)
        print(_("Revoked every token of %(name)s.") % vars(args), file=sys.stderr)
    else:
        print(people.issue_token(user))


def _ask(name: str) -> str:
    if not sys.stdin.isatty():
        raise Refusal(_("%(name)s: no terminal to ask on; set HARKEN_PASSWORD") % {"name": name})
    password = getpass.getpass(_("Password: "))
    if password != getpass.getpass(_("Again: ")):
        raise Refusal(_("%(name)s: the two passwords differ") % {"name": name})
    return password
