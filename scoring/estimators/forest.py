"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), grown per inner fold.

scikit-learn grows them. They are kept as plain arrays, which open in any of its versions, and
score one dialog in a fraction of a millisecond.
"""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.tree import ExtraTreeRegressor

from scoring.estimators.ridges import Lesson
from scoring.features.descriptions import Numbers

N_TREES = 64
MAX_EXAMPLES_PER_TREE = 20_000
MAX_DEPTH = 16


class Forest(BaseEstimator):
    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit_held_out(self, numbers: Numbers, lesson: Lesson) -> Numbers:
        """Fit, and give for each example and output what the trees without it predict."""
        random = np.random.RandomState(self.random_state)
        learners = lesson.learners()
        held_out = np.zeros(lesson.outputs.shape, dtype=np.float32)
        trees = []
        for fold, learns in enumerate(learners.T):
            rows = random.permutation(np.flatnonzero(learns))[:MAX_EXAMPLES_PER_TREE]
            known, unseen = np.asfortranarray(numbers[rows]), numbers[lesson.folds == fold]
            outputs, weights = lesson.outputs[rows], lesson.weights[rows]
            for _ in range(n_trees := N_TREES // learners.shape[1]):
                tree = ExtraTreeRegressor(
                    max_depth=MAX_DEPTH,
                    min_samples_leaf=max(2, round(len(rows) ** 0.5 / 9)),
                    max_features=0.2,
                    random_state=random,
                ).fit(known, outputs, weights, check_input=False)
                trees.append(tree.tree_)
                held_out[lesson.folds == fold] += (
                    tree.tree_.value[tree.tree_.apply(unseen), :, 0] / n_trees
                )
        sizes = [tree.node_count for tree in trees]
        self.roots_ = np.cumsum([0, *sizes[:-1]])
        children = np.hstack([(tree.children_left, tree.children_right) for tree in trees]).T
        # A leaf leads to itself.
        own, roots = np.arange(len(children))[:, None], self.roots_.repeat(sizes)[:, None]
        self.children_ = np.where(children < 0, own, children + roots).astype(np.int32).ravel()
        self.features_ = np.hstack([tree.feature for tree in trees]).clip(0).astype(np.int32)
        self.thresholds_ = np.hstack([tree.threshold for tree in trees]).astype(np.float32)
        self.values_ = np.vstack([tree.value[:, :, 0] for tree in trees]).astype(np.float32)
        return held_out

    def predict(self, numbers: Numbers) -> Numbers:
        nodes = np.tile(self.roots_, (len(numbers), 1))
        flat, starts = numbers.ravel(), np.arange(len(numbers))[:, None] * numbers.shape[1]
        for _ in range(MAX_DEPTH):
            is_above = flat.take(starts + self.features_.take(nodes)) > self.thresholds_.take(nodes)
            nodes = self.children_.take(2 * nodes + is_above)
        return self.values_[nodes].mean(axis=1)
