"""The data card of a bundle: where its labels come from, and how far they can be trusted."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml
from django.db.models import Count, Max, Min

from annotation.models import Study
from annotation.questionnaires import to_yaml
from dialjury import __version__
from scoring.exports.contents import Contents
from scoring.results.answers import Answers
from scoring.stats.report import agreement_report

FORMAT_VERSION = 1


def data_card(contents: Contents, folder: Path, sizes: dict[str, dict[str, int]], seed: int) -> str:
    """`sizes` has the rows of each table in each split, whose files are in `folder`."""
    configs = [
        {
            "config_name": name,
            **({"default": True} if name == "dialogs" else {}),
            "data_files": [{"split": s, "path": f"{name}-{s}.parquet"} for s in splits],
        }
        for name, splits in sizes.items()
    ]
    head = {"pretty_name": contents.corpus.name, "configs": configs}
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    splits = list(sizes["dialogs"])
    people = "their real ids" if contents.real_ids else "pseudonyms"
    parts = [
        f"---\n{yaml.safe_dump(head, sort_keys=False, allow_unicode=True)}---",
        f"# {_plain(contents.corpus.name)}",
        "**These dialogs are simulated.**" * contents.corpus.is_simulated,
        f"Data version `{digest.hexdigest()[:12]}`, a hash of the tables. Written by DialJury "
        f"{__version__}, bundle format {FORMAT_VERSION}.",
        '```python\ndialogs = datasets.load_dataset("PATH")\n```',
        "## Tables and splits",
        _table(
            ["Configuration", *splits],
            ([n, *(f"{s.get(x, 0):,}" for x in splits)] for n, s in sizes.items()),
        ),
        f"Splits were drawn with seed {seed}, aiming at 80%, 10% and 10% of the dialogs. All "
        "dialogs of one caller are in one split. Rows join on `dialog` and `turn`.",
        "`label:` columns came with the corpus, `consensus:` is what the counted answers "
        "aggregate to, and `prediction:` is a model's guess. Consensus and models were fitted "
        "without regard to these splits, so do not evaluate on a prediction.",
        f"Workers and callers have {people}. What was said is as it was logged, and may name "
        "people. The corpus's owner has stated no licence here.",
        *(part for study in contents.studies for part in _study(study)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _study(study: Study) -> Iterator[str]:
    counts = study.answers.counted().aggregate(
        n=Count("*"),
        n_items=Count("item", distinct=True),
        n_workers=Count("worker", distinct=True),
        first=Min("created_at"),
        last=Max("created_at"),
    )
    if not counts["n"]:
        return
    yield f"## Study {_plain(study.name)}"
    yield "**These answers are simulated.**" * study.is_simulated
    n_aside = study.answers.visible().count() - counts["n"]
    facts = {
        "Answers": f"{counts['n']:,} on {counts['n_items']:,} items; {n_aside:,} more do not count",
        "Workers": f"{counts['n_workers']:,}" if counts["n_workers"] else "not recorded",
        "Recorded": f"{counts['first']:%Y-%m-%d} to {counts['last']:%Y-%m-%d}",
        "Pay": "; ".join(dict.fromkeys(map(_pay, study.batches.order_by("pk")))) or "not recorded",
        "Aggregation": "DialJury's `auto` method; `is_decided` marks what a person settled instead",
    }
    yield "\n".join(f"- {name}: {fact}" for name, fact in facts.items())
    answers = Answers(study)
    rows = (
        [
            _plain(name),
            measure.scale,
            _estimate(agreement_report(answers.ratings(measure))["alpha"]),
        ]
        for name, measure in answers.measures.items()
    )
    yield _table(["Question", "Scale", "Krippendorff's alpha (95% interval)"], rows)
    spec = to_yaml(study.questionnaire)
    fence = "```" + max(re.findall("`+", spec), key=len, default="")
    yield f"The questionnaire:\n\n{fence}yaml\n{spec}{fence}"


def _pay(batch: Any) -> str:
    pay = f"{batch.reward} {batch.currency} per HIT" if batch.reward else "none through DialJury"
    return f"{pay} ({batch.get_channel_display()}, {batch.items_per_hit} items a HIT)"


def _estimate(alpha: dict[str, Any]) -> str:
    if alpha["value"] is None:
        return "undefined"
    interval = "" if alpha["low"] is None else f" ({alpha['low']:.3f} to {alpha['high']:.3f})"
    return f"{alpha['value']:.3f}{interval}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[\\`*\[\]<>|&]", r"\\\g<0>", " ".join(text.split()))
