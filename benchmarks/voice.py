"""Anger and gender on RAVDESS, with speakers never on both sides, and the features' speed.

python -m benchmarks.voice [speed] [anger] [gender]
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import soundfile

from benchmarks.corpora import DATA, read_dialogs
from scoring.estimators import validation
from scoring.estimators.analyses import accuracy_per_turn
from scoring.estimators.registry import entries_for
from scoring.estimators.targets import TARGETS
from scoring.features.examples import Example, as_logged
from scoring.features.voice.clips import measure, voices_of

RAVDESS = DATA / "ravdess/ravdess.zip"
N_THREADS = 2


def speed(clips: list[bytes]) -> None:
    seconds = sum(soundfile.info(BytesIO(clip)).duration for clip in clips)
    wall, cpu = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(N_THREADS) as pool:
        list(pool.map(lambda clip: measure(clip, {0: None}), clips))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{seconds:.0f} s of audio: {seconds / wall:.0f}× real time on {N_THREADS} threads")
    print(f"{seconds / cpu:.0f}× per second of CPU time")


def report(title: str, data: validation.Dataset, names: tuple[str, ...] = ()) -> None:
    for entry in entries_for(data.target.name):
        if names and entry.name not in names:
            continue
        held_out = validation.out_of_fold(entry.build(), data, data.folds())
        figures = validation.measure(data, held_out)
        if data.target.name == "gender":
            figures["accuracy_per_turn"] = accuracy_per_turn(data, held_out)
        low, high = validation.intervals(data, held_out)["uar"]
        shown = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
        print(f"{title}, {entry.name}: {shown}; uar from {low:.2f} to {high:.2f}", flush=True)


def main() -> None:
    wanted = sys.argv[1:] or ["speed", "anger", "gender"]
    with ZipFile(RAVDESS) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if name.endswith(".flac")}
    if "speed" in wanted:
        speed(list(files.values()))
    if wanted == ["speed"]:
        return
    dialogs = read_dialogs(RAVDESS)
    calls = [Example(as_logged(dialog), read_file=files.__getitem__) for dialog in dialogs]
    places = [
        (call, n) for call, voices in zip(calls, voices_of(calls), strict=True) for n in voices
    ]
    if "anger" in wanted:
        labels = {call: dialog["turns"] for call, dialog in zip(calls, dialogs, strict=True)}
        y = np.array([labels[call][n]["labels"]["anger"] for call, n in places], dtype=float)
        turns = [Example(call.dialog, n, voices=call.voices) for call, n in places]
        report("Anger", validation.Dataset(TARGETS["anger"], turns, y))
        alone = [Example(call.dialog, n, voices={n: call.voices[n]}) for call, n in places]
        report("Anger, each clip alone", validation.Dataset(TARGETS["anger"], alone, y), ("auto",))
    if "gender" in wanted:
        y = np.array([TARGETS["gender"].encode(d["labels"]["gender"]) for d in dialogs], float)
        report("Gender", validation.Dataset(TARGETS["gender"], calls, y))


if __name__ == "__main__":
    main()
