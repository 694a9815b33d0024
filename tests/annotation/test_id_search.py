import re
from random import Random

import pytest

from annotation.id_search import id_has, id_is
from annotation.pseudonyms import Pseudonyms
from tests.corpora import corpus_of, dialog

CALLERS = ["+4930123456", "4930123457", "Ann+x@example.org", "c4", "c41", "1", "+12", ""]
SHAPES = ["{}-{}", "voip_{}_{}", "x{}{}", "call-{1}"]


@pytest.fixture
def shown(project):
    """A corpus, and each of its dialogs' ids as a researcher sees it."""
    random = Random(0)
    calls = []
    for n in range(80):
        caller = random.choice(CALLERS)
        spelled = random.choice([caller, caller.lstrip("+"), caller.upper()])
        key = random.choice(SHAPES).format(spelled, f"{100 + n}z")
        calls.append(dialog(key, "Hello", caller=caller))
    corpus = corpus_of(project, calls)
    in_name = Pseudonyms(project).in_name
    return corpus, {d.key: in_name(d.key, d.caller) for d in corpus.dialogs.all()}


def keys_of(corpus, condition):
    return set(corpus.dialogs.filter(condition).values_list("key", flat=True))


def test_a_part_of_an_id_finds_the_dialogs_that_show_it(shown):
    corpus, ids = shown
    random = Random(1)
    visible = {key: re.sub("caller-[0-9a-f]{16}", " ", seen) for key, seen in ids.items()}
    for key in random.choices(list(ids), k=300):
        start = random.randrange(len(key))
        term = key[start : start + random.randint(1, 8)].lower()
        for real_ids, texts in [(False, visible), (True, {key: key for key in ids})]:
            expected = {key for key, text in texts.items() if term in text.lower()}
            assert keys_of(corpus, id_has(corpus, term, real_ids=real_ids)) == expected, term


def test_a_whole_id_finds_its_dialog_in_the_form_that_is_shown(shown):
    corpus, ids = shown
    assert 20 < sum(key != seen for key, seen in ids.items()) < 70
    for key, seen in ids.items():
        for condition in (id_is, id_has):
            assert keys_of(corpus, condition(corpus, seen, real_ids=False)) == {key}
            assert keys_of(corpus, condition(corpus, key, real_ids=True)) == {key}
        assert bool(keys_of(corpus, id_is(corpus, key, real_ids=False))) == (key == seen)


def test_a_pseudonym_finds_no_other_callers_dialogs(project):
    calls = [dialog("c4-1", "Hello", caller="c4"), dialog("c41-1", "Hello", caller="c41")]
    corpus = corpus_of(project, calls)
    pseudonym = Pseudonyms(project).caller("c4")
    assert keys_of(corpus, id_has(corpus, pseudonym, real_ids=False)) == {"c4-1"}
