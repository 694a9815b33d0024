import csv
import io
import re
from urllib.parse import unquote

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from dialjury.accounts.models import Role
from scoring.reporting import latex
from tests.scoring.studies import add_answers, study_with

QUESTION = {"name": "cost", "text": "=50% & <b>more_</b>", "kind": "number"}


@pytest.fixture
def study(project):
    answers = [(f"<b>{n}", w, {"cost": n + len(w) % 2}) for n in range(12) for w in ("a", "bb")]
    study = study_with(project, answers, {"name": "n", "questions": [QUESTION]})
    add_answers(study, [("<b>0", "c", {"cost": 9})], state="rejected")
    return study


def test_the_page_is_one_file_that_holds_its_tables(project, client_of, study):
    url = reverse("study_report", args=[project.slug, study.pk])
    response = client_of(Role.RESEARCHER).get(url, {"download": ""})
    assert response["Content-Disposition"] == 'attachment; filename="ratings-report.html"'
    assert "We analysed 24 answers by 2 raters to 12 items" in response.text
    assert "We left out 1 further answer," in response.text
    body = response.text.partition("</style>")[2]
    assert "<b>more" not in body and "<b>0" not in body
    assert {link[:5] for link in re.findall(r'(?:href|src)="([^"]*)', response.text)} == {"data:"}
    [table] = re.findall(r'download="overview.csv" href="[^,]*,([^"]*)', body)
    [row] = csv.DictReader(io.StringIO(unquote(table, "utf-8-sig")))
    assert (row["Question"], row["Answers"], row["Mean"]) == (f"'{QUESTION['text']}", "24", "6.0")


def test_the_command_writes_the_report_and_its_tables(study, tmp_path):
    arguments = ("report", "--study=ratings", f"--output={tmp_path}/report.html")
    call_command(*arguments, f"--tables={tmp_path}/tables", stdout=io.StringIO())
    assert "Piech, Huang" in (tmp_path / "report.html").read_text()
    table = (tmp_path / "tables/overview.tex").read_text()
    assert r"=50\% \& \textless{}b\textgreater{}more\_" in table
    assert "& interval & 12 & 24 & 6.00 & 0.96 &" in table
    with pytest.raises(CommandError, match="Cannot write"):
        call_command("report", "--study=ratings", f"--output={tmp_path}")


def test_a_study_without_answers_has_no_report(project, client_of, tmp_path):
    study = study_with(project, [])
    url = reverse("study_report", args=[project.slug, study.pk])
    assert client_of(Role.RESEARCHER).get(url).status_code == 302
    with pytest.raises(CommandError, match="nothing to report"):
        call_command("report", "--study=ratings", f"--output={tmp_path}/report.html")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Höflich, naïve e\u0301", r"H\"{o}flich, na\"{\i}ve \'{e}"),
        ("[-0.01, 0.2] in 1-5 ≥ 3", r"[$-$0.01, 0.2] in 1-5 $\geq$ 3"),
        ("a\x07\u200b\n\nb", "a b"),
        ("満足 Việt", r"\unicodeor{満足}{??} Vi\unicodeor{ệ}{e}t"),
    ],
)
def test_latex_has_only_signs_that_every_engine_sets(text, expected):
    *head, line = latex.paragraph(text).splitlines()
    assert line == expected
    assert (r"\providecommand{\unicodeor}" in "".join(head)) == ("unicodeor" in expected)


def test_a_long_latex_table_goes_on_in_further_floats_and_wraps_its_text():
    rows = [["Did the system understand? " * 4, str(n)] for n in range(50)]
    text = latex.table("t", "Caption", [["Question", "Items"], *rows], [False, True])
    assert re.findall(r"\\label\{(.*)\}", text) == ["tab:t", "tab:t-2", "tab:t-3"]
    assert text.count(r"\begin{tabular}{p{0.88\linewidth}r}") == 3
    assert re.findall(r"& (\d+) \\\\", text) == [row[1] for row in rows]
