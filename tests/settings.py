"""Harken's own settings, on a throwaway installation, in the mode that HARKEN_TEST_MODE names."""

import atexit
import gc
import os
import shutil
import tempfile
from contextlib import ExitStack

from harken import home
from tests import services

EMBEDDED = {"DATABASE_URL": "", "REDIS_URL": ""}

gc.set_threshold(50_000)  # as the commands do
ending = ExitStack()
atexit.register(ending.close)
os.environ.update(
    EMBEDDED, HARKEN_HOME=tempfile.mkdtemp(prefix="harken-test-"), HARKEN_TIME_ZONE="UTC"
)
ending.callback(shutil.rmtree, os.environ["HARKEN_HOME"])
if services.WANTED and services.INSTALLED:
    os.environ.update(
        DATABASE_URL=ending.enter_context(services.Postgres(**services.UNSAFE)).url(),
        REDIS_URL=ending.enter_context(services.Redis()).url(),
    )
home.prepare()

from harken.settings import *  # noqa: E402, F403

os.environ.update(EMBEDDED)  # an installation that a test starts must not share this database
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # quick
