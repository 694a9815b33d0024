"""Questionnaires as data: what is asked, which replies are valid, and what they measure."""

from annotation.questionnaires.answers import InvalidAnswer, check_values, clean_answer
from annotation.questionnaires.inference import infer_questionnaire
from annotation.questionnaires.loading import (
    built_in,
    built_in_names,
    from_argument,
    from_file,
    from_spec,
    from_yaml,
    to_yaml,
)
from annotation.questionnaires.measures import Measure, Scale
from annotation.questionnaires.spec import Option, Question, Questionnaire, Score, Unit, Value

__all__ = [
    "InvalidAnswer",
    "Measure",
    "Option",
    "Question",
    "Questionnaire",
    "Scale",
    "Score",
    "Unit",
    "Value",
    "built_in",
    "built_in_names",
    "check_values",
    "clean_answer",
    "from_argument",
    "from_file",
    "from_spec",
    "from_yaml",
    "infer_questionnaire",
    "to_yaml",
]
