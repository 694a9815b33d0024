"""Settings come from environment variables; with none set, the site is embedded in one folder."""

import gc
import hmac
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import environ

from dialjury.home import open_home, own_secret_key

# Parsed dialogs are millions of small containers without cycles. At Python's own threshold, looking
# through them takes up to a third of an import, an export or a scoring.
gc.set_threshold(100_000)

env = environ.Env()

HOME = open_home(env.str("DIALJURY_HOME", default="~/.dialjury"))
SITE_URL = env.str("DIALJURY_URL", default="").rstrip("/")
S3_BUCKET = env.str("DIALJURY_S3_BUCKET", default="")
REDIS_URL = env.str("REDIS_URL", default="")
# Machines that share a bucket share no folder, so each would make a key of its own.
SECRET_KEY = env.str("DIALJURY_SECRET_KEY", default=env.NOTSET if S3_BUCKET else "")
SECRET_KEY = SECRET_KEY or own_secret_key(HOME)
DEBUG = env.bool("DIALJURY_DEBUG", default=False)

# A wheel carries the templates and static files inside this package; a checkout, beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "dialjury",
    "dialjury.accounts",
    "dialjury.jobs",
    "annotation",
    "scoring",
    "hits",
    "hits.sandbox",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "dialjury.policy.content_security_policy",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "dialjury.limits.RateLimits",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "dialjury.languages.worker_language",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "dialjury.urls"
WSGI_APPLICATION = "dialjury.wsgi.application"
FORM_RENDERER = "dialjury.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.contrib.humanize.templatetags.humanize"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "dialjury.accounts.access.project_context",
            ],
        },
    }
]
USE_TZ = True
TIME_ZONE = "UTC"

# Workers are offered only the languages that our own words have been translated into.
LANGUAGE_CODE = "en"
LOCALE_PATHS = [HOME / "locale"]
_translated = (path.parts[-3] for path in LOCALE_PATHS[0].glob("*/LC_MESSAGES/django.mo"))
LANGUAGES = [(code, code) for code in ("en", *(t.lower().replace("_", "-") for t in _translated))]

# Database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "dialjury.sqlite3",
    "OPTIONS": {
        # A deferred transaction that turns into a write fails at once instead of waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    },
}
if env.str("DATABASE_URL", default=""):
    _database = env.db("DATABASE_URL") | {"CONN_HEALTH_CHECKS": True}
DATABASES = {"default": _database | {"CONN_MAX_AGE": None}}

# Files

MEDIA_ROOT = HOME / "files"
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "dialjury.storage.Folder"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if S3_BUCKET:
    _bucket = {
        "bucket_name": S3_BUCKET,
        "endpoint_url": env.str("DIALJURY_S3_ENDPOINT"),
        "access_key": env.str("DIALJURY_S3_ACCESS_KEY"),
        "secret_key": env.str("DIALJURY_S3_SECRET_KEY"),
        "region_name": env.str("DIALJURY_S3_REGION", default="us-east-1"),
        "file_overwrite": False,
        "max_memory_size": 16 * 2**20,
    }
    STORAGES["default"] = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": _bucket}
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
STATIC_ROOT = None
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = DEBUG
DATA_UPLOAD_MAX_NUMBER_FIELDS = 100_000
DATA_UPLOAD_MAX_NUMBER_FILES = 20_000

# Celery and the cache

_cache: dict[str, Any]
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1  # A job waits in the queue, not behind a busy worker.
    # Lost messages are resent from the jobs' rows. An acknowledgement kept in Redis adds nothing,
    # and one that fails during an outage holds its worker's slot for ever.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"ack_emulation": False}
    _cache = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {"socket_timeout": 1, "socket_connect_timeout": 1},
    }
else:
    _queue = quote(str(HOME / "queue.sqlite3"))
    CELERY_BROKER_URL = f"sqla+sqlite:///{_queue}?timeout=30"
    _cache = {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    }
CACHES = {"default": _cache}
# Longer than a write may wait for SQLite's lock, so that a waiting job is not taken for dead.
JOB_STALE_SECONDS = env.float("DIALJURY_JOB_STALE_SECONDS", default=45)
JOB_HEARTBEAT_SECONDS = JOB_STALE_SECONDS / 9
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"

# Access

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += env.list("DIALJURY_HOSTS", default=[])
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
IS_BEHIND_PROXY = SITE_URL.startswith("https://")
if IS_BEHIND_PROXY:
    SECURE_REDIRECT_EXEMPT = ["^health/$"]
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
LOGIN_URL = "sign_in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign_in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}"}
    for name in ("MinimumLengthValidator", "CommonPasswordValidator")
]


def _derived_key(purpose: str) -> str:
    return hmac.new(SECRET_KEY.encode(), purpose.encode(), "sha256").hexdigest()


SANDBOX_ACCESS_KEY = _derived_key("sandbox access")[:20].upper()
SANDBOX_SECRET_KEY = _derived_key("sandbox secret")[:40]
SANDBOX_WORKER_KEY = _derived_key("sandbox worker")[:24]

# Marketplaces. With no endpoint set, HITs go to the built-in sandbox.

CURRENCY = env.str("DIALJURY_CURRENCY", default="USD")
SANDBOX_FUNDS = env.int("DIALJURY_SANDBOX_FUNDS", default=10_000)
SANDBOX_CALLS_PER_SECOND = env.int("DIALJURY_SANDBOX_CALLS_PER_SECOND", default=0)
MTURK_ENDPOINT = env.str("MTURK_ENDPOINT", default="")
MTURK_ACCESS_KEY = env.str("MTURK_ACCESS_KEY", default="")
MTURK_SECRET_KEY = env.str("MTURK_SECRET_KEY", default="")
MTURK_WORKER_SITE = env.str("MTURK_WORKER_SITE", default="")
PROLIFIC_API_URL = env.str("PROLIFIC_API_URL", default="https://api.prolific.com/api/v1/")
PROLIFIC_SITE_URL = env.str("PROLIFIC_SITE_URL", default="https://app.prolific.com")

_LINE = "%(asctime)s %(levelname)s %(name)s: %(message)s"
_FORMATTERS = {
    "plain": {"format": _LINE},
    "json": {"format": _LINE, "class": "pythonjsonlogger.json.JsonFormatter"},
}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": _FORMATTERS[env.str("DIALJURY_LOG_FORMAT", default="plain")]},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # The paths of refused requests hold workers' tokens, and say nothing about a fault of ours.
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "dialjury": {"level": env.str("DIALJURY_LOG_LEVEL", default="WARNING").upper()},
    },
}
