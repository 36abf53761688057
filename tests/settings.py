"""Harken's own settings, on a throwaway installation."""

import atexit
import os
import shutil
import tempfile

from harken import home

os.environ.update(
    HARKEN_HOME=tempfile.mkdtemp(prefix="harken-test-"),
    HARKEN_TIME_ZONE="UTC",
    DATABASE_URL="",
    REDIS_URL="",
)
atexit.register(shutil.rmtree, os.environ["HARKEN_HOME"])
home.prepare()

from harken.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # quick
