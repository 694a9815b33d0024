import copy
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.formats.files import File
from annotation.importing import import_dialogs, import_files, lifecycle
from annotation.models import Answer, Corpus, Dialog, Import, Item, Study
from annotation.questionnaires import built_in
from annotation.studies import create_study
from dialjury.errors import InputError


def dialog(key, **fields):
    turns = [{"speaker": "system", "text": "Where to?"}, {"speaker": "user", "text": "air fort"}]
    return {"id": str(key), "turns": turns} | fields


def rated(key, *ratings, **fields):
    return dialog(key, answers=[{"values": {"quality": r}} | fields for r in ratings])


def counts(record):
    return record.n_dialogs, record.n_updated, record.n_skipped, record.n_answers


def stored():
    return [data for _, data in Dialog.objects.visible().order_by("pk").documents()]


def everything():
    models = (Corpus, Import, Dialog, Study, Item, Answer)
    return [list(model._base_manager.order_by("pk").values()) for model in models]


texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
names = texts.filter(bool)
turns = st.fixed_dictionaries(
    {"speaker": st.sampled_from(["user", "system"]), "text": texts},
    optional={"confidence": st.floats(0, 1), "transcript": texts, "barge_in": st.booleans()},
)
dialogs = st.fixed_dictionaries(
    {"id": names, "turns": st.lists(turns, min_size=1, max_size=3)},
    optional={
        "caller": names,
        "goal": names,
        "started_at": st.just("2026-03-01T09:30:00.250000Z"),
        "labels": st.dictionaries(names, st.integers(0, 9) | texts, min_size=1, max_size=2),
        "meta": st.dictionaries(names, st.lists(texts, max_size=2), min_size=1, max_size=2),
    },
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(dialogs, min_size=1, max_size=3, unique_by=lambda d: d["id"]))
def test_dialogs_come_back_whole_and_importing_again_adds_nothing(project, given):
    Corpus.objects.all().delete()
    assert counts(import_dialogs(project, "c", given)) == (len(given), 0, 0, 0)
    assert counts(import_dialogs(project, "c", given)) == (0, 0, len(given), 0)
    assert stored() == given


def test_equal_words_under_other_ids_are_both_kept_and_a_repeat_is_skipped(project):
    record = import_dialogs(project, "c", [rated("a", 3), rated("b", 3), rated("a", 3)])
    assert counts(record) == (2, 0, 1, 2)


def test_a_later_import_adds_labels_transcripts_and_answers(project):
    import_dialogs(project, "c", [rated("a", 3, 3) | {"caller": "c1"}, dialog("b")])
    later = rated("a", 3, 3, 3, 5) | {"labels": {"satisfaction": 4}}
    later["turns"][1] |= {"transcript": "airport", "labels": {"anger": 0}}
    untouched = copy.deepcopy(later)
    assert counts(import_dialogs(project, "c", [later, dialog("b")])) == (0, 1, 1, 2)
    assert later == untouched
    del later["answers"]
    assert stored()[0] == later | {"caller": "c1"}
    study = Study.objects.get(name="c/dialogs")
    assert sorted(a.values["quality"] for a in study.answers.counted()) == [3, 3, 3, 5]
    assert study.questionnaire.measures["quality"].levels == (3, 4, 5)
    assert study.revision == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"system": "v2"}, "its system is missing, not 'v2'"),
        ({"labels": {"satisfaction": 5}}, "its labels.satisfaction is 4, not 5"),
        ({"turns": [{"speaker": "user", "text": "x"}]}, "its number of turns is 2, not 1"),
        ({"turns": [{"speaker": "system", "text": "x"}] * 2}, r"its turns\[0\].text is 'Where"),
    ],
)
def test_changed_content_names_the_id_and_stores_nothing(project, change, message):
    import_dialogs(project, "c", [dialog("a", labels={"satisfaction": 4}), dialog("b")])
    before = everything()
    with pytest.raises(InputError, match=f"Dialog 3: .*“a”, and {message}"):
        import_dialogs(
            project, "c", [rated("new", 1), dialog("b", goal="g"), dialog("a", **change)]
        )
    assert everything() == before


def test_a_late_fault_leaves_nothing_and_early_chunks_never_showed(project):
    def many():
        yield from (rated(number, 3) for number in range(2100))
        assert Dialog.objects.exists()
        assert not Dialog.objects.visible().exists() and not Corpus.objects.visible().exists()
        yield {"turns": []}

    with pytest.raises(InputError, match="Dialog 2101: turns"):
        import_dialogs(project, "c", many())
    assert not any(everything())


def test_an_import_killed_before_its_last_commit_is_invisible_and_can_be_repeated(project):
    import_dialogs(project, "c", [rated("a", 3)])
    later = [rated("a", 3, 4) | {"goal": "g"}, rated("b", 4, study="other")]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(lifecycle, "discard", lambda record: None)
        patch.setattr("annotation.importing.answers.AnswerWriter.commit", lambda _: exit())
        import_dialogs(project, "c", later)
    assert (Answer.objects.count(), Answer.objects.visible().count()) == (3, 1)
    assert stored() == [dialog("a")]
    assert [study.name for study in Study.objects.all()] == ["c/dialogs"]

    assert counts(import_dialogs(project, "c", later)) == (1, 1, 0, 2)
    assert Answer.objects.count() == Answer.objects.counted().count() == 3


def test_an_import_that_was_taken_over_stops(project):
    def taken_over():
        yield dialog("a")
        Import.objects.update(is_abandoned=True)

    with pytest.raises(InputError, match="Another import"):
        import_dialogs(project, "c", taken_over())
    assert not any(everything())


def test_simulated_and_real_never_mix(project):
    import_dialogs(project, "real", [rated("a", 3)])
    record = import_dialogs(project, "demo", [rated("a", 3, worker="w") | {"simulated": True}])
    assert Corpus.objects.get(name="demo").is_simulated
    answer = record.answers.get()
    assert answer.study.is_simulated and answer.worker.channel == "simulated"
    for name, one, message in [
        ("real", dialog("b", simulated=True), "is simulated, but “real” holds real"),
        ("demo", dialog("b"), "is real, but “demo” holds simulated"),
        ("real", rated("a", 4, simulated=True), "simulated answer cannot join the real study"),
    ]:
        with pytest.raises(InputError, match=message):
            import_dialogs(project, name, [one])


def exported(values):
    meta = {"state": "rejected", "seconds": 7.5, "created_at": "2026-03-01T09:30:00Z"}
    given = dialog("a", questionnaires={"s": built_in("miscommunication").to_spec()})
    given["turns"][0]["answers"] = [
        {"study": "s", "worker": "w1", "values": values},
        {"study": "s", "worker": "w2", "values": values, "counted": False, "meta": meta},
        {"study": "s", "worker": "w3", "values": values, "counted": False},
    ]
    return given


def test_exported_answers_keep_their_study_worker_and_standing(project):
    import_dialogs(project, "c", [exported({"miscommunication": "1"})])
    study = Study.objects.get(name="s")
    assert study.questionnaire == built_in("miscommunication")
    [counted] = study.answers.counted()
    assert (counted.worker.key, counted.item.key) == ("w1", "a#0")
    assert counted.values == {"miscommunication": 1}
    rejected = study.answers.get(state="rejected")
    assert (rejected.seconds, rejected.created_at.month, rejected.is_excluded) == (7.5, 3, False)

    for n_added in (3, 0):
        assert (
            import_dialogs(project, "d", [exported({"miscommunication": 1})]).n_answers == n_added
        )
    assert Study.objects.get(corpus__name="d").name == "d/s"


def test_an_answer_off_its_scale_is_refused(project):
    with pytest.raises(InputError, match=r"Dialog 1: .*99.* does not fit the study “s”"):
        import_dialogs(project, "c", [exported({"miscommunication": 99})])
    assert not any(everything())


def test_a_study_that_collects_its_own_answers_takes_none_from_a_file(project):
    corpus = import_dialogs(project, "c", [dialog("a")]).corpus
    study = create_study(corpus, "satisfaction", name="s")
    Answer.objects.create(study=study, item=study.items.get(), values={"q1": 4})
    own = {"study": "s", "worker": "a pseudonym", "values": {"q1": 4}}
    assert counts(import_dialogs(project, "c", [dialog("a", answers=[own])])) == (0, 0, 1, 0)
    with pytest.raises(InputError, match="collects its own"):
        import_dialogs(project, "c", [dialog("a", answers=[own, own])])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"caller": "a\0"}, "NUL"),
        ({"meta": {"a": json.loads("[" * 300 + "]" * 300)}}, "nested over 250 deep"),
        ({"meta": {"a": "\ud83d"}}, "cannot be stored"),
    ],
)
def test_what_no_database_can_hold_names_its_line(project, fields, message):
    content = f"{json.dumps(dialog('a'))}\n{json.dumps(dialog('b', **fields))}".encode()
    with pytest.raises(InputError, match=f"c.jsonl, line 2: .*{message}"):
        import_files(project, "c", [File.of("c.jsonl", content)])


def test_the_public_corpora_import_with_their_published_counts(project, shared):
    record = import_files(project, "dstc2", [shared / "data/dstc2/dstc2_traindev.zip"])
    assert (record.n_dialogs, record.n_turns, record.n_ignored) == (2118, 2 * 15611, 3)
    assert sum(turn.get("barge_in", 0) for d in stored() for turn in d["turns"]) == 2092
    assert (
        import_files(project, "dstc3", [shared / "data/formats/dstc3_seed.tar.gz"]).n_dialogs == 11
    )
    assert import_files(project, "mwoz", [shared / "data/uss/MWOZ.txt"]).n_dialogs == 1000
    assert Study.objects.get(name="mwoz/dialogs").answers.counted().count() == 3488
    assert Study.objects.get(name="mwoz/turns").items.count() == 11553


def test_rows_keep_their_order_and_values_across_insert_groups(project):
    import_dialogs(project, "c", [rated(n, n % 5 + 1) for n in range(450)])
    answers = Answer.objects.counted().order_by("pk").values_list("item__dialog__key", "values")
    assert list(answers) == [(str(n), {"quality": n % 5 + 1}) for n in range(450)]


def test_a_work_time_that_no_column_can_hold_stays_in_meta(project):
    import_dialogs(project, "c", [rated("a", 3, meta={"seconds": 2**63})])
    assert list(Answer.objects.values_list("seconds", "meta")) == [(None, {"seconds": 2**63})]


@pytest.mark.parametrize("name", ["table", "CSV", "tsv"])
def test_a_table_may_be_called_by_its_suffix(project, tmp_path, name):
    (tmp_path / "log").write_text("dialog,speaker,text\n1,user,Hi\n")
    assert import_files(project, "calls", [tmp_path / "log"], format_name=name).n_dialogs == 1
