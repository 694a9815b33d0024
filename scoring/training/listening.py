"""Measuring the users' recorded turns, once, for the models that listen."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from annotation.formats.dialog import DialogData
from annotation.models import Corpus, Dialog, Recording
from annotation.rows import chunks
from dialjury.jobs.queue import Progress
from dialjury.jobs.sharing import share
from scoring.estimators import explanation
from scoring.features.voice import clips
from scoring.features.voice.clips import Voice
from scoring.features.voice.sound import Span
from scoring.models import Clip

N_DIALOGS_PER_PART = 50
MAX_THREADS = 8
_OUTCOMES = {
    clips.HEARD: "Heard",
    clips.SILENT: "Silent, or without a voice",
    clips.SHORT: "Shorter than a tenth of a second",
    clips.BROKEN: "Broken",
    clips.MISSING: "Named, but not imported",
}


def listen_to(corpus: Corpus, progress: Progress) -> dict[str, int]:
    """Fill the cache, and count the corpus's clips by outcome. Empty if it has no recordings."""
    if not Recording.objects.visible().filter(dialog__corpus=corpus).exists():
        return {}
    dialog_ids = corpus.dialogs.visible().order_by("pk").values_list("pk", flat=True)
    parts = [{"dialog_ids": list(chunk)} for chunk in chunks(dialog_ids, N_DIALOGS_PER_PART)]
    counts = Counter(dict.fromkeys(_OUTCOMES, 0))
    for found in share(f"{__name__}.listen", parts, progress, "Listening to the recordings"):
        counts.update(found)
    return dict(counts)


def listen(dialog_ids: Sequence[int]) -> dict[str, int]:
    return _measure(dict(Dialog.objects.filter(pk__in=dialog_ids).documents()))


def voices_in(dialogs: Sequence[tuple[int, DialogData]]) -> dict[int, dict[int, Voice]]:
    """By dialog and turn, from the cache, which is filled where it must be."""
    voices: dict[int, dict[int, Voice]] = defaultdict(dict)
    recorded = [(pk, dialog) for pk, dialog in dialogs if clips.clips_of(dialog)]
    for chunk in map(dict, chunks(recorded, N_DIALOGS_PER_PART)):
        _measure(chunk)
        heard = _cached(chunk).filter(outcome=clips.HEARD).order_by("turn")
        for pk, turn, measures in heard.values_list("recording__dialog", "turn", "measures"):
            voices[pk][turn] = Voice.from_bytes(bytes(measures))
    return voices


def _cached(dialogs: Mapping[int, DialogData]) -> QuerySet[Clip]:
    return Clip.objects.filter(recording__dialog__in=list(dialogs), version=clips.VERSION)


def _measure(dialogs: Mapping[int, DialogData]) -> dict[str, int]:
    cached = _cached(dialogs).values_list("recording__dialog", "turn", "outcome")
    outcomes = {(pk, turn): outcome for pk, turn, outcome in cached}
    stored = Recording.objects.visible().filter(dialog__in=list(dialogs))
    recordings = {(recording.dialog_id, recording.name): recording for recording in stored}
    wanted, n_clips = {}, 0
    for pk, dialog in dialogs.items():
        for name, spans in clips.clips_of(dialog).items():
            n_clips += len(spans)
            new = {turn: span for turn, span in spans.items() if (pk, turn) not in outcomes}
            if new and (pk, name) in recordings:
                wanted[recordings[pk, name]] = new
    # Decoding, the transforms and waiting for S3 all release the interpreter's lock.
    with ThreadPoolExecutor(min(MAX_THREADS, os.cpu_count() or 1)) as pool:
        measured = [clip for found in pool.map(_clips, wanted, wanted.values()) for clip in found]
    Clip.objects.bulk_create(measured, batch_size=200, ignore_conflicts=True)
    counts = Counter([*outcomes.values(), *(clip.outcome for clip in measured)])
    return {**counts, clips.MISSING: n_clips - counts.total()}


def _clips(recording: Recording, spans: Mapping[int, Span]) -> list[Clip]:
    with default_storage.open(recording.path) as file:
        found = clips.measure(file.read(), spans)
    return [
        Clip(
            recording_id=recording.pk,
            turn=turn,
            version=clips.VERSION,
            outcome=clips.HEARD if isinstance(voice, Voice) else voice,
            measures=voice.to_bytes() if isinstance(voice, Voice) else b"",
        )
        for turn, voice in found.items()
    ]


def clip_sections(counts: Mapping[str, int]) -> list[explanation.Section]:
    note = (
        "The users' recorded turns in the whole corpus. Only those that were heard count; a whole "
        "call's recording is used for the turns that have a start and an end."
    )
    rows = [(title, counts[name]) for name, title in _OUTCOMES.items() if name in counts]
    return [explanation.table("Recordings", ["Clips", "Number"], rows, note)] if rows else []
