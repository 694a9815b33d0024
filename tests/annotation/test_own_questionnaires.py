import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import QueryDict

from annotation.editor import Editor
from annotation.models import OwnQuestionnaire, Study
from annotation.questionnaires import built_in, built_in_names, from_argument, from_yaml
from dialjury.accounts.models import Role
from dialjury.errors import InputError
from tests.corpora import corpus_of, dialog

PAGE = "/p/default/studies/questionnaires/"
POLITE = """
name: polite
questions:
  - {name: polite, text: "Polite?", options: [No, 'A bit', Yes], not_applicable: yes}
"""


@pytest.mark.parametrize(
    ("name", "values", "target", "expected"),
    [
        ("user_turns", {"mood": 3}, "anger", 1),
        ("user_turns", {"mood": 4}, "anger", 0),
        ("user_turns", {"turn_satisfaction": 2}, "turn_satisfaction", 2),
        ("gender_and_success", {"gender": "mixed"}, "gender", "mixed"),
        ("gender_and_success", {"task_success": 1}, "task_success", 1),
        ("asr", {"asr_error": 1}, "asr_error", 1),
        ("miscommunication_in_dialog", {"miscommunication": 2}, "miscommunication", None),
        ("survey", {q.name: 4 for q in built_in("survey").questions}, "satisfaction", 20),
    ],
)
def test_the_papers_schemes_teach_their_targets(name, values, target, expected):
    assert built_in(name).target(target).value_of(values) == expected


def test_a_file_may_list_bare_labels(tmp_path):
    (tmp_path / "q.yaml").write_text(POLITE, encoding="utf-16")
    [question] = from_argument(str(tmp_path / "q.yaml")).questions
    assert [(o.value, o.label) for o in question.options] == [
        *((1, "No"), (2, "A bit"), (3, "Yes"), ("n/a", "Not applicable"))
    ]


def test_aliases_cannot_blow_a_file_up():
    levels = [f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]" for n in range(12)]
    with pytest.raises(InputError, match="aliases"):
        from_yaml("\n".join(["a0: &a0 [x]", *levels]))


def submitted(editor):
    """What a browser would post for the untouched form."""
    sets = (editor.questions, editor.scores)
    forms = [editor.about, *(form for s in sets for form in (s.management_form, *s))]
    values = {field.html_name: field.value() for form in forms for field in form}
    return {name: str(v) for name, v in values.items() if v is not None and v is not False}


@pytest.mark.parametrize("name", built_in_names())
def test_the_form_keeps_all_of_a_questionnaire(name):
    start, data = built_in(name), QueryDict(mutable=True)
    data.update(submitted(Editor(None, start)))
    editor = Editor(data, None)
    assert editor.is_valid()
    expected = start.to_spec() | {"instructions": start.instructions.strip()}
    assert editor.questionnaire().to_spec() == expected


def test_a_written_questionnaire_can_be_asked(project, client_of):
    client, corpus = client_of(), corpus_of(project, [dialog("a", "Hi")])
    form = submitted(Editor(None, None)) | {"name": "mine", "unit": "dialog"}
    form |= {"questions-0-text": "Polite?", "questions-0-options": "Rude\r\nPolite | Says thanks"}
    grown = client.post(PAGE + "edit/", form | {"add": "questions"})
    assert "Question 2" in grown.text and "Says thanks" in grown.text
    assert client.post(PAGE + "edit/", submitted(grown.context["editor"])).status_code == 302
    assert "already" in client.post(PAGE + "edit/", form).text
    client.post(f"/p/default/corpora/{corpus.pk}/new-study/", {"questionnaire": "mine"})
    client.post(PAGE + "edit/?name=mine", {"delete": ""})
    [question] = Study.objects.get().questionnaire.questions
    assert (question.name, question.levels) == ("q1", (1, 2))
    assert not OwnQuestionnaire.objects.exists()


def test_only_requesters_upload_and_a_download_is_the_same(client_of):
    def upload(role, text):
        return client_of(role).post(PAGE, {"file": SimpleUploadedFile("q.yaml", text.encode())})

    assert upload(Role.RESEARCHER, POLITE).status_code == 403
    assert "q.yaml: The questionnaire is not valid" in upload(Role.REQUESTER, "name: x").text
    assert upload(Role.REQUESTER, POLITE).status_code == 302
    assert from_yaml(client_of().get(PAGE + "?download=polite").text) == from_yaml(POLITE)
