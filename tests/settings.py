import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="dialjury-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["DIALJURY_HOME"] = _home
os.environ.pop("DIALJURY_URL", None)
os.environ.pop("REDIS_URL", None)
# Not an address, so that a test without the stand-in reaches nothing.
os.environ["PROLIFIC_API_URL"] = "none:"
# Tests never touch a site's own database. TEST_DATABASE_URL runs them on PostgreSQL.
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")

from dialjury.settings import *  # noqa: E402, F403
from dialjury.settings import DATABASES, HOME  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, not memory, so that threads and live servers share it as they do in use.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "tests.sqlite3")}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
