"""Training models on a corpus, and scoring its dialogs with them.

Pages and commands call what is here. `learning` and `predicting` hold the jobs and import
scikit-learn, so a web process never loads them.
"""

from scoring.training.starting import start_training, train_now, use_run

__all__ = ["start_training", "train_now", "use_run"]
