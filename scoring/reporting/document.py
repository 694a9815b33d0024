"""The report as one HTML file that loads nothing, and its parts as files of their own."""

from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from annotation.models import Study
from scoring.models.results import Results
from scoring.reporting import latex
from scoring.reporting.methods import methods_paragraph, references_in
from scoring.reporting.tables import tables_of
from scoring.results.cards import cards_of

STYLES = ("app.css", "charts.css", "results.css", "report.css")


def report_html(study: Study, results: Results) -> str:
    style = "".join(Path(str(finders.find(name))).read_text("utf-8") for name in STYLES)
    return render_to_string("results/report.html", _contents(study, results) | {"style": style})


def report_files(study: Study, results: Results) -> dict[str, str]:
    """By file name: the methods paragraph as LaTeX, and each table as CSV and LaTeX."""
    contents = _contents(study, results)
    files = {"methods.tex": contents["methods_latex"]}
    for table in contents["tables"]:
        files |= {f"{table.name}.csv": table.csv(), f"{table.name}.tex": table.latex()}
    return files


def _contents(study: Study, results: Results) -> dict[str, Any]:
    cards = cards_of(study, results.summary)
    methods = methods_paragraph(study, results.summary, cards)
    return {
        "study": study,
        "results": results,
        "is_behind": results.revision < study.revision,
        "cards": cards,
        "methods": methods,
        "methods_latex": latex.paragraph(methods),
        "references": references_in(methods),
        "tables": tables_of(cards),
    }
