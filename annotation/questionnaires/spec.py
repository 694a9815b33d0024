"""The questionnaire format, as it is written in YAML and stored with a study."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from annotation.questionnaires.measures import Measure, Value

Unit = Literal["dialog", "snippet", "turn"]
Kind = Literal["ordinal", "nominal", "several", "number", "text"]
Name = Annotated[str, Field(min_length=1, max_length=200)]

MAX_TEXT_LENGTH = 10_000
NOT_APPLICABLE = {"value": "n/a", "label": "Not applicable", "off_scale": True}


class _Part(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


class Option(_Part):
    value: Value
    label: str = ""
    hint: str = ""
    off_scale: bool = False  # "Cannot tell" or "not applicable": a valid reply, but no rating.


class Question(_Part):
    name: Name
    text: str
    kind: Kind = "ordinal"
    title: str = ""  # What requesters call it. Workers see `text` and `hint` only.
    hint: str = ""
    options: tuple[Option, ...] = ()
    required: bool = True
    ordered: bool = False
    minimum: float | None = None
    maximum: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _spelled_out(cls, given: Any) -> Any:
        """An option may be a bare label or number, and `not_applicable: true` adds that one."""
        if not isinstance(given, dict) or not isinstance(given.get("options", []), list):
            return given
        question, is_ordinal = dict(given), given.get("kind", "ordinal") == "ordinal"
        question["options"] = [
            {"value": number if is_ordinal else option, "label": option}
            if isinstance(option, str)
            else {"value": option}
            if isinstance(option, int | float)
            else option
            for number, option in enumerate(given.get("options", []), 1)
        ]
        if (flag := question.pop("not_applicable", None)) and TypeAdapter(bool).validate_python(
            flag
        ):
            question["options"].append(NOT_APPLICABLE)
        return question

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.has_options and not self.levels:
            raise ValueError("needs an option that is on its scale")
        if not self.has_options and self.options:
            raise ValueError(f"a {self.kind} question takes no options")
        _require_distinct((str(option.value) for option in self.options), "options have the value")
        if self.kind == "ordinal":
            numbers = [level for level in self.levels if not isinstance(level, str)]
            if list(self.levels) != sorted(numbers):
                raise ValueError("an ordinal scale's values should be numbers, from low to high")
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError("the minimum is above the maximum")
        return self

    @property
    def has_options(self) -> bool:
        return self.kind not in ("number", "text")

    @cached_property
    def levels(self) -> tuple[Value, ...]:
        return tuple(option.value for option in self.options if not option.off_scale)

    @cached_property
    def option_values(self) -> dict[str, Value]:
        """Each option's value, by the text that a form posts for it."""
        return {str(option.value): option.value for option in self.options}

    @cached_property
    def measure(self) -> Measure | None:
        """None for free text and several-of, whose replies are not one value on a scale."""
        name, title = self.name, self.title or self.text
        if self.kind == "number":
            low, high = self.minimum, self.maximum
            return Measure(name, title, "interval", lambda v: v.get(name), low=low, high=high)
        if self.kind != "ordinal" and self.kind != "nominal":
            return None
        on_scale: dict[Any, Value] = {level: level for level in self.levels}
        is_ordinal = self.kind == "ordinal"
        return Measure(
            name,
            title,
            self.kind,
            lambda values: on_scale.get(values.get(name)),
            levels=self.levels,
            off_scale=tuple(option.value for option in self.options if option.off_scale),
            labels={option.value: option.label or str(option.value) for option in self.options},
            low=float(self.levels[0]) if is_ordinal else None,
            high=float(self.levels[-1]) if is_ordinal else None,
            ordered=self.ordered or is_ordinal,
        )


class Score(_Part):
    """A value worked out from each single answer, before answers are aggregated.

    `mean` and `sum` combine the questions in `of`. `one_of` is 1 where the one question in `of`
    was answered with one of `values`, missing for those in `without`, and otherwise 0.
    """

    name: Name
    title: str = ""
    rule: Literal["mean", "sum", "one_of"] = "mean"
    of: Annotated[tuple[Name, ...], Field(min_length=1)]
    values: tuple[Value, ...] = ()
    without: tuple[Value, ...] = ()

    def measure(self, measures: Mapping[str, Measure]) -> Measure:
        if unknown := [name for name in self.of if name not in measures]:
            raise ValueError(f"the score “{self.name}” uses “{unknown[0]}”, which has no scale")
        parts = [measures[name] for name in self.of]
        return self._yes_or_no(parts) if self.rule == "one_of" else self._total(parts)

    def _yes_or_no(self, parts: list[Measure]) -> Measure:
        reply_of, levels = parts[0].value_of, parts[0].levels
        if len(parts) > 1 or not self.values or not set(self.values) <= set(levels):
            raise ValueError(f"the score “{self.name}” needs one question and some of its values")
        outcome = {
            level: int(level in self.values) for level in levels if level not in self.without
        }
        return Measure(
            self.name,
            self.title or self.name,
            "nominal",
            lambda values: outcome.get(reply_of(values)),
            levels=(0, 1),
            labels={0: "No", 1: "Yes"},
            is_derived=True,
        )

    def _total(self, parts: list[Measure]) -> Measure:
        if any(part.scale == "nominal" for part in parts):
            raise ValueError(f"the score “{self.name}” cannot add up a nominal question")
        divisor = len(parts) if self.rule == "mean" else 1
        readers = [part.value_of for part in parts]

        def combine(numbers: list[Any]) -> float | None:
            # A mean of only some of the questions would be a different measure.
            return None if None in numbers else sum(numbers) / divisor

        return Measure(
            self.name,
            self.title or self.name,
            "interval",
            lambda values: combine([read(values) for read in readers]),
            low=combine([part.low for part in parts]),
            high=combine([part.high for part in parts]),
            is_derived=True,
        )


class Questionnaire(_Part):
    format_version: Literal[1] = 1
    name: Name
    title: str = ""
    description: str = ""  # For requesters.
    citation: str = ""
    unit: Unit = "dialog"
    speaker: Literal["system", "user"] | None = None  # Whose turns a `turn` study asks about.
    # Whether workers also see what the recogniser heard and what the system understood.
    show_recognition: bool = True
    instructions: str = ""  # Paragraphs; a line that starts with "- " is a list item.
    inferred: bool = False  # Worked out from ratings that came without their questionnaire.
    questions: Annotated[tuple[Question, ...], Field(min_length=1, max_length=200)]
    scores: tuple[Score, ...] = ()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        names = [question.name for question in self.questions] + [s.name for s in self.scores]
        _require_distinct(names, "questions or scores have the name")
        _ = self.measures  # Building them checks what the scores refer to.
        return self

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """Every question that has a scale and then every derived score, by name."""
        measures = {q.name: q.measure for q in self.questions if q.measure}
        return measures | {score.name: score.measure(measures) for score in self.scores}

    def target(self, name: str) -> Measure | None:
        """The measure that teaches a model's target: the one of that name, if there is one.

        Satisfaction that was asked about turns teaches `turn_satisfaction`.
        """
        if self.unit == "dialog":
            return self.measures.get(name)
        if name == "satisfaction":
            return None
        return self.measures.get(name) or self.measures.get(name.removeprefix("turn_"))

    def to_spec(self) -> dict[str, Any]:
        """Plain JSON for a study's row or an export. `from_spec` reads it."""
        return {"format_version": 1} | self.model_dump(mode="json", exclude_defaults=True)


def _require_distinct(names: Iterable[str], what: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"two {what} “{name}”")
        seen.add(name)
