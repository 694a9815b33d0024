"""An item as a batch's options allow workers to see and hear it."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.utils.safestring import SafeString

from annotation.audio import audio_response
from annotation.models import Item
from annotation.presenting import audible, worker_view
from hits.models import Batch
from hits.quality.options import options_of


def batch_view(batch: Batch, item: Item, page_path: str, **details: Any) -> SafeString:
    """`worker_view`, with recordings under the page's own path, if one is given."""

    def audio_url(turn: int | None) -> str:
        return f"{page_path}audio/" if turn is None else f"{page_path}audio/{turn}/"

    options = options_of(batch)
    plays = options.audio and page_path
    return worker_view(
        item, mask=not options.unmasked, audio_url=audio_url if plays else None, **details
    )


def play(request: HttpRequest, batch: Batch, item: Item, turn: int | None) -> HttpResponseBase:
    options = options_of(batch)
    if not (options.audio and item.dialog and turn in audible(item, mask=not options.unmasked)):
        raise Http404
    return audio_response(request, item.dialog, turn)
