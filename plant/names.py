"""What admins call machines, types, areas, keys and tokens."""

from django.utils.translation import gettext as _

from ml_core.errors import Refusal

LONGEST = 100
JOINERS = str.maketrans("", "", "\u200c\u200d")  # unseen, but some scripts and emoji need them


def tidy(text: str) -> str:
    name = " ".join(text.split())
    if len(name) > LONGEST:
        raise Refusal(
            _("%(name)r…: a name has at most %(limit)d characters")
            % {"name": name[:30], "limit": LONGEST}
        )
    if not name.translate(JOINERS).isprintable():
        raise Refusal(_("%(name)r: a name cannot hold control codes") % {"name": name})
    return name


def required(text: str) -> str:
    if not (name := tidy(text)).translate(JOINERS).strip():
        raise Refusal(_("Give it a name."))
    return name
