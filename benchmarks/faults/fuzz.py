"""Give each file reader damaged files. Anything but success or an InputError is a fault.

So is a crash of the process, a file that takes seconds, or a message that a job's row could not
hold. Some files are imported as well as read, since a value may pass a reader and yet be more than
the database can store.
"""

import multiprocessing
import resource
import signal
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from django.db import connection, transaction

from annotation.collected.storing import import_answers
from annotation.formats.answers import Layout, read_answers
from annotation.formats.files import File
from annotation.formats.registry import READERS, Reading
from annotation.formats.sources import open_source
from annotation.importing import import_files
from annotation.questionnaires.loading import from_file, from_yaml, to_yaml
from benchmarks.faults.damage import damaged, packed
from benchmarks.faults.samples import ANSWERS, CORPORA, GOLD, LEXICONS, QUESTIONNAIRES, Sample
from dialjury.accounts.projects import project_named
from dialjury.errors import InputError
from scoring.features.affect.lexicons import lexicon_in, lexicon_text
from scoring.results.answer_files import ratings_by_question
from scoring.results.gold_files import with_gold_file
from scoring.stats.ratings import Level, make_ratings

SAMPLES = CORPORA | {"archives": CORPORA["jsonl"], "answers": ANSWERS, "yaml": QUESTIONNAIRES}
SAMPLES |= {"gold": GOLD, "lexicon": LEXICONS}
MAX_CASE_SECONDS, MAX_MEMORY_BYTES, SHARE_STORED = 5, 3 * 2**30, 0.15


def run(
    *, seconds: float, cases: int, readers: list[str] | None, keep: str | None, seed: int
) -> dict[str, Any]:
    assert set(READERS) <= set(SAMPLES), f"No samples for {set(READERS) - set(SAMPLES)}"
    counts, faults = {}, {}
    for reader in readers or SAMPLES:
        for sample in SAMPLES[reader]:  # Damage proves little unless the whole file is read.
            _read(reader, sample, is_stored=True)
        counts[reader], found = _watched(reader, partial(_case, seed, reader), seconds, cases)
        for fault, number in found.items():
            faults.setdefault(fault, f"{reader}-{number}")
            for name, content in _case(seed, reader, number)[0].items() if keep else ():
                (folder := Path(keep or "", f"{reader}-{number}")).mkdir(
                    parents=True, exist_ok=True
                )
                (folder / name).write_bytes(content)
    return {"readers": counts, "faults": [f"{case}: {fault}" for fault, case in faults.items()]}


def _case(seed: int, reader: str, number: int) -> tuple[Sample, bool]:
    rng = Random(f"{seed} {reader} {number}")
    files = dict(rng.choice(SAMPLES[reader]))
    files = packed(files, rng) if reader == "archives" else files
    for _ in range(rng.choice([1, 1, 1, 2, 2, 4])):
        name = rng.choice(list(files))
        files[name] = damaged(name, files[name], rng)
    return files, rng.random() < SHARE_STORED


def _read(reader: str, sample: Sample, *, is_stored: bool) -> None:
    files = [File.of(name, content) for name, content in sample.items()]
    if reader == "yaml":
        questionnaire = from_file(files[0])
        assert not is_stored or from_yaml(to_yaml(questionnaire)) == questionnaire
    elif reader == "gold":
        level: Level = "interval" if is_stored else "ordinal"
        with_gold_file(make_ratings(list("112"), list("aba"), [3, 4, 1.5], level=level), files[0])
    elif reader == "lexicon":
        text = lexicon_text(files[0])
        assert len(lexicon_in(text)) == text.count("\n")
    elif is_stored:
        project = project_named("default")
        with transaction.atomic():
            if reader == "answers":
                import_answers(project, "fuzz", read_answers(files[0], Layout()))
            else:
                import_files(project, "fuzz", files)
            transaction.set_rollback(True)
    elif reader == "answers":
        ratings_by_question(read_answers(files[0], Layout()), level="ordinal")
    else:
        with open_source(files) as source:
            list(Reading(source))


def _is_read(reader: str, sample: Sample, *, is_stored: bool) -> bool:
    try:
        _read(reader, sample, is_stored=is_stored)
    except InputError as error:
        assert b"\0" not in str(error).encode()
        return False
    return True


def _watched(
    reader: str, case: Callable[[int], tuple[Sample, bool]], seconds: float, n_cases: int
) -> tuple[dict[str, float], dict[str, int]]:
    """The cases run in a child process, and a new one goes on after a crash."""
    context = multiprocessing.get_context("fork")
    begun, n_read, spent = context.RawValue("q"), context.RawValue("q"), context.RawValue("d")
    reports, found = context.SimpleQueue(), dict[str, int]()

    def fuzz() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        started, seen = time.process_time() - spent.value, set(found)
        while spent.value < seconds and begun.value < n_cases:
            begun.value += 1
            files, is_stored = case(begun.value)
            signal.setitimer(signal.ITIMER_PROF, MAX_CASE_SECONDS)  # Its signal ends the process.
            try:
                n_read.value += _is_read(reader, files, is_stored=is_stored)
            except BaseException as error:  # A panic in Rust is no Exception.
                if (place := _place_of(error)) not in seen:
                    seen.add(place)
                    reports.put((place, begun.value))
            spent.value = time.process_time() - started

    connection.close()
    while spent.value < seconds and begun.value < n_cases:
        (child := context.Process(target=fuzz)).start()
        while child.is_alive() or not reports.empty():
            child.join(0.2)
            while not reports.empty():
                found.setdefault(*reports.get())
        if child.exitcode:
            found.setdefault(f"The process ended with {child.exitcode} in {reader}", begun.value)
    return {"cases": begun.value, "read": n_read.value, "seconds": round(spent.value, 1)}, found


def _place_of(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "site-packages" not in frame.filename]
    frame = [frame for frame in ours if "/lib/python" not in frame.filename][-1]
    return f"{type(error).__name__} in {Path(frame.filename).name}:{frame.lineno} ({frame.name})"
