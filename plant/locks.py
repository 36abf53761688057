"""Named locks that hold across an installation's hosts, and end with the process that has them."""

import fcntl
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection, transaction


@contextmanager
def held(name: str, *, shared: bool = False, wait: bool = True) -> Iterator[bool]:
    """Yields whether it was had. On PostgreSQL the block is a transaction."""
    if connection.vendor == "postgresql":
        function = f"pg_{'' if wait else 'try_'}advisory_xact_lock{'_shared' if shared else ''}"
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s)", [zlib.crc32(name.encode())])
            yield cursor.fetchone()[0] or wait
        return
    # SQLite means one host, and a transaction there would hold up every writer.
    (folder := settings.HOME / "locks").mkdir(exist_ok=True)
    how = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)
    with (folder / name).open("a") as file:
        try:
            fcntl.flock(file, how)
        except BlockingIOError:
            had = False
        else:
            had = True
        yield had
