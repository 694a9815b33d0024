"""Pruned decision trees over named features, and their pictures."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from scoring.estimators.folds import inner_splits
from scoring.features.examples import Floats, Integers

Row = Mapping[str, float]
MAX_COUNTED = 200
MIN_LEAF = 3
MIN_LEAF_SHARE = 0.01
# Costs of a leaf to try, as shares of the root's impurity; the simplest tree comes first.
PRUNINGS = (1.0, 0.04, 0.02, 0.01, 0.005, 0.0025, 0.001)


class Tree(BaseEstimator):
    """CART with cost-complexity pruning. With `n_classes` it predicts a probability for each.

    A row that lacks one of the `measures` did not log it. Any other feature is a count, and 0.
    """

    def __init__(
        self,
        depth: int,
        measures: Sequence[str] = (),
        n_classes: int = 0,
        pruning: float | None = None,
        random_state: int = 0,
    ) -> None:
        self.depth = depth
        self.measures = measures
        self.n_classes = n_classes
        self.pruning = pruning
        self.random_state = random_state

    def fit(self, X: Sequence[Row], y: Floats, groups: Integers | None = None) -> Self:
        seen = Counter(name for row in X for name in row)
        logged = [name for name in self.measures if seen.pop(name, 0)]
        self.names_ = [*logged, *(name for name, _ in seen.most_common(MAX_COUNTED))] or [""]
        matrix = self._matrix(X)
        truth = np.eye(self.n_classes)[y.astype(int)] if self.n_classes else y
        kind = DecisionTreeClassifier if self.n_classes else DecisionTreeRegressor
        tree = kind(
            max_depth=self.depth,
            min_samples_leaf=max(MIN_LEAF, int(MIN_LEAF_SHARE * len(y))),
            random_state=self.random_state,
        )
        impurity = float(truth.var(axis=0).sum())  # For classes this is Gini's.

        def grown(pruning: float, rows: Any) -> Any:
            return clone(tree).set_params(ccp_alpha=pruning * impurity).fit(matrix[rows], y[rows])

        def loss(pruning: float) -> float:
            errors = (
                self._output(grown(pruning, train), matrix[test]) - truth[test]
                for train, test in splits
            )
            return sum(float(np.sum(error**2)) for error in errors)

        splits = inner_splits(groups, len(y), seed=self.random_state)
        self.pruning_ = min(PRUNINGS, key=loss) if self.pruning is None else self.pruning
        self.tree_ = grown(self.pruning_, slice(None))
        return self

    def predict(self, X: Sequence[Row]) -> Floats:
        return self._output(self.tree_, self._matrix(X))

    def _matrix(self, X: Sequence[Row]) -> np.ndarray:
        column_of = {name: column for column, name in enumerate(self.names_)}
        blank = [np.nan if name in self.measures else 0 for name in self.names_]
        matrix = np.tile(np.array(blank, dtype=np.float32), (len(X), 1))
        for cells, row in zip(matrix, X, strict=True):
            for name in row.keys() & column_of.keys():
                cells[column_of[name]] = row[name]
        return matrix

    def _output(self, tree: Any, matrix: np.ndarray) -> Floats:
        return (
            self._padded(tree, tree.predict_proba(matrix))
            if self.n_classes
            else tree.predict(matrix)
        )

    def _padded(self, tree: Any, shares: Floats) -> Floats:
        """With a column also for each class that the tree never met."""
        return shares @ np.eye(self.n_classes)[tree.classes_.astype(int)]

    def usage(self) -> dict[str, float]:
        """Each feature's share of the questions that the training examples were asked."""
        nodes = self.tree_.tree_
        asked: Counter[str] = Counter()
        for node in np.flatnonzero(nodes.children_left >= 0):
            asked[self.names_[nodes.feature[node]]] += int(nodes.n_node_samples[node])
        return {name: count / asked.total() for name, count in asked.most_common()}

    def picture(
        self,
        title_of: Callable[[str], str],
        leaf: Callable[[Floats], tuple[str, str]],
        node: int = 0,
    ) -> dict[str, Any]:
        """Nested nodes for a `tree` section. `leaf` gives a leaf's text and its badge's tone."""
        nodes = self.tree_.tree_
        drawn: dict[str, Any] = {"size": int(nodes.n_node_samples[node])}
        if nodes.children_left[node] < 0:
            value = nodes.value[node, 0]
            answer, tone = leaf(self._padded(self.tree_, value) if self.n_classes else value)
            return drawn | {"answer": answer, "tone": tone}
        title, threshold = title_of(self.names_[nodes.feature[node]]), nodes.threshold[node]
        question = f"{title} above {threshold:.3g}?" if threshold < np.inf else f"{title} unknown?"
        sides = {"No": nodes.children_left[node], "Yes": nodes.children_right[node]}
        children = [self.picture(title_of, leaf, n) | {"branch": s} for s, n in sides.items()]
        return drawn | {"question": question, "children": children}
