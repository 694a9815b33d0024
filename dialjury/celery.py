import os

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dialjury.settings")
TRANSPORT_ALIASES["sqla"] = "dialjury.sqlite_queue:Transport"

app = Celery("dialjury")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
