"""Celery: its broker, and what is done by the clock."""

import ssl

from harken.settings.base import BROKER_DIR
from harken.settings.database import checked_url

if REDIS_URL := checked_url("REDIS_URL", "redis", "rediss"):
    CELERY_BROKER_URL = REDIS_URL
    CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object] = {
        "ack_emulation": False,  # the job table knows what is owed
        "socket_connect_timeout": 3,
        "socket_timeout": 10,
        "socket_keepalive": True,
    }
    if REDIS_URL.startswith("rediss:"):  # kombu would trust any certificate
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
else:
    CELERY_BROKER_URL = "localhost"  # unused, but kombu warns without a host
    CELERY_BROKER_TRANSPORT = "harken.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": BROKER_DIR,
        "data_folder_out": BROKER_DIR,
        "control_folder": BROKER_DIR,
        "polling_interval": 0.03,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_DB_REUSE_MAX = 1000  # tasks on one connection to the database
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # or it warns; none qualifies
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "chores"
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False
CELERY_BEAT_SCHEDULE = {
    "sweep": {"task": "chores.sweep", "schedule": 3},
    "expire": {"task": "chores.expire", "schedule": 10},
    "shadow": {"task": "chores.shadow", "schedule": 10},
    "deliver": {"task": "chores.deliver", "schedule": 5},
    "resume repaired": {"task": "chores.resume_repaired", "schedule": 10},
    "care": {"task": "chores.care", "schedule": 60},
    "chase": {"task": "chores.chase", "schedule": 300},
    "check feeds": {"task": "chores.check_feeds", "schedule": 30},
    "checkups": {"task": "chores.checkups", "schedule": 300},
    "fold": {"task": "chores.fold", "schedule": 300},
    "retention": {"task": "chores.retention", "schedule": 60},
    "tidy": {"task": "chores.tidy", "schedule": 300},
}
