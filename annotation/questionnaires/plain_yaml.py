"""YAML as a person means it: `No`, `007` and `10:30` are text, and no field is given twice."""

import re
from typing import Any

import yaml

from dialjury.errors import InputError

MAX_BYTES = 500_000

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,19})")
_DECIMAL = re.compile(r"[-+]?([0-9]++\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


class _Loader(yaml.SafeLoader):
    """Flags need no booleans, since a questionnaire reads `yes` and `false` as such."""

    def number_or_text(self, node: Any) -> int | float | str:
        text = str(self.construct_scalar(node))
        if node.tag.endswith(":int") and _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if node.tag.endswith(":float") and _DECIMAL.fullmatch(text) else text


for _tag in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.number_or_text)


def load_yaml(text: str) -> Any:
    try:
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None
        _check(root)
        return loader.construct_document(root)
    # The last two come from an escape such as \U99999999, which names no character.
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise InputError(f"The questionnaire is not valid YAML: {error}") from None


def _check(root: yaml.Node) -> None:
    """Aliases let a short file stand for an endless one, so this runs before they are followed."""
    nodes, size = [root], 0
    while nodes:
        node = nodes.pop()
        size += len(node.value)
        if size > MAX_BYTES:
            raise InputError("The questionnaire is over 500 kB once its aliases are written out.")
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            names = set()
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    if key.value in names:
                        line = key.start_mark.line + 1
                        raise InputError(f"Line {line} gives {key.value[:60]!r} a second time.")
                    names.add(key.value)
                nodes += (key, value)
