"""Finding each user turn's clip, and measuring it or saying why that cannot be done."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from annotation.formats.dialog import DialogData
from scoring.features.examples import Example
from scoring.features.voice.frames import N_CEPSTRA, STEP, WIDTH, speech_frames
from scoring.features.voice.sound import Samples, Span, decoded
from scoring.features.voice.summary import VOICE_FEATURES, summary_of

# Of the measures. Cached ones of another version are worked out again.
VERSION = 1
MIN_FRAMES, MIN_VOICED_FRAMES = 10, 3
MAX_KEPT_FRAMES = 1000
HEARD, SILENT, SHORT, BROKEN, MISSING = "heard", "silent", "short", "broken", "missing"


@dataclass(frozen=True)
class Voice:
    summary: Samples  # The values of `VOICE_FEATURES`.
    plp: NDArray[np.float16]  # A row per frame of speech, for the first ten seconds of it.

    def to_bytes(self) -> bytes:
        return self.summary.astype("<f4").tobytes() + self.plp.astype("<f2").tobytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        summary = np.frombuffer(content, "<f4", len(VOICE_FEATURES))
        plp = np.frombuffer(content, "<f2", offset=summary.nbytes)
        return cls(summary, plp.reshape(-1, N_CEPSTRA))


def clips_of(dialog: DialogData) -> dict[str, dict[int, Span]]:
    """By recording, the user turns in it: one with its own, or those timed in the whole call's."""
    clips: dict[str, dict[int, Span]] = defaultdict(dict)
    for number, turn in enumerate(dialog["turns"]):
        if turn["speaker"] != "user":
            continue
        if turn.get("audio"):
            clips[turn["audio"]][number] = None
        elif dialog.get("audio") and "start" in turn and "end" in turn:
            clips[dialog["audio"]][number] = turn["start"], turn["end"]
    return clips


def measure(content: bytes, spans: Mapping[int, Span]) -> dict[int, Voice | str]:
    """By turn, its voice, or else why it is skipped."""
    return dict(zip(spans, map(_voice, decoded(content, list(spans.values()))), strict=True))


def _voice(samples: Samples | None) -> Voice | str:
    if samples is None:
        return BROKEN
    if len(samples) < WIDTH + (MIN_FRAMES - 1) * STEP:
        return SHORT
    frames = speech_frames(samples)
    if frames is None or frames.is_voiced.sum() < MIN_VOICED_FRAMES:
        return SILENT
    if len(frames.numbers) < MIN_FRAMES:
        return SHORT
    return Voice(summary_of(frames), frames.plp[:MAX_KEPT_FRAMES].astype(np.float16))


def voices_of(examples: Sequence[Example]) -> list[Mapping[int, Voice]]:
    """For each example, the voices of its dialog's user turns, without those that are skipped.

    The trainer brings them from its cache. In a notebook they are measured here, once.
    """
    by_dialog: dict[int, Mapping[int, Voice]] = {}
    found = []
    for example in examples:
        if example.voices is None:
            if id(example.dialog) not in by_dialog:
                by_dialog[id(example.dialog)] = _heard(example.dialog, example.read_file)
            example.voices = by_dialog[id(example.dialog)]
        found.append(example.voices)
    return found


def _heard(dialog: DialogData, read_file: Callable[[str], bytes]) -> dict[int, Voice]:
    return {
        turn: voice
        for name, spans in clips_of(dialog).items()
        for turn, voice in measure(read_file(name), spans).items()
        if isinstance(voice, Voice)
    }
