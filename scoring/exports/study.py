"""One study's answers as a table. This is how those that came without a corpus get out again."""

import csv
import io
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import orjson

from annotation.importing.rows import chunks, to_json
from annotation.models import Study
from annotation.pseudonyms import Pseudonyms, replaced_in_name
from dialjury.errors import InputError
from scoring.exports.formulas import as_inert

CHUNK = 5000
_BEFORE, _AFTER = ("item", "worker"), ("counted", "seconds", "created_at", "simulated")


def write(study: Study, path: Path, *, format: str, real_ids: bool) -> None:
    if format in ("csv", "table"):
        with path.open("w", encoding="utf-8", newline="") as text:
            text.writelines(csv_lines(study, real_ids=real_ids))
    elif format == "jsonl":
        names = _header(study)
        with path.open("wb") as file:
            for row in _rows(study, real_ids):
                file.write(orjson.dumps(dict(zip(names, row, strict=True))) + b"\n")
    else:
        raise InputError(f"A study exports as csv or jsonl. For {format}, export its corpus.")


def csv_lines(study: Study, *, real_ids: bool = False) -> Iterator[str]:
    yield "\ufeff" + _as_csv([_header(study)])  # Without the mark, Excel garbles all but ASCII.
    yield from map(_as_csv, chunks(_rows(study, real_ids), CHUNK))


def _header(study: Study) -> list[str]:
    names = [question.name for question in study.questionnaire.questions]
    return [*_BEFORE, *(f"answer:{n}" if n in _BEFORE + _AFTER else n for n in names), *_AFTER]


def _rows(study: Study, real_ids: bool) -> Iterator[list[Any]]:
    pseudonyms, questions = Pseudonyms(study.project), study.questionnaire.questions
    worker_named, caller_named = cache(pseudonyms.worker), cache(pseudonyms.caller)
    answers = study.answers.visible().order_by("pk")
    for pks in chunks(list(answers.values_list("pk", flat=True)), CHUNK):
        part = answers.filter(pk__range=(pks[0], pks[-1]))
        counted = set(part.counted().values_list("pk", flat=True))
        rows = part.values_list(
            "pk", "item__key", "item__dialog__caller", "worker__channel", "worker__key",
            "values", "seconds", "created_at",
        )  # fmt: skip
        for pk, item, caller, channel, worker, values, seconds, moment in rows:
            if not real_ids:
                item = replaced_in_name(item, caller, caller_named(caller)) if caller else item
                worker = worker and worker_named(channel, worker)
            replies = (values.get(question.name) for question in questions)
            stamp = f"{moment:%Y-%m-%dT%H:%M:%SZ}"
            yield [item, worker, *replies, pk in counted, seconds, stamp, study.is_simulated]


def _as_csv(rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list | bool):
        return to_json(value)
    return as_inert(value) if isinstance(value, str) else value
