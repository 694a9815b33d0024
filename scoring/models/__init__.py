from scoring.models.clips import Clip
from scoring.models.patterns import PromptPattern
from scoring.models.results import ConsensusBlock, Results
from scoring.models.runs import Prediction, Run
from scoring.models.trouble import TroubleReport, TroubleSpot

__all__ = [
    "Clip",
    "ConsensusBlock",
    "Prediction",
    "PromptPattern",
    "Results",
    "Run",
    "TroubleReport",
    "TroubleSpot",
]
