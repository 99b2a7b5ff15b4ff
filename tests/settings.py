"""The real settings, on a data folder of this process's own, with Celery jobs run in place."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from tests.support.services import SERVICES, database_url

FOLDER = Path(tempfile.mkdtemp(prefix="coral-tests-"))
atexit.register(shutil.rmtree, FOLDER, ignore_errors=True)
for name in [name for name in os.environ if name.startswith(("CORAL_", "GEMINI_CLI_", "TMUX"))]:
    del os.environ[name]
os.environ["CORAL_DATA_DIR"] = str(FOLDER / "data")
os.environ["CORAL_TMUX_SOCKET"] = str(FOLDER / "tmux")
if SERVICES:
    os.environ["CORAL_DATABASE_URL"] = database_url("postgres")
    # Each of xdist's processes has a Redis database of its own.
    number = os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")
    os.environ["CORAL_REDIS_URL"] = f"unix://{SERVICES}/redis?db={number}"

from coral_site.settings import *  # noqa: E402, F403
from coral_site.settings import DATABASES  # noqa: E402

if not SERVICES:
    # A file, since threads must share it.
    DATABASES["default"]["TEST"] = {"NAME": str(FOLDER / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
CELERY_TASK_ALWAYS_EAGER = CELERY_TASK_EAGER_PROPAGATES = True
# Or each test client would list the static files, and each admin user take a third of a second to make.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
ALLOWED_HOSTS = ["testserver", "localhost"]
CORAL_AGENT_ENVIRON = {"PATH": "/usr/bin:/bin", "HOME": str(FOLDER), "LANG": "C.UTF-8"}
