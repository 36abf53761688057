"""The installation's folders, its apps, its device and its language."""

from pathlib import Path
from zoneinfo import ZoneInfo

import environ
import tzlocal

from harken import home
from ml_core.errors import Refusal

env = environ.Env()
HOME = home.path()
CAPTURES_DIR = HOME / "captures"
READINGS_DIR = HOME / "readings"
MODELS_DIR = HOME / "models"
FEATURES_DIR = HOME / "features"
SCRATCH_DIR = HOME / "scratch"
BROKER_DIR = HOME / "broker"
DEMO = env.str("HARKEN_DEMO", "")  # set by `harken demo`: "simulated" or "recordings"
DEVICE = env.str("HARKEN_DEVICE", "auto")
try:
    TRAINING_MEMORY_BYTES = int(env.float("HARKEN_TRAINING_MEMORY_GB", 0) * 2**30)  # 0 for usual
except ValueError:
    raise Refusal("HARKEN_TRAINING_MEMORY_GB: give a number, such as 4") from None
MQTT_URL = "" if DEMO else env.str("HARKEN_MQTT_URL", "")  # a demo keeps off the plant's broker

# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
PACKAGE_DIR = Path(__file__).parent.parent
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "drf_spectacular",
    "plant",
    "detection",
    "explain",
    "feedback",
    "connectors",
    "harken",
]

LANGUAGE_CODE = "en"
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = env.str("HARKEN_TIME_ZONE", "") or tzlocal.get_localzone_name() or "UTC"
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, ValueError, OSError):
    raise Refusal(f"HARKEN_TIME_ZONE: {TIME_ZONE} is not a zone like Europe/Berlin") from None
