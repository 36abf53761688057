"""SQLite, or the database that DATABASE_URL names."""

from harken.settings.base import HOME, env

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db()}
    DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {"min_size": 1, "max_size": 16}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME / "harken.sqlite3",
            # Several processes write: without all three of these, some of their writes fail.
            "OPTIONS": {
                "init_command": "PRAGMA journal_mode=WAL",
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
            },
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
