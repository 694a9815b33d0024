"""Features of a four-turn snippet S1 U2 S3 U4, for judging the system turn S3.

The groups follow Lopes et al. (2016), "The SpeDial Datasets", section 4.3.1.
"""

from collections.abc import Collection, Sequence
from statistics import fmean

from annotation.formats.dialog import TurnData
from annotation.snippets import snippet_at
from scoring.features import cues
from scoring.features.examples import Example, Feature
from scoring.features.recognition import edit_distance, spoken
from scoring.features.repetition import KINDS, N_TURNS_BACK, repetitions
from scoring.features.terms import act_parts, tokens

Part = Sequence[TurnData]
MAX_COMPARED_WORDS = 200

_OF_A_USER = (
    ("confidence", "recognition score", "recognition"),
    ("words", "words", "recognition"),
    ("is_empty", "nothing was recognised", "recognition"),
    ("barge_in", "barges in", "recognition"),
    ("acts", "acts understood", "understanding"),
    ("concepts", "concepts understood", "understanding"),
    ("is_question", "asks a question", "discourse"),
    ("corrects", "corrects the system", "discourse"),
    ("denies", "says no to a confirmation", "discourse"),
    *((kind, f"{kind} repetition", "discourse") for kind in KINDS),
)
_TRANSCRIBED = (
    ("said_words", "words in the transcript"),
    ("word_error_rate", "word error rate"),
    ("words_right", "words transferred correctly"),
    ("words_shared", "share of words in both text and transcript"),
    ("said_concepts", "concepts in the transcript"),
    ("concept_error_rate", "concept error rate"),
    ("concepts_right", "concepts transferred correctly"),
)
_LABELS = ("anger", "satisfaction", "turn_satisfaction", "repetition", "asr_error")
_PAIRS = (("u2", "s1"), ("s3", "u2"), ("s3", "s1"), ("u4", "s3"), ("u4", "u2"))
_OF_A_PAIR = (
    ("cosine", "similarity to"),
    ("new_words", "share of words not in"),
    ("new_concepts", "share of concepts not in"),
    ("same_concepts", "concepts repeated from"),
    ("changed", "slots with another value than in"),
)
_USERS = ("u2", "u4")

SNIPPET_FEATURES = (
    *(
        Feature(f"{user}_{name}", f"{user.upper()}: {title}", group)
        for user in _USERS
        for name, title, group in _OF_A_USER
    ),
    Feature("s3_words", "S3: words", "generation"),
    Feature("s3_concepts", "S3: concepts", "generation"),
    Feature("s3_is_question", "S3: asks a question", "generation"),
    Feature("s3_not_understood", "S3: apologises or asks for a repeat", "generation"),
    Feature("position", "Turns so far", "discourse"),
    Feature("completed", "Share of the dialog's turns completed", "discourse"),
    Feature("is_last", "The dialog ends with S3", "discourse"),
    *(
        Feature(f"{late}_{name}_{early}", f"{late.upper()}: {title} {early.upper()}", "discourse")
        for late, early in _PAIRS
        for name, title in _OF_A_PAIR
    ),
)
ADDED_FEATURES = (
    *(
        Feature(f"{user}_{name}", f"{user.upper()}: {title}", "transcripts")
        for user in _USERS
        for name, title in _TRANSCRIBED
    ),
    *(
        Feature(f"{user}_label_{name}", f"{user.upper()}: label {name}", "labels")
        for user in _USERS
        for name in _LABELS
    ),
)


def is_after_s3(name: str) -> bool:
    """Whether a feature or a term is one that an online model may not see."""
    return name.lower().startswith("u4") or name in ("completed", "is_last")


def _parts(example: Example) -> dict[str, Part]:
    assert example.turn is not None
    turns = example.dialog["turns"]
    ranges = snippet_at(turns, example.turn)._asdict()
    return {name: turns[part.start : part.stop] for name, part in ranges.items() if part}


def _text(part: Part, field: str = "text") -> str:
    return " ".join([str(turn.get(field, "")) for turn in part])


def _acts(part: Part, field: str = "acts") -> list[str] | None:
    logged: list[list[str]] = [turn[field] for turn in part if field in turn]  # type: ignore[literal-required]
    return [act for acts in logged for act in acts] if logged else None


def _concepts(part: Part, field: str = "acts") -> set[str] | None:
    """A concept is a slot with its value."""
    acts = _acts(part, field)
    return None if acts is None else set(act_parts(acts).values)


def snippet_features(example: Example) -> dict[str, float]:
    """The features that this snippet's log supports; the others are absent, never 0."""
    assert example.turn is not None
    turns, parts = example.dialog["turns"], _parts(example)
    words = {name: spoken(_text(part)) for name, part in parts.items()}
    concepts = {name: _concepts(part) for name, part in parts.items()}
    found: dict[str, float] = {
        "s3_is_question": cues.is_system_question(_text(parts["s3"])),
        "s3_not_understood": cues.signals_non_understanding(_text(parts["s3"])),
        "position": example.turn,
        "completed": (example.turn + 1) / len(turns),
        "is_last": "u4" not in parts,
    }
    found |= {f"{name}_words": len(own) for name, own in words.items() if name != "s1"}
    found |= {f"{name}_concepts": len(own) for name, own in concepts.items() if own is not None}
    snippet = snippet_at(turns, example.turn)
    first = max(snippet.u2.start - 2 * N_TURNS_BACK, 0)
    repeated = repetitions(turns[first : max(snippet.s3.stop, snippet.u4.stop)])
    for user, prompt, numbers in (("u2", "s1", snippet.u2), ("u4", "s3", snippet.u4)):
        if user in parts:
            kinds = {repeated[n - first].kind for n in numbers if n - first in repeated}
            own = _of_a_user(parts[user], parts.get(prompt, ())) | {k: k in kinds for k in KINDS}
            found |= {f"{user}_{name}": value for name, value in own.items()}
    for late, early in _PAIRS:
        if late in parts and early in parts:
            pair = _of_a_pair(set(words[late]), set(words[early]), concepts[late], concepts[early])
            found |= {f"{late}_{name}_{early}": value for name, value in pair.items()}
    return found


def _of_a_user(part: Part, prompt: Part) -> dict[str, float]:
    text, acts, asked = _text(part), _acts(part), _acts(prompt)
    found: dict[str, float] = {
        "is_empty": not spoken(text),
        "is_question": cues.is_user_question(text),
        "corrects": cues.corrects(text),
    }
    if scores := [turn["confidence"] for turn in part if "confidence" in turn]:
        found["confidence"] = fmean(scores)
    if barge_ins := [turn["barge_in"] for turn in part if "barge_in" in turn]:
        found["barge_in"] = any(barge_ins)
    says_no = spoken(text)[:1] in (("no",), ("nope",))
    if acts is not None:
        found["acts"] = len(acts)
        says_no |= not {"negate", "deny"}.isdisjoint(act_parts(acts).kinds)
    if asked is None:
        found["denies"] = says_no and cues.is_system_question(_text(prompt))
    else:
        found["denies"] = says_no and any("conf" in kind for kind in act_parts(asked).kinds)
    return found


def _of_a_pair(
    words: set[str], earlier_words: set[str], concepts: set[str] | None, earlier: set[str] | None
) -> dict[str, float]:
    found = {
        "cosine": len(words & earlier_words) / ((len(words) * len(earlier_words)) ** 0.5 or 1),
        "new_words": len(words - earlier_words) / (len(words) or 1),
    }
    if concepts is not None and earlier is not None:
        found["new_concepts"] = len(concepts - earlier) / (len(concepts) or 1)
        found["same_concepts"] = len(concepts & earlier)
        found["changed"] = len(_slots(concepts - earlier) & _slots(earlier))
    return found


def _slots(concepts: Collection[str]) -> set[str]:
    return {concept.partition("=")[0] for concept in concepts}


def added_features(example: Example) -> dict[str, float]:
    """Those from transcripts and labels, as far as the example has kept them."""
    found: dict[str, float] = {}
    for user, part in _parts(example).items():
        if user not in _USERS:
            continue
        own: dict[str, float] = {
            f"label_{name}": value
            for turn in part
            for name, value in turn.get("labels", {}).items()
            if name in _LABELS and not isinstance(value, str)
        }
        if known := [turn for turn in part if "transcript" in turn]:
            said, heard = (
                spoken(_text(known, field))[:MAX_COMPARED_WORDS] for field in ("transcript", "text")
            )
            own["said_words"] = len(said)
            own["word_error_rate"] = edit_distance(said, heard) / (len(said) or 1)
            own["words_right"] = len({*said} & {*heard})
            own["words_shared"] = own["words_right"] / len({*said, *heard}) if said or heard else 1
        meant, understood = _concepts(part, "annotated_acts"), _concepts(part)
        if meant is not None and understood is not None:
            own["said_concepts"], own["concepts_right"] = len(meant), len(meant & understood)
            # A wrong value for a slot is one error, not a missing concept and an added one.
            own["concept_error_rate"] = len(_slots(meant ^ understood)) / (len(meant) or 1)
        found |= {f"{user}_{name}": value for name, value in own.items()}
    return found


def snippet_terms(example: Example) -> dict[str, str]:
    """The snippet's words and acts, each as a phrase that people can read, with its group."""
    terms: dict[str, str] = {}
    for name, part in _parts(example).items():
        of_words, of_acts = (
            ("recognition", "understanding") if name in _USERS else ["generation"] * 2
        )
        for verb, found, group in (
            ("has the word", tokens(_text(part)), of_words),
            ("has the act", act_parts(_acts(part) or ()).kinds, of_acts),
            ("was said with the word", spoken(_text(part, "transcript")), "transcripts"),
            ("was meant as", act_parts(_acts(part, "annotated_acts") or ()).kinds, "transcripts"),
        ):
            terms |= {f"{name.upper()} {verb} “{term}”": group for term in found}
    return terms
