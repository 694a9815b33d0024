import pytest
from django.http import QueryDict
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.questionnaires import (
    InvalidAnswer,
    built_in,
    built_in_names,
    check_values,
    clean_answer,
    from_spec,
    from_yaml,
    infer_questionnaire,
)
from dialjury.errors import InputError

GOOD = {"q1": "5", "q2": "4", "q3": "2", "q4": "5", "q5": "3"}
EVERY_KIND = """
name: every-kind
questions:
  - name: polite
    text: Was it polite?
    options: [{value: 1, label: No}, {value: 2, label: Yes}, {value: n/a, off_scale: true}]
  - {name: faults, text: What went wrong, kind: several, options: [{value: slow}, {value: rude}]}
  - {name: waits, text: How many waits, kind: number, minimum: 0, maximum: 10}
  - {name: comment, text: Anything else, kind: text, required: no}
scores:
  - {name: total, rule: sum, of: [polite, waits]}
"""


@pytest.mark.parametrize("name", built_in_names())
def test_a_built_in_survives_being_stored(name):
    questionnaire = built_in(name)
    assert questionnaire.name == name
    assert questionnaire.citation and questionnaire.instructions
    assert from_spec(questionnaire.to_spec()) == questionnaire


def test_satisfaction_has_the_papers_scales_and_scores():
    questionnaire = built_in("satisfaction")
    assert [len(question.options) for question in questionnaire.questions] == [5, 5, 5, 5, 7]
    assert questionnaire.measures["q5"].scale == "nominal"
    assert questionnaire.measures["q5"].ordered
    satisfaction = questionnaire.target("satisfaction")
    assert satisfaction.value_of(clean_answer(questionnaire, GOOD)) == 3.5
    assert (satisfaction.low, satisfaction.high) == (1, 5)
    assert satisfaction.value_of({"q3": 4}) is None
    success = questionnaire.target("task_success")
    assert [success.value_of({"q5": q5}) for q5 in range(1, 8)] == [0, 0, 1, 1, 1, 1, 1]
    assert success.value_of({}) is None


def test_cannot_tell_is_a_valid_reply_but_no_class():
    questionnaire = built_in("miscommunication")
    measure = questionnaire.target("miscommunication")
    answers = [clean_answer(questionnaire, {"miscommunication": reply}) for reply in "012"]
    assert [measure.value_of(values) for values in answers] == [0, 1, None]
    assert measure.levels == (0, 1)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [("6", "option"), ("0", "option"), ("2.5", "option"), ("nan", "option"), (" ", "missing")],
)
def test_a_reply_off_the_scale_is_refused_and_the_rest_kept(reply, fault):
    with pytest.raises(InvalidAnswer, match="q2") as refusal:
        clean_answer(built_in("satisfaction"), GOOD | {"q2": reply})
    assert refusal.value.errors == {"q2": fault}
    assert refusal.value.values == {"q1": 5, "q3": 2, "q4": 5, "q5": 3}


def test_every_kind_of_question_reads_its_form_field():
    questionnaire = from_yaml(EVERY_KIND)
    assert [option.label for option in questionnaire.questions[0].options] == ["No", "Yes", ""]
    form = QueryDict("polite=2&faults=rude&faults=slow&waits=3&comment=a%0D%0Ab&other=1")
    values = clean_answer(questionnaire, form)
    assert values == {"polite": 2, "faults": ["slow", "rude"], "waits": 3, "comment": "a\nb"}
    total = questionnaire.measures["total"]
    assert total.value_of(values) == 5
    assert total.value_of(values | {"polite": "n/a"}) is None

    with pytest.raises(InvalidAnswer) as refusal:
        clean_answer(questionnaire, QueryDict("polite=1&polite=2&waits=11"))
    assert refusal.value.errors == {"polite": "single", "faults": "missing", "waits": "range"}


def test_a_number_without_limits_is_still_one_that_statistics_can_take():
    question = "{name: n, text: N, kind: number}"
    questionnaire = from_yaml(f"name: n\ntitle: N\nunit: dialog\nquestions: [{question}]")
    assert check_values(questionnaire, {"n": 1_800_000_000_000}) == {"n": 1_800_000_000_000}
    with pytest.raises(InvalidAnswer, match="outside its range"):
        clean_answer(questionnaire, {"n": "-1e200"})


def test_an_imported_answer_may_skip_questions_but_not_add_them():
    questionnaire = built_in("satisfaction")
    assert check_values(questionnaire, {"q3": 4.0, "q4": None}) == {"q3": 4}
    with pytest.raises(InvalidAnswer, match="“q6” is not in the questionnaire"):
        check_values(questionnaire, {"q6": 1})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name: waits", "name: polite", "two questions or scores have the name “polite”"),
        ("value: 2,", "value: 0,", r"questions\[0\].*from low to high"),
        ("value: rude", "value: slow", "two options have the value “slow”"),
        ("[polite, waits]", "[comment]", "“comment”, which has no scale"),
        ("minimum: 0", "minimum: 11", "minimum is above"),
        ("kind: text", "knd: text", r"questions\[3\].knd"),
        ("name: every-kind", "name: [", "not valid YAML"),
    ],
)
def test_a_bad_questionnaire_gets_a_message_with_the_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        from_yaml(EVERY_KIND.replace(old, new))


@pytest.mark.parametrize(
    ("replies", "kind", "levels"),
    [
        ([2, 5, "3"], "ordinal", (2, 3, 4, 5)),
        ([1, 3, "n/a"], "ordinal", (1, 2, 3)),
        ([True, True], "nominal", (0, 1)),
        (["O", "X", "T"], "nominal", ("O", "T", "X")),
        ([0.5, 3], "number", ()),
        ([0, 100], "number", ()),
        ([["a"], ["b", "a"]], "several", ("a", "b")),
        (["word " * 50], "text", ()),
    ],
)
def test_the_kind_of_an_imported_rating_is_inferred(replies, kind, levels):
    (question,) = infer_questionnaire("dialog", [{"x": reply} for reply in replies]).questions
    assert (question.kind, question.levels) == (kind, levels)


def test_imported_satisfaction_teaches_the_target_of_its_unit():
    answers = [{"satisfaction": 1}, {"satisfaction": 5}]
    dialogs, turns = infer_questionnaire("dialog", answers), infer_questionnaire("turn", answers)
    assert dialogs.target("satisfaction") and not dialogs.target("turn_satisfaction")
    assert turns.target("turn_satisfaction") and not turns.target("satisfaction")
    assert infer_questionnaire("dialog", [GOOD]) == built_in("satisfaction")


REPLY = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-3, 20),
    st.floats(-5, 5),
    st.sampled_from(["yes", " no", "3", "007", "", "long " * 20]),
)
ANSWERS = st.lists(
    st.fixed_dictionaries({}, optional={"a": REPLY, "b": st.lists(REPLY, max_size=2)}),
    min_size=1,
    max_size=5,
)


@given(ANSWERS, ANSWERS)
@settings(max_examples=200, derandomize=True, deadline=None)
def test_an_inferred_questionnaire_fits_earlier_and_later_answers(earlier, later):
    first = infer_questionnaire("turn", [*earlier, {"c": 1}])
    stored = [check_values(first, values) for values in earlier]
    second = infer_questionnaire("turn", later, known=first)
    for values in stored + later:
        checked = check_values(second, values)
        for name, measure in second.measures.items():
            reply = checked.get(name)
            assert measure.value_of(checked) == (None if reply in measure.off_scale else reply)
