from annotation.models.answers import Answer, Worker
from annotation.models.corpora import Corpus, Dialog, Import, Recording
from annotation.models.questionnaires import OwnQuestionnaire
from annotation.models.studies import Item, Study

__all__ = [
    "Answer",
    "Corpus",
    "Dialog",
    "Import",
    "Item",
    "OwnQuestionnaire",
    "Recording",
    "Study",
    "Worker",
]
