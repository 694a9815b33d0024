"""A methods paragraph that says what was done in this study, and nothing that was not."""

from collections.abc import Iterator
from typing import Any

from annotation.models import Study
from scoring.stats.titles import MAX_STEPS

REFERENCES = {
    "Cameron et al., 2011": "Cameron, Gelbach and Miller (2011). Robust inference with multiway "
    "clustering. Journal of Business & Economic Statistics 29(2), 238–249.",
    "Gwet, 2008": "Gwet (2008). Computing inter-rater reliability and its variance in the presence "
    "of high agreement. British Journal of Mathematical and Statistical Psychology 61(1), 29–48.",
    "Krippendorff, 2011": "Krippendorff (2011). Computing Krippendorff's alpha-reliability. "
    "University of Pennsylvania.",
    "Li et al., 2019": "Li, Rubinstein and Cohn (2019). Exploiting worker correlation for label "
    "aggregation in crowdsourcing. ICML.",
    "Piech et al., 2013": "Piech, Huang, Chen, Do, Ng and Koller (2013). Tuned models of peer "
    "assessment in MOOCs. Educational Data Mining.",
    "Uebersax and Grove, 1993": "Uebersax and Grove (1993). A latent trait finite mixture model "
    "for the analysis of rating agreement. Biometrics 49(3), 823–835.",
}
MODELS = {
    "classes": "for categories, a latent class model with a confusion matrix for each rater (after "
    "Li et al., 2019)",
    "steps": "for ordinal ratings, a latent trait model with each rater's bias and noise (after "
    "Uebersax and Grove, 1993)",
    "numbers": "for numbers, a mean corrected for each rater's bias and weighted by precision "
    "(after Piech et al., 2013)",
}
PLAIN = {
    "classes": "the majority for categories",
    "steps": "the median for ordinal ratings",
    "numbers": "the mean for numbers",
}


def methods_paragraph(study: Study, summary: dict[str, Any], cards: list[dict[str, Any]]) -> str:
    parts = (_collection(study, summary), _agreement(cards), _consensus(summary, cards))
    sentences = [sentence for part in parts for sentence in part]
    return " ".join([*sentences, "The analysis used DialJury."])


def references_in(paragraph: str) -> list[str]:
    return [reference for cited, reference in REFERENCES.items() if cited in paragraph]


def _collection(study: Study, summary: dict[str, Any]) -> Iterator[str]:
    n_answers, n_items = summary["n_answers"], summary["n_answered_items"]
    who = _count(summary["n_workers"], "rater") if summary["n_workers"] else "unidentified raters"
    if study.is_simulated:
        yield "The raters in this study were simulated."
    corpus = f" of the corpus {study.corpus.name}" if study.corpus else ""
    yield (
        f"We analysed {_count(n_answers, 'answer')} by {who} to {_count(n_items, 'item')}{corpus}, "
        f"{n_answers / n_items:.1f} per item on average."
    )
    if study.is_random:
        yield "The dialogs were chosen without regard to their content or outcome."
    if study.batches.self_declared().exists():
        yield "Some raters came through an open link, so their identity is self-declared."
    if n_dropped := summary["n_dropped"]:
        yield f"We left out {_count(n_dropped, 'further answer')}, rejected or excluded in review."


def _agreement(cards: list[dict[str, Any]]) -> Iterator[str]:
    if not cards:
        return
    yield (
        "We measured agreement with Krippendorff's alpha at each question's level of measurement "
        "(Krippendorff, 2011), on the items with at least two answers."
    )
    reports = [card["agreement"] for card in cards]
    if any(report["n_extra"] for report in reports):
        yield (
            "Items with an uncertain consensus got further answers; agreement was computed only on "
            "the answers that every item got regardless."
        )
    if any(report["n_off_scale"] for report in reports):
        yield "Replies that are not points on the scale, such as “cannot tell”, were set aside."
    if any(report["n_repeats"] for report in reports):
        yield "A rater's repeated answers to an item were replaced by their most frequent one."
    by_raters = any(report["alpha"]["worker_error"] for report in reports)
    yield "The 95% intervals come from linearisation over items (Gwet, 2008)" + (
        " and allow for the sampling of raters (after Cameron et al., 2011)." if by_raters else "."
    )
    yield f"Alpha was {_listed([_alpha(card) for card in cards])}."


def _alpha(card: dict[str, Any]) -> str:
    alpha, measure = card["agreement"]["alpha"], card["measure"]
    if alpha["value"] is None:
        return f"undefined for “{measure.title}”"
    interval = "" if alpha["low"] is None else " [{low:z.2f}, {high:z.2f}]".format_map(alpha)
    return f"{alpha['value']:z.2f}{interval} for “{measure.title}” ({measure.scale})"


def _consensus(summary: dict[str, Any], cards: list[dict[str, Any]]) -> Iterator[str]:
    if not cards:
        return
    kinds = {_kind(card["measure"]) for card in cards}
    if summary["n_workers"]:
        models = "; ".join(text for kind, text in MODELS.items() if kind in kinds)
        yield f"Each item's consensus was estimated from the answers: {models}."
    else:
        yield f"Each item's consensus is {_listed([t for k, t in PLAIN.items() if k in kinds])}."
    if n_gold := max(card["n_gold"] for card in cards):
        yield f"Raters' accuracy was also informed by {_count(n_gold, 'answer')} to gold items."
    if n_decided := max(card["n_decided"] for card in cards):
        yield f"Adjudication set the label of up to {_count(n_decided, 'item')} a question."


def _kind(measure: Any) -> str:
    n_levels = len(measure.levels)
    if measure.scale == "nominal" or (measure.scale == "ordinal" and n_levels <= 2):
        return "classes"
    return "steps" if measure.scale == "ordinal" and n_levels <= MAX_STEPS else "numbers"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _listed(parts: list[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else parts[0]
