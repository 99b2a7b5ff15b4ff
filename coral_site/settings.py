"""One set of settings for both modes. CORAL_DATABASE_URL and CORAL_REDIS_URL alone tell them apart."""

import hashlib
import os
import secrets
from pathlib import Path

import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP
from filelock import FileLock

from coral_board import home
from coral_site import variables as parse
from coral_site.logs import one_line_for_an_outage
from coral_site.variables import read
from core import limits

django_stubs_ext.monkeypatch()
BASE_DIR = Path(__file__).resolve().parent.parent

CORAL_DATA_DIR = home.data_dir()
CORAL_DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
CORAL_DATA_DIR.chmod(0o700)
CORAL_TMUX_SOCKET = read("CORAL_TMUX_SOCKET", str, "coral")
CORAL_REDIS_URL = read("CORAL_REDIS_URL", parse.redis_url, "")
CORAL_TRUST_LOCAL = read("CORAL_TRUST_LOCAL", parse.switch, False)
CORAL_WEB_THREADS = read("CORAL_WEB_THREADS", parse.count, 4)
CORAL_WEBHOOK_NETWORKS = read("CORAL_WEBHOOK_NETWORKS", parse.networks, [])
CORAL_PUBLIC_URL = read("CORAL_PUBLIC_URL", parse.origin, "")
CORAL_TLS_CERT = read("CORAL_TLS_CERT", str, "")
CORAL_TLS_KEY = read("CORAL_TLS_KEY", str, "")
CORAL_LOCAL_PORT = read("CORAL_LOCAL_PORT", parse.count, 0)
# What launched agents inherit. It is copied here because Django goes on to set TZ.
CORAL_AGENT_ENVIRON = dict(os.environ)

with FileLock(CORAL_DATA_DIR / "keys.lock"):
    if not (CORAL_DATA_DIR / "secret.key").exists():
        home.write_private(CORAL_DATA_DIR / "secret.key", secrets.token_urlsafe(50))
        home.sync_path(CORAL_DATA_DIR)
SECRET_KEY = read("CORAL_SECRET_KEY", str, (CORAL_DATA_DIR / "secret.key").read_text())

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *read("CORAL_ALLOWED_HOSTS", parse.hosts, [])]
if CORAL_PUBLIC_URL:
    ALLOWED_HOSTS += parse.hosts(CORAL_PUBLIC_URL)
    CSRF_TRUSTED_ORIGINS = [CORAL_PUBLIC_URL]
if CORAL_PUBLIC_URL and CORAL_TRUST_LOCAL:
    raise ImproperlyConfigured(
        "Behind a proxy any caller may look local. Drop --trust-local or CORAL_PUBLIC_URL."
    )
if CORAL_TLS_KEY and not CORAL_TLS_CERT:
    raise ImproperlyConfigured("A TLS key needs its certificate: add --tls-cert or CORAL_TLS_CERT.")
# Browsers share cookies between ports, so two servers on one machine need different names for theirs.
SESSION_COOKIE_NAME = f"coral_{hashlib.sha256(SECRET_KEY.encode()).hexdigest()[:8]}"
CSRF_COOKIE_NAME = f"{SESSION_COOKIE_NAME}_csrf"
LOGIN_URL = "login"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES

INSTALLED_APPS = [
    "coral_site",
    "dashboard",
    "health",
    "teams",
    "tasks",
    "threads",
    "boards",
    "agents",
    "core",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_celery_beat",
    "drf_spectacular",
    "rest_framework",
]
MIDDLEWARE = [
    "core.middleware.own_site_only",
    "django.middleware.security.SecurityMiddleware",
    "core.middleware.require_database_file",
    "core.middleware.token_calls_skip_the_rest",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}
ROOT_URLCONF = "coral_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

USE_I18N = False
TIME_ZONE = "UTC"

if POSTGRESQL := read("CORAL_DATABASE_URL", parse.database, {}):
    DATABASES = {"default": {**POSTGRESQL, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": CORAL_DATA_DIR / "coral.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # On macOS, only `fullfsync` flushes the drive's cache.
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON",
                # A deferred transaction that finds a writer ahead of it fails at once, whatever the timeout.
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
            },
        }
    }

# "default" is private to a process. "shared" connects requests and jobs. `coral doctor` reads "heartbeat".
LOCAL_CACHE = {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 10_000}}
if CORAL_REDIS_URL:
    REDIS_OPTIONS = {"socket_connect_timeout": 1, "socket_timeout": 2}
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "core.channel_layer.RedisChannelLayer",
            "CONFIG": {"url": CORAL_REDIS_URL, **REDIS_OPTIONS},
        }
    }
    REDIS_CACHE = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": CORAL_REDIS_URL,
        "OPTIONS": REDIS_OPTIONS,
    }
    CACHES = {"default": LOCAL_CACHE, "shared": REDIS_CACHE, "heartbeat": REDIS_CACHE}
    CELERY_BROKER_URL = parse.as_celery_spells_it(CORAL_REDIS_URL)
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 1, "socket_timeout": 5, "max_retries": 0}
    CELERY_BROKER_CONNECTION_MAX_RETRIES = None
    CELERY_WORKER_ENABLE_PREFETCH_COUNT_REDUCTION = False
    # One try more, for a connection that Redis dropped when it restarted.
    CELERY_TASK_PUBLISH_RETRY_POLICY = {"max_retries": 1, "interval_start": 0, "interval_step": 0}
else:
    CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}
    CACHES = {
        "default": LOCAL_CACHE,
        "shared": {**LOCAL_CACHE, "LOCATION": "shared"},
        "heartbeat": {
            "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
            "LOCATION": str(CORAL_DATA_DIR / "heartbeat"),
        },
    }
    CELERY_BROKER_URL = "memory://localhost/"
    CELERY_BROKER_TRANSPORT = "core.broker:Transport"
# Acknowledgements are sent between polls, so any limit would stall the queue behind them.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_TASK_DEFAULT_QUEUE = "general"
CELERY_TASK_IGNORE_RESULT = True
CELERY_RESULT_EXPIRES = None
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULER = "core.scheduler:Scheduler"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["agents.auth.CallerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["agents.auth.CallerIsAdmitted"],
    "DEFAULT_THROTTLE_CLASSES": ["agents.auth.AgentWriteThrottle"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["core.rendering.PrintableJSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "core.rendering.JSONWhateverIsAccepted",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "core.rendering.handle_exception",
    "DATETIME_FORMAT": "%Y-%m-%dT%H:%M:%SZ",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Coral",
    "VERSION": "1",
    "SERVE_PERMISSIONS": ["agents.auth.CallerIsAdmitted"],
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "formatter": "plain",
            "filters": [one_line_for_an_outage],
        }
    },
    "root": {"handlers": ["console"], "level": read("CORAL_LOG_LEVEL", parse.log_level, "WARNING")},
    "loggers": {
        # A refused request is the caller's news, and a login link must stay out of the log.
        "django": {"handlers": [], "level": "ERROR"},
    },
}
