from scoring.models.runs import Prediction, Run

__all__ = ["Prediction", "Run"]
