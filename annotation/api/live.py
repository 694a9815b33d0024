from typing import Any

from ninja import Field, Router, Schema

from annotation.importing.live import MAX_DIALOGS, receive_dialogs, receive_feedback
from annotation.models.corpora import corpus_named
from dialjury.accounts.access import ProjectRequest
from dialjury.api.access import REQUESTER
from dialjury.api.bodies import Body

router = Router(tags=["A live system"], auth=REQUESTER)


class DialogsIn(Body):
    corpus: str = Field(description="Its name. A new one makes a corpus.")
    dialogs: list[dict[str, Any]] = Field(
        description=f"Up to {MAX_DIALOGS}, in the corpus format, each with an `id`.",
        examples=[[{"id": "call-17", "turns": [{"speaker": "system", "text": "Where to?"}]}]],
    )


class Received(Schema):
    corpus: int
    added: int
    updated: int = Field(description="Known dialogs that gained labels, transcripts or feedback.")
    skipped: int = Field(description="Known dialogs with nothing new.")


class FeedbackIn(Body):
    corpus: str = Field(description="Its name.")
    dialog: str = Field(description="The `id` that it was sent with.")
    turn: int = Field(description="Turns count from 0.")
    feedback: bool | None = Field(description="True is a thumbs up; null takes feedback back.")


@router.post("/live/dialogs", response=Received)
def send_dialogs(request: ProjectRequest, body: DialogsIn) -> dict[str, int]:
    """Finished dialogs. All are stored, or none, when the call returns; it is safe to repeat."""
    return receive_dialogs(request.project, body.corpus, body.dialogs)


@router.post("/live/feedback", response={204: None})
def send_feedback(request: ProjectRequest, body: FeedbackIn) -> None:
    """The user's own thumbs up or down on a turn. The latest stands."""
    corpus = corpus_named(request.project, body.corpus)
    receive_feedback(corpus, body.dialog, body.turn, body.feedback)
