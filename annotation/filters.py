"""Narrow a corpus's dialogs, for the dialog list and for a new study alike."""

import json
import re
from typing import TypedDict

from django.db import connection
from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL

from annotation.models import Corpus, Dialog


class Filters(TypedDict, total=False):
    system: str
    search: str  # Words, or phrases in quotes, that must all occur in what was said or in the id.
    min_turns: int
    max_turns: int


def dialogs_matching(corpus: Corpus, filters: Filters) -> QuerySet[Dialog]:
    dialogs: QuerySet[Dialog] = Dialog.objects.visible().filter(corpus=corpus)
    if "system" in filters:
        dialogs = dialogs.filter(system=filters["system"])
    if "min_turns" in filters:
        dialogs = dialogs.filter(n_turns__gte=filters["min_turns"])
    if "max_turns" in filters:
        dialogs = dialogs.filter(n_turns__lte=filters["max_turns"])
    for term in search_terms(filters.get("search", "")):
        dialogs = dialogs.filter(Q(key__icontains=term) | Q(_says(term)))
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
        test = "turn->>'text' ILIKE %s OR turn->>'transcript' ILIKE %s"
        sql = f"EXISTS (SELECT 1 FROM jsonb_array_elements(turns) turn WHERE {test})"
        return RawSQL(sql, [like, like], BooleanField())

    # A look at the stored JSON first spares parsing most dialogs. LIKE knows only ASCII's cases.
    if term.isascii():
        operator, exact = "LIKE %s ESCAPE '\\'", like
        rough = f"%{connection.ops.prep_for_like_query(json.dumps(term)[1:-1])}%"
    else:
        operator, exact = "REGEXP %s", "(?i)" + re.escape(term)
        rough = "(?i)" + "".join(_any_spelling(character) for character in term)
    fields = ("text", "transcript")
    test = " OR ".join(f"json_extract(turn.value, '$.{field}') {operator}" for field in fields)
    sql = f"turns {operator} AND EXISTS (SELECT 1 FROM json_each(turns) turn WHERE {test})"
    return RawSQL(sql, [rough, exact, exact], BooleanField())


def _any_spelling(character: str) -> str:
    """A pattern for a character in JSON, which may hold it as it is or as an escape."""
    cases = {character, character.lower(), character.upper(), character.casefold()}
    spellings = {character} | {json.dumps(case)[1:-1] for case in cases}
    return f"(?:{'|'.join(map(re.escape, sorted(spellings)))})"
