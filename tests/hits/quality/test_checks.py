import re

import pytest

from annotation.questionnaires import built_in
from hits.batches.lifecycle import create_batch
from hits.models import Assignment, Sighting
from hits.quality.authoring import add_agreed_gold, add_attention_checks, add_check
from hits.quality.checks import is_close
from hits.quality.doubts import assess
from hits.work.tokens import seal, unseal
from tests.hits.crowds import GOOD, Page, make_study, start
from tests.hits.quality.helpers import check, outside


def shape(page):
    """The page and its address without tokens and the dialog's own words."""
    text = re.sub(r"stop number [^<]*", "", page.url + page.text)
    return re.sub("[0-9a-f]{16,}", "", text)


def test_gold_is_seen_once_looks_like_any_item_and_does_not_count(project):
    study = make_study(project, n_dialogs=6)
    for number in (10, 11):
        check(study, "gold", number)
    page = start(create_batch(study, channel="link", quality={"check_percent": 100}))
    seen, shapes, tokens = [], set(), set()
    while page.is_item:
        seen.append(page.stop_number)
        shapes.add(shape(page))
        tokens.add(page.url.split("/")[-2][:8])
        page = page.answer()
    assert sorted(seen) == [0, 1, 2, 3, 4, 5, 10, 11]
    assert (len(shapes), len(tokens)) == (1, 8)
    assert study.answers.counted().count() == 6
    assert Sighting.objects.filter(is_right=True).count() == 2


def test_an_altered_address_is_not_found(db):
    token = seal(7, 2)
    assert unseal(token) == (7, 2)
    assert Page(f"/work/x/rate/{token[:-1]}{int(token[-1] == '0')}/").reply.status_code == 404


@pytest.mark.parametrize(
    ("name", "given", "tolerance", "is_right"),
    [("q4", 3, 1, True), ("q4", 2, 1, False), ("q4", 3, 0, False), ("q5", 3, 1, False)],
)
def test_tolerance_holds_on_ordinal_scales_only(name, given, tolerance, is_right):
    question = next(q for q in built_in("satisfaction").questions if q.name == name)
    assert is_close(question, given, 4, tolerance) is is_right


def test_an_attention_check_says_what_to_answer_and_a_miss_is_a_doubt(project):
    study = make_study(project, n_dialogs=1)
    outside(study, 10)
    assert add_attention_checks(study, 1) == 1
    ((name, value),) = study.checks.get().expected.items()
    batch = create_batch(study, channel="link", quality={"check_percent": 100})
    for reply in (value, value % 5 + 1):
        page = start(batch)
        while page.is_item:
            assert (f"answer question {name[1]} with" in page.text) == (page.stop_number == 10)
            page = page.answer(**{name: reply})
    assess(batch)
    reasons = [a.quality["reasons"] for a in Assignment.objects.order_by("pk")]
    assert ["Failed an attention check" in found for found in reasons] == [False, True]


def test_gold_from_agreed_items_is_kept_out_of_new_batches_and_of_the_results(study):
    first = create_batch(study, channel="link")
    for q5 in (7, 7, 1):
        page = start(first)
        while page.is_item:
            page = page.answer(q5=q5 if page.stop_number == 0 else 7)
    assert add_agreed_gold(study, 5) == 2
    assert [item.gold for item in study.items.order_by("key")] == [None, GOOD, GOOD]

    second = create_batch(study, channel="link", raters=1, quality={"check_percent": 100})
    assert second.n_items == 1
    assert len(start(second).answer_all()[1]) == 2
    assert study.answers.filter(purpose="gold").count() == 1
    assert study.answers.counted().count() == 10


def test_a_check_on_an_item_in_an_open_hit_never_starves_that_hit(study):
    batch = create_batch(study, channel="link", raters=2, quality={"check_percent": 100})
    item = study.items.last()
    add_check(study, (item.dialog, None), kind="practice", expected=GOOD)
    for _ in range(2):
        assert sorted(start(batch).answer_all()[1]) == [0, 1, 2]
    assert item.answers.counted().count() == 2
