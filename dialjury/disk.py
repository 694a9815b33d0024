"""A full disk, however it shows, becomes one clear message."""

import errno
import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

DISK_FULL = "The site's disk is full, so this was not stored. Whoever runs it must free some space."


def is_disk_full(error: BaseException | None) -> bool:
    while error is not None:
        if (
            getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
            or getattr(error, "sqlite_errorname", None) in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")
            or getattr(error, "sqlstate", None) == "53100"  # PostgreSQL's disk_full.
        ):
            return True
        error = error.__cause__ or error.__context__
    return False


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's last resort, which also sees what fails while an upload is being received."""
    if is_disk_full(sys.exception()):
        return HttpResponse(render_to_string("507.html", {"cause": DISK_FULL}), status=507)
    return HttpResponse(render_to_string("500.html"), status=500)
