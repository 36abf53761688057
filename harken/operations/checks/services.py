"""Whether the database, Redis and S3 answer."""

from collections.abc import Iterator

from django.conf import settings
from django.db import Error, connection
from django.utils.translation import gettext as _

from harken.operations.findings import Finding, fine, problem
from plant import files

WAIT_S = 3


def database() -> Iterator[Finding]:
    """On a connection of its own, since the pool would say only that it had waited."""
    name = connection.display_name
    try:
        with connection.wrap_database_errors:
            if connection.vendor == "postgresql":
                connection.Database.connect(**connection.get_connection_params()).close()  # type: ignore[attr-defined]
            else:
                connection.introspection.table_names()
    except Error as error:
        advice = _("Check the disk and the file's owner. If it is damaged, restore a backup.")
        if connection.vendor == "postgresql":
            advice = _("Start it, or correct DATABASE_URL.")
        said = _("The database (%(name)s) cannot be used: %(why)s")
        yield problem(said % {"name": name, "why": _first_line(error)}, advice)
    else:
        yield fine(_("The database (%s) answers.") % name)


def broker() -> Iterator[Finding]:
    if not settings.REDIS_URL:
        return
    import redis

    waits = {"socket_connect_timeout": WAIT_S, "socket_timeout": WAIT_S}
    try:
        with redis.Redis.from_url(settings.REDIS_URL, **waits) as client:
            client.ping()
    except redis.RedisError as error:
        advice = _("Start it, or correct REDIS_URL. Until then data is kept, but not scored.")
        yield problem(_("Redis cannot be reached: %s") % _first_line(error), advice)
    else:
        yield fine(_("Redis answers."))


def bucket() -> Iterator[Finding]:
    if not settings.FILES_URL:
        return
    try:
        next(files.stored(settings.MODELS_DIR), None)
    except OSError as error:
        advice = _("Check HARKEN_FILES_URL, the AWS settings, and that the bucket exists.")
        yield problem(_("S3 cannot be used. %s") % error, advice)
    else:
        yield fine(_("S3 answers."))


def _first_line(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].split())
