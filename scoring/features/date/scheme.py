"""The three dimensions of a DATE tag."""

from typing import NamedTuple

DOMAINS = {
    "about_task": "About the task",
    "about_comm": "About communication",
    "about_situation_frame": "About how to use the system",
}
# Each with the domain that it usually has.
SPEECH_ACTS = {
    "request_info": "about_task",
    "present_info": "about_task",
    "offer": "about_task",
    "acknowledgment": "about_task",
    "status_report": "about_task",
    "explicit_confirm": "about_comm",
    "implicit_confirm": "about_comm",
    "apology": "about_comm",
    "instruction": "about_situation_frame",
    "opening_closing": "about_situation_frame",
}


class Tag(NamedTuple):
    domain: str
    speech_act: str
    subtask: str = ""  # In a pattern, empty means that the utterance's words decide.

    @property
    def label(self) -> str:
        """As the paper writes it: a tag about the task leaves its domain out."""
        return ":".join(self[1:] if self.domain == "about_task" else self)


# Subtasks that many services share, by their cue words. The first that fits counts.
_SUBTASKS = {
    "booking": "book booked booking reserve reserved reservation ticket tickets order ordered",
    "payment": "pay payment card refund bill balance transfer",
    "contact": "phone telephone email <phone> <link>",
    "address": "address postcode post zip street road avenue",
    "destination": "destination going go arrive arriving arrives",
    "origin": "origin leave leaving leaves depart departing departs departure",
    "date": "date day days <date>",
    "time": "time when <time>",
    "price": "price prices priced cost costs fare fee budget cheap expensive <price>",
    "location": "where area location located part city town near north south east west",
    "quantity": "many people guests seats",
    "kind": "kind type sort category cuisine food genre",
    "name": "name named called",
    "account": "account password pin login",
}
_RANK_OF_CUE = {
    cue: (rank, subtask)
    for rank, (subtask, cues) in enumerate(_SUBTASKS.items())
    for cue in cues.split()
}


def with_subtask(tag: Tag, words: list[str]) -> Tag:
    if tag.subtask:
        return tag
    cued = (_RANK_OF_CUE[word] for word in words if word in _RANK_OF_CUE)
    return Tag(tag.domain, tag.speech_act, min(cued, default=(0, "top_level"))[1])
