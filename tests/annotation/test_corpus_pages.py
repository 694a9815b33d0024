import json

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from annotation.models import Corpus
from dialjury.accounts.models import Role


def line(key, **fields):
    return json.dumps({"id": key, "turns": [{"speaker": "user", "text": "hi"}]} | fields) + "\n"


@pytest.fixture
def upload(project, client_of, run_jobs):
    """Upload files and return the page that the job leads to."""

    def send(files, **fields):
        client = client_of(Role.REQUESTER)
        files = [SimpleUploadedFile(name, text.encode()) for name, text in files.items()]
        response = client.post(reverse("upload", args=[project.slug]), {"files": files} | fields)
        jobs = run_jobs()
        assert not any(default_storage.exists(p) for j in jobs for _, p in j.arguments["stored"])
        return (client.get(response.url, follow=True) if jobs else response).content.decode()

    return send


def test_an_upload_leads_to_the_corpus_and_lists_what_was_ignored(project, client_of, upload):
    listing = reverse("corpora", args=[project.slug])
    assert "Start with your dialogs" in client_of().get(listing).content.decode()
    page = upload({"march.jsonl": line("a", system="<b>v2</b>") + line("b"), "notes.txt": "x"})
    assert "Added 2 dialogs. Ignored 1 file" in page
    assert "notes.txt" in page and "&lt;b&gt;v2" in page and "<b>v2" not in page
    assert "Nothing was added. Skipped 1 dialog" in upload({"x.jsonl": line("b")}, name="march")
    [listed] = client_of(Role.RESEARCHER).get(listing).context["page"]
    assert (listed.name, listed.n_dialogs) == ("march", 2)


def test_a_bad_upload_names_the_file_the_line_and_the_cause(upload):
    assert "Choose a file or a folder" in upload({})
    page = upload({"c.jsonl": line("a") + '{"turns": [{"text": ""}]}'})
    assert "c.jsonl, line 2: turns[0].speaker is missing. Nothing was imported." in page
    assert not Corpus.objects.exists()


def test_researchers_cannot_upload(project, client_of):
    url = reverse("upload", args=[project.slug])
    assert client_of(Role.RESEARCHER).post(url).status_code == 403


def test_the_command_counts_what_it_added(db, tmp_path, capsys):
    path = tmp_path / "c.jsonl"
    path.write_text(line("a", answers=[{"values": {"quality": 3}}]))
    for n in (1, 0):
        call_command("import_corpus", path, corpus="c", json=True)
        counts = {"dialogs": n, "turns": n, "answers": n, "skipped": 1 - n}
        assert json.loads(capsys.readouterr().out) == counts
    with pytest.raises(CommandError, match="There is no file or folder"):
        call_command("import_corpus", tmp_path / "missing", corpus="c")


def test_a_browser_uploads_a_folder_with_its_paths(site, page, tmp_path):
    deep = tmp_path / "logs" / ("März " * 30).strip()
    deep.mkdir(parents=True)
    (deep / "calls.jsonl").write_text(line("a"))
    (deep / "notes.txt").write_text("")
    (tmp_path / "logs/calls.jsonl").write_text(line("b"))
    page.goto(site.sign_in_url)
    page.goto(site.url + "/p/default/corpora/upload/")
    with page.expect_file_chooser() as chooser:
        page.get_by_text("choose a folder").click()
    chooser.value.set_files(tmp_path / "logs")
    page.get_by_role("button", name="Import").click()
    page.get_by_text("Added 2 dialogs").wait_for()
    assert page.inner_text("h1") == "logs"
    assert page.text_content("details li") == f"logs/{deep.name}/notes.txt"


FOREIGN = "fall,wer,was\n1,Kunde,<b>Hallo</b>\n1,Anna,Guten Tag\n"


def test_an_unknown_table_is_previewed_mapped_and_imported(project, client_of, run_jobs):
    client = client_of(Role.REQUESTER)
    files = [SimpleUploadedFile("de.csv", FOREIGN.encode())]
    client.post(reverse("upload", args=[project.slug]), {"files": files})
    url = run_jobs()[0].result["url"]
    page = client.get(url)
    assert "&lt;b&gt;Hallo" in page.text
    assert not Corpus.objects.exists()
    assert client_of(Role.RESEARCHER).get(url).status_code == 403
    assert "Only one column" in client.post(url, {"column-1": "text", "column-2": "text"}).text
    customer, agent = (field.name for field in page.context["form"].columns[1]["speakers"])
    roles = {"column-0": "dialog", "column-1": "speaker", "column-2": "text"}
    client.post(url, roles | {customer: "user", agent: "system"})
    assert run_jobs()[0].result["turns"] == 2
    assert Corpus.objects.get().dialogs.get().turns[1] == {"speaker": "system", "text": "Guten Tag"}


def test_the_command_takes_the_same_mapping(project, tmp_path):
    (path := tmp_path / "de.csv").write_text(FOREIGN)
    columns = ["--column=fall=dialog", "--column=wer=speaker", "--column=was=text"]
    with pytest.raises(CommandError, match='--speaker "Kunde=user"'):
        call_command("import_corpus", path, "--corpus=de", *columns)
    speakers = ["--speaker=Kunde=user", "--speaker=Anna=system"]
    call_command("import_corpus", path, "--corpus=de", *columns, *speakers)
    assert Corpus.objects.get().dialogs.get().n_turns == 2


def test_an_export_adds_nothing_to_its_own_corpus(project, tmp_path):
    answers = [{"worker": "ann", "values": {"quality": 3}}]
    logged = line("15551234-1", caller="+15551234", meta={"from": 15551234}, answers=answers)
    (tmp_path / "in.jsonl").write_text(logged)
    call_command("import_corpus", tmp_path / "in.jsonl", "--corpus=c")
    call_command("export", "--corpus=c", "--format=jsonl", f"--output={tmp_path}/out.jsonl")
    assert "15551234" not in (tmp_path / "out.jsonl").read_text()
    call_command("import_corpus", tmp_path / "out.jsonl", "--corpus=c")
    again = Corpus.objects.get().imports.latest("pk")
    assert (again.n_dialogs, again.n_answers, again.n_skipped) == (0, 0, 1)
