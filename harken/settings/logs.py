"""What goes to standard error: text for a person at a terminal, and otherwise JSON lines."""

import sys

from harken.settings.base import env
from ml_core.errors import Refusal

LOG_FORMAT = env.str("HARKEN_LOG_FORMAT", "") or ("text" if sys.stderr.isatty() else "json")
if LOG_FORMAT not in ("text", "json"):
    raise Refusal("HARKEN_LOG_FORMAT: give text or json")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": "plant.logs.Text"}, "json": {"()": "plant.logs.Json"}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": LOG_FORMAT,
            "filters": ["private"],
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "filters": {
        "private": {"()": "plant.logs.Private"},
        # /healthz says 503 to every probe while the workers start.
        "news": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: getattr(record, "status_code", None) != 503,
        },
    },
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["news"]},
        "axes": {"level": "ERROR"},
        "asyncua": {"level": "CRITICAL"},  # it logs each failed attempt; the page says why
    },
}
