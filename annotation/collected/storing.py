"""Adding a table's answers to a study, all or nothing."""

from collections import defaultdict
from functools import partial
from typing import Any
from uuid import uuid4

from django.db import connection, transaction
from django.db.models import Max, TextField
from django.db.models.functions import Cast
from django.utils import timezone
from orjson import loads

from annotation.collected.places import Place, places_in
from annotation.collected.restoring import with_real_ids
from annotation.collected.values import values_of
from annotation.formats.answers import Sheet
from annotation.formats.answers.sheet import listed
from annotation.formats.dialog import MAX_NAME_LENGTH
from annotation.importing.ratings import canonical
from annotation.importing.workers import workers_named
from annotation.models import Answer, Corpus, Item, Study
from annotation.questionnaires import Questionnaire, Unit
from annotation.rows import chunks, insert_rows, to_json
from annotation.signals import answers_imported
from annotation.studies import building, check_study_name, hidden_study
from dialjury.accounts.models import Project
from dialjury.errors import InputError
from dialjury.jobs.queue import Progress
from dialjury.locks import locked

ROWS_PER_COMMIT = 10_000

_FIELDS = ("item", "worker", "values", "position")
_DETAILS = ("state", "seconds", "created_at", "meta")


def import_answers(
    project: Project,
    name: str,
    sheet: Sheet,
    *,
    corpus: Corpus | None = None,
    questionnaire: Questionnaire | None = None,
    scale: str = "",
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Returns the `study`'s key, how many `answers` were added or `skipped`, and a `summary`.

    Rejected answers are stored as such, and are among the skipped, since they do not count.
    """
    name, progress = name.strip(), progress or Progress()
    waiting = partial(progress, 0, 0, "Waiting for another import into this study")
    with locked(f"answers {project.pk}/{name}", waiting):
        return _import(project, name, sheet, corpus, questionnaire, scale, progress)


def _import(
    project: Project,
    name: str,
    sheet: Sheet,
    corpus: Corpus | None,
    questionnaire: Questionnaire | None,
    scale: str,
    progress: Progress,
) -> dict[str, Any]:
    study = project.studies.filter(name=name).first()
    if study:
        _check_fit(study, corpus, questionnaire)
        corpus, questionnaire = study.corpus, study.questionnaire
        scale = scale or study.selection.get("scale", "")
    else:
        check_study_name(name)
    _check_real(sheet)
    sheet = with_real_ids(sheet, study, corpus)
    for cells in (sheet.items, sheet.workers):
        if len(longest := max(cells, key=len)) > MAX_NAME_LENGTH:
            place = sheet.place(cells.index(longest))
            raise InputError(f"{place}: an id can have at most {MAX_NAME_LENGTH} characters.")
    places: dict[str, Place] = (
        places_in(corpus, sheet) if corpus else dict.fromkeys(sheet.items, (None, None))
    )
    unit: Unit = "dialog" if next(iter(places.values()))[1] is None else "turn"
    if corpus and questionnaire and (questionnaire.unit == "dialog") != (unit == "dialog"):
        raise InputError(
            f"The questionnaire asks about {questionnaire.unit}s, but the file rates {unit}s. "
            "A column “turn” numbers turns, from 0."
        )
    values = values_of(sheet, questionnaire, unit, scale)
    spec, selection = values.questionnaire.to_spec(), {"scale": scale} if scale else {}
    fields = {"project": project, "corpus": corpus, "spec": spec, "selection": selection}
    with hidden_study(**fields) if study else building(name, **fields) as draft:
        study = study or draft
        counts, reviewed = _store(study, draft, sheet, values.texts, places, progress)
        if draft is not study:
            _join(study, draft, reviewed)
    study.touch()
    sentences = [
        sheet.description,
        f"Left out {listed(values.left_out)}: not in the questionnaire." * bool(values.left_out),
        f"Answers added: {counts['added']:,}." if counts["added"] else "Nothing was added.",
        f"Already in the study: {counts['known']:,}." * bool(counts["known"]),
        f"Rejected, and so not counted: {counts['rejected']:,}." * bool(counts["rejected"]),
        f"Approved or rejected since: {counts['reviewed']:,}." * bool(counts["reviewed"]),
    ]
    return {
        "study": study.pk,
        "answers": counts["added"],
        "skipped": len(sheet.items) - counts["added"],
        "summary": " ".join(filter(None, sentences)),
    }


def _check_real(sheet: Sheet) -> None:
    if sheet.table.find("simulated") is not None:
        marks = [cell.lower() for cell in sheet.table.column("simulated")]
        if "true" in marks:
            place = sheet.table.place(marks.index("true"))
            raise InputError(f"{place}: a simulated answer cannot join a real study.")


def _check_fit(study: Study, corpus: Corpus | None, questionnaire: Questionnaire | None) -> None:
    if study.batches.exists() or study.is_simulated:
        cause = "is simulated" if study.is_simulated else "collects its own answers"
    elif corpus and corpus != study.corpus:
        cause = f"is not about the corpus “{corpus}”"
    elif questionnaire and questionnaire != study.questionnaire:
        cause = "has another questionnaire"
    else:
        return
    raise InputError(f"The study “{study}” {cause}. Give these answers another study name.")


@transaction.atomic
def _join(study: Study, draft: Study, reviewed: dict[str, list[int]]) -> None:
    """Hand over the rows, which is far shorter than storing them: workers wait only for this."""
    # The update finds answers that came in between, as with a corpus.
    same = Study.objects.filter(pk=study.pk, revision=study.revision)
    if not same.update(spec=draft.spec, revision=study.revision + 1):
        raise InputError(f"“{study}” has just gained other answers. Import these again.")
    draft.items.update(study=study)
    draft.answers.update(study=study)
    draft.delete()
    for state, pks in reviewed.items():
        for some in chunks(pks, 2000):
            Answer.objects.filter(pk__in=some).update(state=state)
    answers_imported.send(Study, study=study)


def _store(
    study: Study,
    draft: Study,
    sheet: Sheet,
    texts: list[str],
    places: dict[str, Place],
    progress: Progress,
) -> tuple[dict[str, int], dict[str, list[int]]]:
    """Put into `draft` what `study` lacks. Returns counts, and known answers by their new state.

    Raters may be unknown or repeat, so equal answers are matched one by one.
    """
    answered = {item for item, text in zip(sheet.items, texts, strict=True) if text}
    items = _items(
        study, draft, {item: place for item, place in places.items() if item in answered}
    )
    workers, stored = workers_named(study, set(sheet.workers) - {""}), _stored(study)
    counts: dict[str, int] = defaultdict(int)
    reviewed: dict[str, list[int]] = defaultdict(list)
    rows, now, no_details = [], timezone.now(), dict[str, Any]()
    for n, (item, worker, text) in enumerate(zip(sheet.items, sheet.workers, texts, strict=True)):
        if not text:
            continue
        identity = items[item], workers.get(worker), text
        detail = sheet.details[n] if sheet.details else no_details
        state = detail.get("state")
        if stored.get(identity):
            pk, was = stored[identity].pop(0)
            counts["known"] += 1
            if state and state != was:
                reviewed[state].append(pk)
                counts["reviewed"] += 1
            continue
        counts["rejected" if state == Answer.State.REJECTED else "added"] += 1
        rows.append((*identity, n, *(_details(detail, now) if sheet.details else ())))
    names, source = _FIELDS + (_DETAILS if sheet.details else ()), uuid4().hex[:12]
    for start in range(0, len(rows), ROWS_PER_COMMIT):
        progress(start, len(rows), "Storing the answers")
        with transaction.atomic():
            chunk = rows[start : start + ROWS_PER_COMMIT]
            insert_rows(Answer, names, chunk, study=draft, source=source)
    return counts, reviewed


def _details(detail: dict[str, Any], now: Any) -> tuple[Any, ...]:
    return (
        detail.get("state", Answer.State.CONFIRMED.value),
        detail.get("seconds"),
        connection.ops.adapt_datetimefield_value(detail.get("created_at", now)),
        to_json(detail.get("meta", {})),
    )


def _items(study: Study, draft: Study, places: dict[str, Place]) -> dict[str, int]:
    known = set(study.items.values_list("key", flat=True))
    first = (study.items.aggregate(last=Max("position"))["last"] if known else -1) + 1
    new = enumerate((key for key in places if key not in known), first)
    for chunk in chunks(((n, key, *places[key]) for n, key in new), ROWS_PER_COMMIT):
        with transaction.atomic():
            insert_rows(Item, ["position", "key", "dialog", "turn"], chunk, study=draft)
    return dict(Item.objects.filter(study__in=[study, draft]).values_list("key", "pk"))


def _stored(study: Study) -> dict[tuple[int, int | None, str], list[tuple[int, str]]]:
    stored = defaultdict(list)
    texts: dict[str, str] = {}
    rows = study.answers.order_by("pk")
    columns = ("item", "worker", Cast("values", TextField()), "pk", "state")
    for item, worker, text, pk, state in rows.values_list(*columns).iterator(10_000):
        if text not in texts:
            texts[text] = canonical(loads(text))
        stored[item, worker, texts[text]].append((pk, state))
    return stored
