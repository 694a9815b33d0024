"""Worker pages follow the browser's language, where there is a translation for it."""

from django.http import HttpRequest, HttpResponseBase
from django.utils import translation

from dialjury.policy import View


def worker_language(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith("/work/") or "HTTP_ACCEPT_LANGUAGE" not in request.META:
            return get_response(request)
        with translation.override(translation.get_language_from_request(request)):
            return get_response(request)

    return middleware
