"""What we export comes in again: whole in a new project, and adding nothing in its own."""

from random import Random

import pytest

from annotation.collected.storing import import_answers
from annotation.formats.answers import Layout, read_answers
from annotation.formats.files import File
from annotation.importing import import_dialogs, import_files
from annotation.models import Answer, Worker
from annotation.studies import create_study
from dialjury.accounts.projects import project_named
from dialjury.errors import InputError
from hits.batches.lifecycle import create_batch
from hits.quality.authoring import add_check, place_named
from scoring.exports.formats import FORMATS
from scoring.exports.writing import export_corpus, export_study

TURNS = [{"speaker": "user", "text": "Hi"}, {"speaker": "system", "text": "Yes?"}]


def calls(project, ids="abcd", **fields):
    return import_dialogs(
        project, "calls", [{"id": i, "turns": TURNS, **fields} for i in ids]
    ).corpus


def answers_from(path, project, name, **options):
    return import_answers(project, name, read_answers(File.at(path), Layout()), **options)


def described(corpus):
    return {
        study.name: (study.spec, study.selection, dict(study.items.values_list("key", "gold")))
        for study in corpus.studies.all()
    }


@pytest.fixture
def elsewhere(db):
    return project_named("elsewhere", create=True)


@pytest.mark.parametrize("names", [("whole", "parts"), ("turns", "dialogs")])
def test_studies_keep_their_names_items_gold_and_selection(project, elsewhere, lines_of, names):
    corpus = calls(project)
    study = create_study(corpus, "satisfaction", name=names[0], sample=3)
    snippets = create_study(corpus, "miscommunication", name=names[1])
    add_check(snippets, place_named(snippets, "b#1"), kind="gold", expected={"miscommunication": 1})
    Answer.objects.create(study=study, item=study.items.first(), values={"q3": 4})
    lines = lines_of(corpus)

    copy = import_dialogs(elsewhere, "calls", lines).corpus
    assert described(copy) == described(corpus)
    assert lines_of(copy) == lines
    [check] = copy.studies.get(name=names[1]).checks.all()
    assert (check.key, check.kind, check.expected) == ("b#1", "gold", {"miscommunication": 1})
    for again in (project, elsewhere):
        assert import_dialogs(again, "calls", lines).n_skipped == 4
    assert lines_of(copy) == lines_of(corpus) == lines


def test_a_sample_is_not_random_among_dialogs_that_came_later(project, elsewhere, lines_of):
    create_study(calls(project), "satisfaction", sample=2)
    copy = import_dialogs(elsewhere, "calls", lines_of(calls(project, "e"))).corpus
    assert copy.studies.get().selection == {}


def test_words_that_were_searched_for_stay_out(project, lines_of):
    corpus = calls(project, ["x-caller77"], caller="caller77")
    create_study(corpus, "satisfaction", name="s", filters={"search": "caller77"})
    [line] = lines_of(corpus)
    assert line["study_selections"]["s"]["is_random"] is False
    assert "caller77" not in str(line)


def test_an_item_needs_its_questionnaire(project):
    with pytest.raises(InputError, match="Dialog 1: the study “s” has neither answers nor"):
        calls(project, asked_in=[{"study": "s"}])


def test_an_imported_study_that_was_published_gains_nothing_from_its_export(project, lines_of):
    corpus = calls(project, "a", answers=[{"worker": "w", "values": {"q": 3}}])
    study = corpus.studies.get()
    create_batch(study, channel="link")
    worker = Worker.objects.create(project=project, channel="link", key="named:ann")
    Answer.objects.create(study=study, item=study.items.get(), worker=worker, values={"q": 3})
    assert import_dialogs(project, "calls", lines_of(corpus)).n_answers == 0


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@pytest.mark.parametrize("turn", ["", "#1"])
def test_a_table_of_answers_adds_nothing_to_its_own_study(project, tmp_path, format, turn):
    corpus = calls(project, ["voip-caller77-1", "=b", "unrated"], caller="caller77")
    given, written = tmp_path / "given.csv", tmp_path / f"written.{format}"
    given.write_text(f"item,worker,sign\nvoip-caller77-1{turn},@ann,+\n=b{turn},bo,-\n")
    answers_from(given, project, "s", corpus=corpus)
    export_study(corpus.studies.get(), FORMATS[format], written, real_ids=False)
    assert "caller77" not in written.read_text()
    assert answers_from(written, project, "s")["answers"] == 0
    export_corpus(corpus, FORMATS["csv"], tmp_path / "ratings.csv")
    assert answers_from(tmp_path / "ratings.csv", project, "s")["answers"] == 0


def test_a_question_that_is_named_like_a_column_comes_back(project, tmp_path):
    corpus = calls(project, answers=[{"worker": "w", "values": {"seconds": 3, "q": 1}}])
    export_study(corpus.studies.get(), FORMATS["csv"], tmp_path / "s.csv", real_ids=False)
    assert answers_from(tmp_path / "s.csv", project, "calls/dialogs")["answers"] == 0


def test_a_dialog_is_known_by_its_exported_id_alone(project, tmp_path):
    corpus = calls(project, ["voip-caller77-1"], caller="caller77")
    export_corpus(corpus, FORMATS["dbdc"], tmp_path / "out")
    assert import_files(project, "calls", [tmp_path / "out"]).n_skipped == 1


def test_an_estimated_consensus_has_the_same_digits(project, elsewhere, lines_of):
    rng = Random(0)
    for key in "abcdefgh":  # One by one, so that the workers are not stored in order.
        given = [{"worker": w, "values": {"q": rng.random()}} for w in rng.sample("uvwxyz", 3)]
        corpus = calls(project, key, answers=given)
    lines = lines_of(corpus)
    again = lines_of(import_dialogs(elsewhere, "calls", lines).corpus)
    assert [line["consensus"] for line in again] == [line["consensus"] for line in lines]


def test_a_dialogs_own_columns_are_no_questions(corpus, tmp_path):
    export_corpus(corpus, FORMATS["csv"], tmp_path / "ratings.csv")
    sheet = read_answers(File.at(tmp_path / "ratings.csv"), Layout())
    assert set(sheet.replies) == {"miscommunication", "q1", "q2", "q3", "q4", "q5"}


@pytest.mark.parametrize("format", ["jsonl", "dbdc"])
@pytest.mark.parametrize("dialogs", [True, False])
@pytest.mark.parametrize("answers", [True, False])
def test_what_is_simulated_stays_so(project, elsewhere, tmp_path, format, dialogs, answers):
    vote = {"values": {"breakdown": 2}, "simulated": answers}
    corpus = calls(project, "a", simulated=dialogs, turns=[TURNS[1] | {"answers": [vote]}])
    export_corpus(corpus, FORMATS[format], tmp_path / "out")
    copy = import_files(elsewhere, "calls", [tmp_path / "out"]).corpus
    assert (copy.is_simulated, copy.studies.get().is_simulated) == (dialogs, answers)


def test_a_table_of_simulated_answers_joins_no_real_study(project, tmp_path):
    corpus = calls(project, simulated=True, answers=[{"values": {"q": 3}}])
    export_study(corpus.studies.get(), FORMATS["csv"], tmp_path / "s.csv", real_ids=False)
    with pytest.raises(InputError, match="line 2: a simulated answer cannot join a real study"):
        answers_from(tmp_path / "s.csv", project, "real")
    export_corpus(corpus, FORMATS["csv"], tmp_path / "tables")
    assert import_files(project, "copy", [tmp_path / "tables"]).corpus.is_simulated
