"""Settings. An installation changes them through the environment: docs/reference/commands.md."""

from harken.settings.base import *  # noqa: F403
from harken.settings.database import *  # noqa: F403
from harken.settings.files import *  # noqa: F403
from harken.settings.logs import *  # noqa: F403
from harken.settings.people import *  # noqa: F403
from harken.settings.web import *  # noqa: F403
from harken.settings.workers import *  # noqa: F403
