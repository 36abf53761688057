"""Signing in."""

from datetime import timedelta
from importlib.util import find_spec

from harken import home
from harken.settings.base import DEMO, env
from ml_core.errors import Refusal

SECRET_KEY = env.str("HARKEN_SECRET_KEY", "") or home.secret_key()
if 0 < len(env.str("HARKEN_SECRET_KEY", "")) < 50:
    raise Refusal("HARKEN_SECRET_KEY: give 50 characters or more, as `openssl rand -hex 32` does")

AUTH_USER_MODEL = "plant.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
    "harken.pages.entrance.ProviderBackend",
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
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False  # or each try would begin the wait anew
AXES_LOCKOUT_TEMPLATE = "locked_out.html"

OIDC_ISSUER = "" if DEMO else env.str("HARKEN_OIDC_ISSUER", "")
OIDC_RP_CLIENT_ID = env.str("HARKEN_OIDC_CLIENT_ID", "")
OIDC_RP_CLIENT_SECRET = env.str("HARKEN_OIDC_CLIENT_SECRET", "")
OIDC_RP_SCOPES = "openid profile email"
OIDC_RP_SIGN_ALGO = "RS256"  # the standard has every provider offer this, and the next
OIDC_TOKEN_USE_BASIC_AUTH = True
OIDC_USE_PKCE = True
OIDC_TIMEOUT = 10
OIDC_AUTHENTICATION_CALLBACK_URL = "provider-callback"
if OIDC_ISSUER:
    if not OIDC_ISSUER.startswith(("https://", "http://127.0.0.1:", "http://localhost:")):
        raise Refusal("HARKEN_OIDC_ISSUER: give the provider's issuer URL, with https://")
    if not (OIDC_RP_CLIENT_ID and OIDC_RP_CLIENT_SECRET):
        raise Refusal("HARKEN_OIDC_ISSUER: set HARKEN_OIDC_CLIENT_ID and _CLIENT_SECRET too")
    if not find_spec("mozilla_django_oidc"):
        raise Refusal("HARKEN_OIDC_ISSUER: install Harken with its extra, as `harken[oidc]`")
