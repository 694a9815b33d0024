"""One study's answers as a table. This is how those that came without a corpus get out again."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import orjson
from django.db.models import TextField
from django.db.models.functions import Cast

from annotation.models import Study, Worker
from annotation.pseudonyms import Pseudonyms
from annotation.rows import chunks, raw_rows, to_json
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from dialjury.spreadsheets import MARK, as_csv

CHUNK = 5000
_BEFORE, _AFTER = ("item", "worker"), ("counted", "seconds", "created_at", "simulated")


def write(study: Study, path: Path, *, format: str, real_ids: bool, progress: Progress) -> None:
    names = _header(study)
    if format in ("csv", "table"):
        with path.open("w", encoding="utf-8", newline="") as text:
            text.write(MARK + as_csv([names]))
            text.writelines(map(as_csv, _rows(study, real_ids, _as_cell, progress)))
    elif format == "jsonl":
        with path.open("wb") as file:
            for rows in _rows(study, real_ids, lambda value: value, progress):
                file.writelines(
                    orjson.dumps(dict(zip(names, r, strict=True))) + b"\n" for r in rows
                )
    else:
        raise InputError(f"A study exports as csv or jsonl. For {format}, export its corpus.")


def _header(study: Study) -> list[str]:
    names = [question.name for question in study.questionnaire.questions]
    return [*_BEFORE, *(f"answer:{n}" if n in _BEFORE + _AFTER else n for n in names), *_AFTER]


def _rows(
    study: Study, real_ids: bool, cell: Callable[[Any], Any], progress: Progress
) -> Iterator[list[tuple[Any, ...]]]:
    pseudonyms, questions = Pseudonyms(study.project), study.questionnaire.questions
    yes, no, is_simulated = cell(True), cell(False), cell(study.is_simulated)
    item_named = cache(pseudonyms.in_name)
    workers: dict[int | None, str | None] = {None: None}

    @cache  # Few answers differ in their values.
    def replies(text: str) -> list[Any]:
        values = orjson.loads(text)
        return [cell(values.get(question.name)) for question in questions]

    answers = study.answers.visible().order_by("pk")
    all_pks = [pk for (pk,) in raw_rows(answers.values_list("pk"))]
    for number, pks in enumerate(chunks(all_pks, CHUNK)):
        progress(number * CHUNK, len(all_pks), "Writing the answers…")
        part = answers.filter(pk__range=(pks[0], pks[-1]))
        counted = {pk for (pk,) in raw_rows(part.counted().values_list("pk"))}
        columns = part.values_list(
            "pk", "item__key", "item__dialog__caller", "worker_id", Cast("values", TextField()),
            "seconds", Cast("created_at", TextField()),
        )  # fmt: skip
        rows = list(raw_rows(columns))
        for pk, worker in Worker.objects.in_bulk({row[3] for row in rows} - set(workers)).items():
            workers[pk] = worker.key if real_ids else pseudonyms.worker(worker.channel, worker.key)
        yield [
            (
                item if real_ids or not caller else item_named(item, caller),
                workers[worker_id],
                *replies(values),
                yes if pk in counted else no,
                seconds,
                f"{moment[:10]}T{moment[11:19]}Z",
                is_simulated,
            )
            for pk, item, caller, worker_id, values, seconds, moment in rows
        ]


def _as_cell(value: Any) -> Any:
    return to_json(value) if isinstance(value, list | bool) else value
