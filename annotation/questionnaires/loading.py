"""Read a questionnaire from its stored spec, a YAML file, or the files that we ship."""

from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import orjson
import yaml
from pydantic import ValidationError

from annotation.formats.dialog import field_path
from annotation.formats.files import File
from annotation.formats.storable import storable
from annotation.questionnaires.plain_yaml import MAX_BYTES, load_yaml
from annotation.questionnaires.spec import Questionnaire
from dialjury.errors import InputError

_BUILT_IN = Path(__file__).parent / "built_in"


def from_spec(spec: Mapping[str, Any]) -> Questionnaire:
    """Equal specs give the same object, so asking again for each request costs microseconds."""
    try:
        return _from_json(orjson.dumps(spec))
    except orjson.JSONEncodeError as error:
        raise InputError(f"The questionnaire is not valid: {error}.") from None


@lru_cache(maxsize=256)
def _from_json(spec: bytes) -> Questionnaire:
    try:
        return Questionnaire.model_validate(orjson.loads(spec))
    except ValidationError as error:
        first = error.errors()[0]
        path = field_path(first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        where = f" at {path}" if path else ""
        raise InputError(f"The questionnaire is not valid{where}: {cause}.") from None


def from_yaml(text: str) -> Questionnaire:
    spec = load_yaml(text)
    if not isinstance(spec, dict):
        raise InputError("A questionnaire needs the fields `name` and `questions`.")
    return from_spec(storable(spec, "The questionnaire is not valid"))


def to_yaml(questionnaire: Questionnaire) -> str:
    return yaml.safe_dump(questionnaire.to_spec(), sort_keys=False, allow_unicode=True, width=100)


def from_file(file: File) -> Questionnaire:
    if file.size > MAX_BYTES:
        raise InputError(f"{file.name} is over 500 kB, which is too much for a questionnaire.")
    text = file.text()
    try:
        return from_yaml(text)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def from_argument(name_or_path: str) -> Questionnaire:
    """A built-in one or a file on this machine. For commands only, never for a request."""
    path = Path(name_or_path).expanduser()
    if name_or_path not in built_in_names() and (path.suffix or path.is_file()):
        return from_file(File.at(path))
    return built_in(name_or_path)


def built_in_names() -> list[str]:
    names = (path.stem for path in _BUILT_IN.glob("*.yaml"))
    return sorted(
        names, key=lambda name: (name != "satisfaction", name != "miscommunication", name)
    )


@cache
def built_in(name: str) -> Questionnaire:
    names = built_in_names()
    if name not in names:
        raise InputError(f"There is no questionnaire “{name}”. Choose from: {', '.join(names)}.")
    return from_yaml((_BUILT_IN / f"{name}.yaml").read_text(encoding="utf-8"))
