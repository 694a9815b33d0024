"""The formats that a corpus exports to."""

from dataclasses import dataclass

from dialjury.errors import InputError


@dataclass(frozen=True)
class Format:
    """`writer` names a function `(contents: Contents, folder: Path)`, imported when it is used.

    It leaves one file in the folder, or several if the format has a `main_file`: the one that
    goes to a path that ends in the format's `suffix`.
    """

    name: str
    title: str
    description: str
    writer: str
    suffix: str
    main_file: str = ""

    @property
    def download_suffix(self) -> str:
        return f"-{self.name}.zip" if self.main_file else self.suffix


FORMATS = {
    format.name: format
    for format in (
        Format(
            "jsonl",
            "JSON Lines",
            "One file with a dialog a line, and all that is known of it. It imports again.",
            "scoring.exports.jsonl.write",
            ".jsonl",
        ),
        Format(
            "csv",
            "CSV",
            "A zip of six tables for R, pandas or a spreadsheet: dialogs, turns, labels, answers, "
            "consensus and predictions.",
            "scoring.exports.csv.write",
            ".csv",
            main_file="dialogs.csv",
        ),
    )
}


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise InputError(f"There is no export format “{name}”. Choose from: {', '.join(FORMATS)}.")
    return FORMATS[name.lower()]
