from scoring.models.patterns import PromptPattern
from scoring.models.results import ConsensusBlock, Results
from scoring.models.runs import Prediction, Run

__all__ = ["ConsensusBlock", "Prediction", "PromptPattern", "Results", "Run"]
