"""What counts as trouble."""

from typing import NamedTuple


class Kind(NamedTuple):
    target: str
    title: str
    one: str
    questionnaire: str  # The built-in one that asks a crowd about it.


KINDS = {
    kind.target: kind
    for kind in (
        Kind("miscommunication", "Miscommunications", "Miscommunication", "miscommunication"),
        Kind("asr_error", "ASR errors", "ASR error", "asr"),
        Kind("anger", "Angry turns", "Anger", "user_turns"),
    )
}
