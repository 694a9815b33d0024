"""Narrow a corpus's dialogs, for the dialog list and for a new study alike."""

import json
import re
from typing import TypedDict

from django.db import connection
from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL

from annotation.id_search import id_has
from annotation.models import Corpus, Dialog


class Filters(TypedDict, total=False):
    system: str
    search: str  # Words, or phrases in quotes, that must all occur in what was said or in the id.
    min_turns: int
    max_turns: int


def dialogs_matching(
    corpus: Corpus, filters: Filters, *, real_ids: bool = False
) -> QuerySet[Dialog]:
    dialogs: QuerySet[Dialog] = Dialog.objects.visible().filter(corpus=corpus)
    if "system" in filters:
        dialogs = dialogs.filter(system=filters["system"])
    if "min_turns" in filters:
        dialogs = dialogs.filter(n_turns__gte=filters["min_turns"])
    if "max_turns" in filters:
        dialogs = dialogs.filter(n_turns__lte=filters["max_turns"])
    terms = search_terms(filters.get("search", ""))
    if terms:
        # Rows are then read in the order of their keys, so a page of matches can stop early.
        dialogs = Dialog.objects.filter(pk__in=dialogs.values("pk"))
    for term in terms:
        dialogs = dialogs.filter(id_has(corpus, term, real_ids=real_ids) | Q(_says(term)))
    return dialogs


def systems_of(corpus: Corpus) -> list[str]:
    dialogs = Dialog.objects.visible().filter(corpus=corpus).exclude(system="")
    return list(dialogs.order_by("system").values_list("system", flat=True).distinct())


def search_terms(search: str) -> list[str]:
    found = re.findall(r'["“]([^"“”]+)["”]|(\S+)', search)
    return [phrase or word for phrase, word in found]


def _says(term: str) -> RawSQL:
    """Whether a turn's text or transcript has the term, in any case. Other fields never match."""
    like = f"%{connection.ops.prep_for_like_query(term)}%"
    if connection.vendor == "postgresql":
        test = "turn.value->>'text' ILIKE %s OR turn.value->>'transcript' ILIKE %s"
        sql = f"EXISTS (SELECT 1 FROM jsonb_array_elements(turns) turn WHERE {test})"
        return RawSQL(sql, [like, like], BooleanField())

    # A rough look at the stored JSON comes first, and spares parsing most dialogs.
    in_json = json.dumps(term, ensure_ascii=False)[1:-1]
    if term.isascii():
        operator, exact = "LIKE %s ESCAPE '\\'", like
        hints = [f"%{connection.ops.prep_for_like_query(in_json)}%"]
    else:
        # SQLite's LIKE knows only ASCII's cases, while GLOB takes sets of any letters. A set
        # straight after the * is slow, so each case of the first letter gets its own pattern.
        operator, exact = "GLOB %s", f"*{_glob(term)}*"
        firsts = _cases(in_json[0]) if in_json[0].isalpha() else [_glob(in_json[0])]
        hints = [f"*{first}{_glob(in_json[1:])}*" for first in firsts]
        hints.append("*\\u*")  # JSON may also spell letters as escapes.
    rough = " OR ".join([f"turns {operator}"] * len(hints))
    fields = ("text", "transcript")
    test = " OR ".join(f"json_extract(turn.value, '$.{field}') {operator}" for field in fields)
    sql = f"({rough}) AND EXISTS (SELECT 1 FROM json_each(turns) turn WHERE {test})"
    return RawSQL(sql, [*hints, exact, exact], BooleanField())


def _glob(text: str) -> str:
    sets = map(_cases, text)
    return "".join(f"[{cases}]" if len(cases) > 1 or cases in "*?[" else cases for cases in sets)


def _cases(character: str) -> str:
    cases = {character, character.lower(), character.upper(), character.casefold()}
    return "".join(case for case in cases if len(case) == 1).replace("σ", "σς")
