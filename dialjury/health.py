"""For a load balancer or a monitor: can this process serve, and is background work moving?"""

from datetime import timedelta

from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from dialjury.jobs.models import Job

LATE_AFTER = timedelta(minutes=10)


@require_safe
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """Late jobs leave the status at 200, since pages still work and a restart would not help."""
    long_ago = timezone.now() - LATE_AFTER
    late = Job.objects.filter(status=Job.Status.QUEUED, queue="default", run_after__lt=long_ago)
    try:
        return JsonResponse({"database": "ok", "jobs": "late" if late.exists() else "ok"})
    except DatabaseError:
        return JsonResponse({"database": "unreachable"}, status=503)
