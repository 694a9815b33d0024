"""Which models exist for which target. A model's module is imported only to build it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from dialjury.errors import InputError

if TYPE_CHECKING:
    from annotation.formats.files import File
    from scoring.estimators.base import Estimator

AUTO = "auto"
_AUTO_TITLE = "Automatic"
# A module that each optional install brings.
EXTRAS = {"neural": "torch", "audio": "soundfile"}


@dataclass(frozen=True)
class Setting:
    """A constructor argument that users may set. Left unset, the estimator's default holds."""

    name: str
    title: str
    kind: type[int | float | bool | str]
    low: float = 0
    high: float = 1e6
    # For one that people give as a file: the function that makes a `File` its text.
    reader: str = ""

    def read(self, file: "File") -> str:
        return resolve_name(self.reader)(file)

    def parse(self, value: Any) -> Any:
        text = str(value).strip()
        if self.kind is str:
            return text
        if self.kind is bool:
            if text.lower() not in ("yes", "true", "1", "no", "false", "0"):
                raise InputError(f"The setting {self.name} takes yes or no, not “{text}”.")
            return text.lower() in ("yes", "true", "1")
        with suppress(ValueError):
            if self.low <= (number := float(text)) <= self.high and self.kind(number) == number:
                return self.kind(number)
        kind = "whole number" if self.kind is int else "number"
        raise InputError(
            f"The setting {self.name} takes a {kind} from {self.low:g} to {self.high:g}, "
            f"not “{text}”."
        )


@dataclass(frozen=True)
class Entry:
    """A model that users can name. `extra` is the optional install that it needs, if any."""

    name: str
    title: str
    targets: tuple[str, ...]
    path: str
    options: Mapping[str, Any] = field(default_factory=dict)
    settings: tuple[Setting, ...] = ()
    min_examples: int = 10
    extra: str = ""

    def check(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings as their types; raises InputError unless the model can train with them."""
        if self.extra and not find_spec(EXTRAS[self.extra]):
            what = "This model" if self.name == AUTO else self.title
            raise InputError(f"{what} needs, in DialJury's folder: pip install '.[{self.extra}]'")
        known = {setting.name: setting for setting in self.settings}
        if unknown := sorted(settings.keys() - known.keys()):
            names = ", ".join(known) or "none"
            raise InputError(f"{self.title} has no setting “{unknown[0]}”. It has: {names}.")
        return {name: known[name].parse(value) for name, value in settings.items()}

    def build(self, settings: Mapping[str, Any] | None = None, *, seed: int = 0) -> "Estimator":
        estimator = resolve_name(self.path)(**{**self.options, **self.check(settings or {})})
        if "random_state" in estimator.get_params(deep=False):
            estimator.set_params(random_state=seed)
        return estimator


_PENALTY = Setting("penalty", "Penalty on large weights (default 1)", float, 0.0001, 10_000)
_CLUSTERS = Setting(
    "clusters", "Clusters, M (the paper has 30; by default it is tuned)", int, 1, 500
)
_SHRINKAGE = Setting("shrinkage", "Pull of the overall line, in dialogs (default 10)", float)
_W = Setting(
    "w", "The user side's share, w (the paper has 0.1; by default it is tuned)", float, 0, 1
)
_TREE = (
    Setting("depth", "Most questions in a row (default 6, and 3 for completion)", int, 1, 10),
    Setting("pruning", "Least share of the variance that a split explains (tuned)", float, 0, 1),
)
_PRETRAINED = (
    Setting("encoder", "Hub name or folder (default sentence-transformers/all-MiniLM-L6-v2)", str),
    Setting("max_tokens", "Tokens read of each turn (default 64)", int, 8, 512),
)
_SNIPPET_ENCODER = (
    *_PRETRAINED,
    Setting("blend", "Share of the automatic model in the answer (default 0.2)", float, 0, 1),
)
_ENCODER = (
    *_PRETRAINED,
    Setting("layers", "Top layers to fine-tune (default 3)", int, 0, 100),
    Setting("epochs", "Passes of fine-tuning (default 2)", int, 0, 100),
    Setting("learning_rate", "The encoder's learning rate (default 0.0002)", float, 1e-7, 0.01),
    Setting("blend", "Share of the automatic model in the answer (default 0.4)", float, 0, 1),
)
_DEEP = (
    Setting("width", "Units per layer (default 64)", int, 8, 1024),
    Setting("epochs", "Most passes over the data (default 12)", int, 1, 1000),
    Setting("meta", "Fields of meta to read, between commas", str),
)
_ONLINE = Setting("online", "Read nothing after the system's turn", bool)
_SNIPPETS = (
    _ONLINE,
    Setting("transcripts", "Add what transcripts tell, such as error rates", bool),
    Setting("labels", "Add the user turns' other labels, such as anger", bool),
)
_BARGE_IN = (
    Setting("window", "Previous utterances, N (by default it is tuned)", int, 1, 10_000),
    Setting("variance", "Use the rate's variance too (default yes)", bool),
    Setting("min_calls", "Only callers with so many calls (the paper has 11)", int, 1),
)
_HYBRID = (
    Setting("classifier", "Model of the learned stages, such as deep (default auto)", str),
    Setting("threshold", "Confidence that the feedback model needs (tuned)", float, 0.5, 1),
    Setting("prompts", "Your system's own feedback prompts, between bars (|)", str),
)
_LEXICON = Setting(
    "lexicon",
    "Your own seed words: a table of word, valence, arousal and dominance",
    str,
    reader="scoring.features.affect.lexicons:lexicon_text",
)
_PAPER_ANGER = "scoring.estimators.voice.anger:PaperAnger"

# Best first: `auto` means the first entry for a target.
ENTRIES = (
    Entry(AUTO, _AUTO_TITLE, ("satisfaction",), "scoring.estimators.auto:AutoSatisfaction"),
    Entry(AUTO, _AUTO_TITLE, ("task_success",), "scoring.estimators.auto:AutoTaskSuccess"),
    Entry(
        AUTO,
        _AUTO_TITLE,
        ("turn_satisfaction",),
        "scoring.estimators.auto:AutoTurnSatisfaction",
        min_examples=30,
    ),
    Entry(
        "paradise",
        "PARADISE",
        ("satisfaction",),
        "scoring.estimators.paradise:Paradise",
        settings=(Setting("goals", "Add task success as kappa, from the dialogs' goals", bool),),
    ),
    Entry(
        "icfm",
        "ICFM",
        ("satisfaction",),
        "scoring.estimators.collaborative:Icfm",
        settings=(_CLUSTERS, _SHRINKAGE),
    ),
    Entry(
        "eicfm",
        "EICFM",
        ("satisfaction",),
        "scoring.estimators.collaborative:Eicfm",
        settings=(_CLUSTERS, _W, _SHRINKAGE),
    ),
    Entry(
        "cart",
        "CART",
        ("satisfaction",),
        "scoring.estimators.cart:SatisfactionTree",
        settings=(
            *_TREE,
            Setting("given_completion", "Use a dialog's own label of task success", bool),
            Setting("transcripts", "Add error rates, from transcripts", bool),
        ),
    ),
    Entry(
        "logistic",
        "Logistic regression",
        ("task_success",),
        "scoring.estimators.logistic:DialogLogistic",
        settings=(_PENALTY,),
    ),
    Entry(
        "cart", "CART", ("task_success",), "scoring.estimators.cart:CompletionTree", settings=_TREE
    ),
    Entry(
        "cart",
        "CART",
        ("task_completion",),
        "scoring.estimators.cart:CompletionTree",
        options={"levels": 3},
        settings=_TREE,
    ),
    *(
        Entry(name, title, ("miscommunication",), f"scoring.estimators.{path}", settings=_SNIPPETS)
        for name, title, path in (
            (AUTO, _AUTO_TITLE, "auto_trouble:AutoMiscommunication"),
            ("forest", "Random forest", "miscommunication:SnippetForest"),
            ("svm", "Support vector machine", "miscommunication:SnippetSvm"),
            ("rules", "Rule list", "miscommunication:SnippetRules"),
        )
    ),
    Entry(
        AUTO,
        _AUTO_TITLE,
        ("asr_error",),
        "scoring.estimators.auto_trouble:AutoAsrError",
        settings=(Setting("online", "Read nothing after the user's turn", bool),),
    ),
    Entry(
        "barge_in",
        "Barge-in rate",
        ("asr_error",),
        "scoring.estimators.barge_in:BargeInWindow",
        settings=_BARGE_IN,
    ),
    Entry(
        "logistic",
        "Logistic regression",
        ("miscommunication",),
        "scoring.estimators.logistic:SnippetLogistic",
        settings=(_PENALTY,),
    ),
    *(
        Entry(
            name,
            title,
            (target,),
            path,
            options={"target": target},
            settings=(*settings, _ONLINE) if target == "miscommunication" else settings,
            min_examples=30,
            extra="neural",
        )
        for target in ("satisfaction", "task_success", "turn_satisfaction", "miscommunication")
        for name, title, path, settings in (
            (
                "encoder",
                "Pretrained encoder",
                "scoring.estimators.neural.kernel:SnippetEncoder",
                _SNIPPET_ENCODER,
            )
            if target == "miscommunication"
            else (
                "encoder",
                "Fine-tuned encoder",
                "scoring.estimators.neural.encoder:Encoder",
                _ENCODER,
            ),
            ("deep", "GRU with attention", "scoring.estimators.neural.deep:Deep", _DEEP),
        )
    ),
    *(
        Entry(
            "hybrid",
            "Hybrid of feedback and ratings",
            (target,),
            "scoring.estimators.hybrid:Hybrid",
            options={"target": target},
            settings=_HYBRID,
            min_examples=30,
        )
        for target in ("turn_satisfaction", "miscommunication")
    ),
    Entry(
        AUTO,
        _AUTO_TITLE,
        ("anger",),
        "scoring.estimators.voice.auto_anger:AutoAnger",
        settings=(_LEXICON,),
    ),
    Entry("speech", "Rules on speech", ("anger",), _PAPER_ANGER, {"text": False}, extra="audio"),
    Entry("text", "Affect of the words", ("anger",), _PAPER_ANGER, {"speech": False}, (_LEXICON,)),
    Entry(
        "fusion",
        "Fusion of speech and text",
        ("anger",),
        _PAPER_ANGER,
        settings=(_LEXICON,),
        extra="audio",
    ),
    Entry(
        AUTO, _AUTO_TITLE, ("gender",), "scoring.estimators.voice.gender:AutoGender", extra="audio"
    ),
    Entry(
        "network",
        "Frame-level network",
        ("gender",),
        "scoring.estimators.voice.gender:FrameNetwork",
        settings=(Setting("frames", "Frames to train on (default 120,000)", int, 1000, 1e8),),
        extra="audio",
    ),
)


def entries_for(target: str) -> list[Entry]:
    return [entry for entry in ENTRIES if target in entry.targets]


def entry_named(name: str, target: str) -> Entry:
    entries = entries_for(target)
    for entry in entries:
        if name in (AUTO, entry.name):
            return entry
    names = ", ".join(dict.fromkeys([AUTO, *(entry.name for entry in entries)]))
    raise InputError(f"There is no model “{name}” for {target}. Choose from: {names}.")
