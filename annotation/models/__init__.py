from annotation.models.answers import Answer, Worker
from annotation.models.corpora import Corpus, Dialog, Import
from annotation.models.studies import Item, Study

__all__ = ["Answer", "Corpus", "Dialog", "Import", "Item", "Study", "Worker"]
