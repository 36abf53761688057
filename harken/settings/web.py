"""Pages and the API."""

from importlib.resources import files

from harken.settings.base import ASSETS_DIR, SCRATCH_DIR, env
from ml_core.errors import Refusal

ROOT_URLCONF = "harken.urls"
# Links in messages use the address that an admin confirmed, so nothing trusts a request's host.
_hosts = [name.strip() for name in env.list("HARKEN_ALLOWED_HOSTS", default=[])]
ALLOWED_HOSTS = [*_hosts, "localhost", "127.0.0.1", "[::1]"] if _hosts else ["*"]  # for probes

# The scheme and the client's address come from uvicorn, which believes only FORWARDED_ALLOW_IPS.
# SECURE_PROXY_SSL_HEADER would believe anyone.
HTTPS = env.bool("HARKEN_HTTPS", False)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 365 * 86_400 if HTTPS else 0
# A sender would take a redirect for success, and lose its clip.
SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$", r"^api/"]

try:  # for each token; twice the 500 that is promised, as requests come in bunches
    API_REQUESTS_A_SECOND = max(1, env.int("HARKEN_API_RATE", 1000))
except ValueError:
    raise Refusal("HARKEN_API_RATE: give a whole number of requests a second") from None

SESSION_COOKIE_NAME = env.str("HARKEN_COOKIE_NAME", "harken")
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "harken.operations.requests.observe",
    "harken.pages.headers.protect",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "harken.pages.entrance.LoginRequired",
    "harken.unstorable.Refuse",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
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
    "DEFAULT_RENDERER_CLASSES": ["harken.api.bodies.Renderer"],
    "DEFAULT_PAGINATION_CLASS": "harken.api.paging.Pages",
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PARSER_CLASSES": [
        "harken.api.bodies.Parser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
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

FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]
FILE_UPLOAD_TEMP_DIR = SCRATCH_DIR
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20  # harken.limits has refused a larger body by then
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # several for each of a machine's channels
DATA_UPLOAD_MAX_NUMBER_FILES = 500  # each stays open until the request ends
