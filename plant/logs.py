"""Lines for the log: text or JSON, with what the process is doing, and with no secrets."""

import logging
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from plant import outages, redaction

_in_hand: ContextVar[Mapping[str, object]] = ContextVar("in_hand", default=MappingProxyType({}))
_process = {"role": "command"}


def take_role(role: str) -> None:
    """Name this process in every line, and have what it fails to catch go to the log too."""
    _process["role"] = role
    log = logging.getLogger("harken")
    sys.excepthook = lambda *error: log.critical("The process failed", exc_info=error)
    threading.excepthook = lambda at: log.error("A thread failed", exc_info=at.exc_value)
    logging.captureWarnings(True)


@contextmanager
def about(**fields: object) -> Iterator[None]:
    """Add some fields to each line that is logged meanwhile, such as the job or the request."""
    token = _in_hand.set({**_in_hand.get(), **fields})
    try:
        yield
    finally:
        _in_hand.reset(token)


class Private(logging.Filter):
    """Turns a record into finished text, from which the secrets are gone.

    The formatters print that text alone, never the requests and tasks that libraries attach.
    """

    def filter(self, record: logging.LogRecord) -> bool:
        plain, message = logging.Formatter(), str(record.msg)
        with suppress(TypeError, ValueError):  # a badly made line must not fail its caller
            message = record.getMessage()
        trace = plain.formatException(record.exc_info) if record.exc_info else record.exc_text
        if record.exc_info and outages.explains(error := record.exc_info[1]):
            # Every request and chore meets it, and where they did so says nothing.
            message, trace = f"{message} ({error})", None
        record.msg, record.args = redaction.redact(message), None
        record.exc_info, record.exc_text = None, trace and redaction.redact(trace)
        record.role = _process["role"]
        record.in_hand = {
            name: redaction.redact(value) if isinstance(value, str) else value
            for name, value in _in_hand.get().items()
        }
        return True


class Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = vars(record)
        where = ", ".join(map(str, [fields["role"], *fields["in_hand"].values()]))
        when = self.formatTime(record)
        return f"{when} {record.levelname} [{where}] {record.name}: {record.message}"


class Json(JsonFormatter):
    def add_fields(
        self, log_data: dict[str, Any], record: logging.LogRecord, message_dict: dict[str, Any]
    ) -> None:
        log_data.update(
            time=datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            level=record.levelname,
            role=vars(record)["role"],
            pid=record.process,
            logger=record.name,
            message=record.message,
            **vars(record)["in_hand"],
        )
        if record.exc_text:
            log_data["traceback"] = record.exc_text
