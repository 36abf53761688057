"""Settings. Those that an installation may change come from the environment: docs/running.md."""

from harken.settings.base import *  # noqa: F403
from harken.settings.database import *  # noqa: F403
from harken.settings.files import *  # noqa: F403
from harken.settings.logs import *  # noqa: F403
from harken.settings.people import *  # noqa: F403
from harken.settings.web import *  # noqa: F403
from harken.settings.workers import *  # noqa: F403
