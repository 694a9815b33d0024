"""The valence, arousal and dominance of words, spread from a lexicon of rated seeds."""

from scoring.features.affect.spreading import AFFECT_FEATURES, Affect

__all__ = ["AFFECT_FEATURES", "Affect"]
