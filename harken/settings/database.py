"""SQLite, or the database that DATABASE_URL names."""

from contextlib import suppress
from urllib.parse import urlsplit

from harken.settings.base import HOME, env
from ml_core.errors import Refusal


def checked_url(variable: str, *schemes: str) -> str:
    """Its value, if it has one. Other parsers' errors would quote a piece of the password."""
    if not (url := env.str(variable, "")):
        return ""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in schemes and parts.port != 0 and "@" not in parts.path + parts.fragment:
            return url
    raise Refusal(
        f"{variable}: give a URL like {schemes[0]}://name:password@host:port/database, "
        "with any / ? # in the password written as %2F %3F %23"
    )


if checked_url("DATABASE_URL", "postgres", "postgresql"):
    DATABASES = {"default": env.db(engine="harken.postgres")}
    DATABASES["default"]["OPTIONS"] = {
        # A caller waits this long for a connection. The pool's own tries, at growing intervals,
        # end as soon: the next caller begins them anew, so a server that is back is found quickly.
        "pool": {"min_size": 1, "max_size": 16, "timeout": 5, "reconnect_timeout": 5},
        # A server that has lost its power or its network is noticed within half a minute.
        "connect_timeout": 5,
        "keepalives_idle": 15,
        "keepalives_interval": 5,
        "tcp_user_timeout": 30_000,  # ms
        **DATABASES["default"].get("OPTIONS", {}),
    }
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME / "harken.sqlite3",
            "CONN_MAX_AGE": None,
            # Several processes write: without all three of these, some of their writes fail.
            "OPTIONS": {
                "init_command": "PRAGMA journal_mode=WAL",
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
            },
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
