"""Find dialogs by their ids as a member is shown them.

Without `real_ids` nothing matches a caller's id inside a dialog's, or a researcher could spell it
out, one character per search.
"""

from django.db.models import F, Q, Value
from django.db.models.functions import Length, Lower, Replace
from django.db.models.lookups import IContains, LessThan

from annotation.models import Corpus, Dialog
from annotation.pseudonyms import MIN_DISTINCTIVE_LENGTH, Pseudonyms, replaced_in_name

_GAP = "\n"
_BARE_CALLER = Replace(F("caller"), Value("+"))
_HAS_SHORT_CALLER = LessThan(Length(_BARE_CALLER), MIN_DISTINCTIVE_LENGTH)
_ID_WITHOUT_CALLER = Replace(
    Replace(Lower("key"), Lower("caller"), Value(_GAP)), Lower(_BARE_CALLER), Value(_GAP)
)


def id_is(corpus: Corpus, key: str, *, real_ids: bool) -> Q:
    pseudonyms = Pseudonyms(corpus.project)
    rows = corpus.dialogs.values_list("pk", "key", "caller")
    candidates = list(rows.filter(key=key))
    if caller := pseudonyms.named_in(key, corpus):
        candidates += rows.filter(caller=caller)
    return Q(
        pk__in=[
            pk
            for pk, stored, real in candidates
            if key == pseudonyms.in_name(stored, real) or (real_ids and key == stored)
        ]
    )


def id_has(corpus: Corpus, term: str, *, real_ids: bool) -> Q:
    pseudonyms, in_stored = Pseudonyms(corpus.project), Q(key__icontains=term)
    if caller := pseudonyms.named_in(term, corpus):
        name = pseudonyms.caller(caller)
        whole, bare = term.replace(name, caller), term.replace(name, caller.lstrip("+"))
        return in_stored | Q(caller=caller) & (Q(key__icontains=whole) | Q(key__icontains=bare))
    if real_ids:
        return in_stored
    beside_caller = Q(IContains(_ID_WITHOUT_CALLER, term))
    # A short id is hidden only as a whole word, which the database cannot tell.
    of_short = Dialog.objects.filter(_HAS_SHORT_CALLER, caller__gt="")
    if not of_short.exists():
        return in_stored & beside_caller
    unsure = of_short.filter(~beside_caller, pk__in=corpus.dialogs.filter(in_stored).values("pk"))
    by_chance = [
        pk
        for pk, key, real in unsure.values_list("pk", "key", "caller")
        if term.lower() in replaced_in_name(key, real, _GAP).lower()
    ]
    return in_stored & (beside_caller | Q(pk__in=by_chance))
