"""Settings. Those that an installation may change come from the environment: docs/running.md."""

from datetime import timedelta
from importlib.resources import files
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
PACKAGE_DIR = Path(__file__).parent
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

# Storage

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

FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]
FILE_UPLOAD_TEMP_DIR = SCRATCH_DIR
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20  # harken.limits has refused a larger body by then
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # several for each of a machine's channels
DATA_UPLOAD_MAX_NUMBER_FILES = 500  # each stays open until the request ends

# Workers

if not (CELERY_BROKER_URL := env.str("REDIS_URL", "")):
    CELERY_BROKER_URL = "localhost"  # unused, but kombu warns without a host
    CELERY_BROKER_TRANSPORT = "harken.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": BROKER_DIR,
        "data_folder_out": BROKER_DIR,
        "control_folder": BROKER_DIR,
        "polling_interval": 0.03,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "chores"
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_BEAT_SCHEDULE = {
    "sweep": {"task": "chores.sweep", "schedule": 3},
    "expire": {"task": "chores.expire", "schedule": 10},
    "shadow": {"task": "chores.shadow", "schedule": 10},
    "deliver": {"task": "chores.deliver", "schedule": 5},
    "care": {"task": "chores.care", "schedule": 60},
    "chase": {"task": "chores.chase", "schedule": 300},
    "check feeds": {"task": "chores.check_feeds", "schedule": 30},
    "checkups": {"task": "chores.checkups", "schedule": 300},
    "tidy": {"task": "chores.tidy", "schedule": 300},
}

# People

SECRET_KEY = home.secret_key()
AUTH_USER_MODEL = "plant.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"}
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "plant"
LOGOUT_REDIRECT_URL = "login"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=5)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # a shared tablet locks out one name only
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "locked_out.html"

# The web

ROOT_URLCONF = "harken.urls"
# Links in messages use the address that an admin confirmed, so nothing trusts a request's host.
ALLOWED_HOSTS = env.list("HARKEN_ALLOWED_HOSTS", default=["*"])
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = env.bool("HARKEN_HTTPS", False)
SESSION_COOKIE_NAME = env.str("HARKEN_COOKIE_NAME", "harken")
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "harken.pages.headers.protect",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "harken.pages.entrance.LoginRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "harken.pages.frame.context",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "harken.pages.tags",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static", ("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True  # so that there is no collecting step

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["harken.api.access.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["harken.api.access.HasRole"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "harken.api.paging.Pages",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": "1000/second"},
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "harken.api.errors.respond",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Harken",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
}

LANGUAGE_CODE = "en"
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = env.str("HARKEN_TIME_ZONE", "") or tzlocal.get_localzone_name() or "UTC"
try:
    ZoneInfo(TIME_ZONE)
except (KeyError, ValueError, OSError):
    raise Refusal(f"HARKEN_TIME_ZONE: {TIME_ZONE} is not a zone like Europe/Berlin") from None

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "filters": {
        # /healthz says 503 to every probe while the workers start.
        "news": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: getattr(record, "status_code", None) != 503,
        }
    },
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": ["news"]},
        "axes": {"level": "ERROR"},
        "asyncua": {"level": "CRITICAL"},  # it logs each failed attempt; the page says why
    },
}
