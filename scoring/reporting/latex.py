"""Text and tables as LaTeX that compiles with any engine, and no package but booktabs."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import wrap

# What a table in small type may take of an article's page, in characters and lines.
PAGE_WIDTH, PAGE_HEIGHT = 73, 44
GAP, MIN_TEXT_WIDTH = 2, 14

_SIGNS = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: sign for sign in "‘’“”—…ßæÆœŒøØłŁı¡¿§£€©°µ±×·"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': "''",
    **{sign: rf"\unicodeor{{{sign}}}{{''}}" for sign in "«»„"},
    "–": "--",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≠": r"$\neq$",
    "→": r"$\rightarrow$",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_UNICODE = r"""% pdfLaTeX cannot set some of this text, and prints a stand-in for it.
% XeLaTeX and LuaLaTeX print it, given a font that has it.
\providecommand{\unicodeor}[2]{\ifdefined\Umathcode#1\else#2\fi}
"""


def paragraph(text: str) -> str:
    return _file(_escaped(text) + "\n")


def table(
    label: str, caption: str, cells: Sequence[Sequence[str]], is_number: Sequence[bool]
) -> str:
    """`cells` begin with the heads. Long text wraps, and a long table goes on in further floats.

    A longtable would not work in a paper of two columns.
    """
    widths = _wrapped_widths(cells, is_number)
    columns = "".join(
        rf"p{{{width / PAGE_WIDTH:.2f}\linewidth}}" if width else "r" if number else "l"
        for width, number in zip(widths, is_number, strict=True)
    )

    def line(row: Sequence[str]) -> str:
        return " & ".join(map(_cell, row, widths)) + r" \\"

    lines = []
    for number, rows in enumerate(_pages(cells[1:], widths)):
        lines += [
            r"\begin{table}",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{_escaped(caption)}{' (continued)' * bool(number)}}}",
            rf"\label{{tab:{label}{f'-{number + 1}' * bool(number)}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            line(cells[0]),
            r"\midrule",
            *map(line, rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    return _file("\n".join(lines) + "\n")


def _wrapped_widths(cells: Sequence[Sequence[str]], is_number: Sequence[bool]) -> list[int]:
    """For each column the width to wrap it to, or 0 where it fits as it is."""
    natural = [max(map(len, column)) for column in zip(*cells, strict=True)]
    texts = sorted((width, n) for n, width in enumerate(natural) if not is_number[n])
    room = PAGE_WIDTH - GAP * len(natural) - sum(natural) + sum(width for width, _ in texts)
    widths = [0] * len(natural)
    for done, (width, n) in enumerate(texts):
        share = max(room // (len(texts) - done), MIN_TEXT_WIDTH)
        widths[n] = share if width > share else 0
        room -= min(width, share)
    return widths


def _pages(rows: Sequence[Sequence[str]], widths: list[int]) -> Iterator[list[Sequence[str]]]:
    page: list[Sequence[str]] = []
    used = 0
    for row in rows:
        height = max(len(wrap(c, w)) or 1 if w else 1 for c, w in zip(row, widths, strict=True))
        if page and used + height > PAGE_HEIGHT:
            yield page
            page, used = [], 0
        page.append(row)
        used += height
    yield page


def _cell(text: str, width: int) -> str:
    if width:  # A name such as `was_it_helpful` may break too. The last column is never text.
        return r"\raggedright " + _escaped(text).replace(r"\_", r"\_\allowbreak{}")
    # After a row's end, these would be read as its options.
    return "{}" * text.lstrip().startswith(("[", "*")) + _escaped(text)


def _file(body: str) -> str:
    return _UNICODE * (r"\unicodeor{" in body) + body


def _escaped(text: str) -> str:
    text = unicodedata.normalize("NFC", re.sub(r"\s+", " ", text))
    text = re.sub(r"(?<![\w-])-(?=\d)", "−", text)
    signs = [sign for sign in text if unicodedata.category(sign) not in ("Cc", "Cf")]
    parts = []
    for is_known, group in groupby(signs, lambda sign: bool(_sign(sign))):
        run = "".join(group)
        known = "".join(map(_sign, run))
        parts.append(known if is_known else rf"\unicodeor{{{run}}}{{{_stand_in(run)}}}")
    return "".join(parts)


def _sign(sign: str) -> str:
    """Empty for one that pdfLaTeX's default fonts lack."""
    if sign in _SIGNS or sign.isascii():
        return _SIGNS.get(sign, sign)
    letter, *marks = list(unicodedata.normalize("NFD", sign))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return "\\" + _ACCENTS[marks[0]] + "{" + letter.replace("i", r"\i") + "}"
    return ""


def _stand_in(run: str) -> str:
    """Each sign's plain letters, or else a question mark."""
    plain = (re.sub("[^A-Za-z]", "", unicodedata.normalize("NFKD", sign)) for sign in run)
    return "".join(letters or "?" for letters in plain)
