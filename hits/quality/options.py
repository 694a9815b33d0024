from dataclasses import dataclass

from hits.models import Batch


@dataclass(frozen=True)
class Options:
    """A batch's choices, as stored in `Batch.quality`."""

    consent: str = ""
    check_percent: int = 10
    pass_percent: int = 70
    review_all: bool = False
    unmasked: bool = False
    audio: bool = False


def options_of(batch: Batch) -> Options:
    return Options(**batch.quality)
