"""The options that say how a table of answers is laid out."""

from typing import Any

from django.core.management import CommandParser

from annotation.formats.answers import Layout
from annotation.formats.answers.sheet import READINGS


def add_layout_arguments(parser: CommandParser) -> None:
    parser.add_argument("--item", default="", metavar="COLUMN", help="what was rated")
    parser.add_argument("--worker", default="", metavar="COLUMN", help="who rated it")
    parser.add_argument(
        "--columns", choices=READINGS, default="", help="what a file's columns of replies stand for"
    )


def layout_of(options: dict[str, Any], questions: list[str], *, unless_unclear: str = "") -> Layout:
    return Layout(options["item"], options["worker"], questions, options["columns"], unless_unclear)
