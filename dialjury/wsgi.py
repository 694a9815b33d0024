import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

# Commands start faster for not loading pandas, SciPy, Arrow, Celery and the API. A web process
# would need them in the middle of somebody's request, so it loads them first.
PRELOADED = (
    "scoring.results.summary",
    "scoring.comparing.computing",
    "scoring.exports.csv",
    "scoring.prompts",
    "dialjury.api.v1",
    "dialjury.jobs.tasks",
    "dialjury.sqlite_queue",
)

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dialjury.settings")
application = get_wsgi_application()
for module in (settings.ROOT_URLCONF, *PRELOADED):
    import_module(module)
gc.freeze()  # Otherwise each full collection walks all of that, and stalls a request.
