"""Dialogs' recordings, for players and for models. Callers decide who may hear a dialog."""

import re
from collections.abc import Collection, Iterator

from django.core.files.storage import default_storage
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse

from annotation.models import Dialog, Recording
from dialjury.errors import InputError

_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")
_BLOCK_BYTES = 256 * 1024


def playable(dialogs: Collection[Dialog]) -> set[tuple[int, int | None]]:
    """The (dialog's pk, turn) that have a stored recording; the turn is None for a whole call.

    One query at most, and none for dialogs that name no recording.
    """
    named = {(d.pk, turn): name for d in dialogs for turn, name in _names(d).items()}
    if not named:
        return set()
    recordings = Recording.objects.visible().filter(dialog__in={pk for pk, _ in named})
    stored = set(recordings.values_list("dialog", "name"))
    return {place for place, name in named.items() if (place[0], name) in stored}


def read_audio(dialog_id: int, name: str) -> bytes:
    """The recording that this dialog has under this name. A name is never used as a path."""
    recording = Recording.objects.visible().filter(dialog=dialog_id, name=name).first()
    if recording is None:
        raise InputError(f"The recording “{name}” was not imported with its dialog.")
    with default_storage.open(recording.path) as file:
        return bytes(file.read())


def audio_response(request: HttpRequest, dialog: Dialog, turn: int | None) -> HttpResponseBase:
    """A turn's recording, or the whole call's. Players seek by asking for a range of bytes."""
    name = _names(dialog).get(turn, "")
    recording = Recording.objects.visible().filter(dialog=dialog, name=name).first()
    if recording is None:
        raise Http404
    size = default_storage.size(recording.path)
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, max-age=600"}
    wanted = _wanted_bytes(request.headers.get("Range", ""), size)
    if wanted is None:
        status, wanted = 200, range(size)
    elif not wanted:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    else:
        status = 206
        headers["Content-Range"] = f"bytes {wanted.start}-{wanted.stop - 1}/{size}"
    headers["Content-Length"] = str(len(wanted))
    return StreamingHttpResponse(
        _blocks(recording.path, wanted), recording.media_type, status, headers=headers
    )


def _names(dialog: Dialog) -> dict[int | None, str]:
    names: dict[int | None, str] = {None: dialog.audio} if dialog.audio else {}
    names.update((n, turn["audio"]) for n, turn in enumerate(dialog.turns) if turn.get("audio"))
    return names


def _wanted_bytes(header: str, size: int) -> range | None:
    """None for no range, or for several: HTTP lets a server answer those with the whole file."""
    match = _RANGE.fullmatch(header)
    if not match or not (match[1] or match[2]):
        return None
    if not match[1]:
        return range(max(0, size - int(match[2])), size)
    return range(int(match[1]), min(size, int(match[2] or size) + 1))


def _blocks(path: str, wanted: range) -> Iterator[bytes]:
    with default_storage.open(path) as file:
        file.seek(wanted.start)
        for start in wanted[::_BLOCK_BYTES]:
            yield file.read(min(_BLOCK_BYTES, wanted.stop - start))
