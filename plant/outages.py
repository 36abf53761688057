"""Telling a failure of the database or the disk, which passes, from a fault in the work itself."""

import errno
import sqlite3

from django import db

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.ESTALE)
SQLITE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
)
# PostgreSQL's codes for a lost connection, a standby, a deadlock, no room, a shutdown and bad I/O.
POSTGRESQL = ("08", "25006", "40", "53", "57", "58")


class Outage(Exception):
    """Something that Harken depends on is away, such as the store of files. Try again later."""


def explains(error: BaseException | None) -> bool:
    """Whether an outage lies behind this error, however it has been wrapped since."""
    if error is None:
        return False
    return _is_one(error) or explains(error.__cause__ or error.__context__)


def reconnect() -> None:
    """Have this thread's next query made on a new connection."""
    if not db.connection.in_atomic_block:
        db.connection.close()
    drop_dead_connections()


def drop_dead_connections() -> None:
    """Or, after PostgreSQL has restarted, each of the pool's would fail one more caller."""
    if pool := getattr(db.connection, "pool", None):
        pool.check()


def _is_one(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in NO_ROOM or isinstance(error, Outage)
    if not isinstance(error, db.Error):
        return isinstance(error, Outage)
    if code := getattr(error.__cause__, "sqlite_errorcode", 0):
        return code & 0xFF in SQLITE  # the higher bits give details
    if state := getattr(error.__cause__, "sqlstate", ""):
        return state.startswith(POSTGRESQL)
    return isinstance(error, db.OperationalError | db.InterfaceError)  # no server answered
