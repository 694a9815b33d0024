"""The formats that a corpus exports to."""

from dataclasses import dataclass

from dialjury.errors import InputError

TIDY_TABLES = ("dialogs", "turns", "labels", "answers", "consensus", "predictions")
TABLES = ("ratings", *TIDY_TABLES)


@dataclass(frozen=True)
class Format:
    """`module` has a function `write(contents: Contents, folder: Path)`, imported when it is used.

    A format of `tables` also takes their `names`, and writes only one to a path with its `suffix`.
    """

    name: str
    title: str
    description: str
    module: str
    suffix: str = ""
    is_folder: bool = False
    tables: tuple[str, ...] = ()

    @property
    def download_suffix(self) -> str:
        return f"-{self.name}.zip" if self.is_folder else self.suffix


FORMATS = {
    format.name: format
    for format in (
        Format(
            "jsonl",
            "JSON Lines",
            "One file with a dialog a line, and all that is known of it. It imports again.",
            "jsonl",
            ".jsonl",
        ),
        Format(
            "table",
            "One table",
            "A CSV file with a row per answer, beside its dialog’s text, labels and consensus.",
            "csv",
            ".csv",
            tables=("ratings",),
        ),
        Format(
            "csv",
            "CSV",
            "A zip of six tidy tables for R or pandas: dialogs, turns, labels, answers, consensus "
            "and predictions.",
            "csv",
            ".csv",
            is_folder=True,
            tables=TIDY_TABLES,
        ),
        Format(
            "parquet",
            "Parquet",
            "The same six tables, with their types and the exact text.",
            "parquet",
            ".parquet",
            is_folder=True,
            tables=TIDY_TABLES,
        ),
        Format(
            "datasets",
            "Hugging Face dataset",
            "Train, validation and test splits that keep each caller on one side, and a data card.",
            "bundle",
            is_folder=True,
        ),
        Format(
            "dbdc",
            "DBDC",
            "A file per dialog, with each breakdown or miscommunication vote.",
            "dbdc",
            is_folder=True,
        ),
        Format("spdxml", "SPDXML", "One XML file in the SpeDial schema.", "spdxml", ".xml"),
    )
}


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise InputError(f"There is no export format “{name}”. Choose from: {', '.join(FORMATS)}.")
    return FORMATS[name.lower()]
