"""Cosine k-means, with a linear regression in each cluster."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.cluster import kmeans_plusplus

from scoring.features.examples import Floats, Integers

MAX_ITERATIONS = 30


class ClusterRegression(BaseEstimator):
    """X holds z-scores. With one cluster this is ordinary least squares.

    Each cluster's line is drawn towards the line through all examples, as strongly as by
    `shrinkage` typical examples. So a cluster of three dialogs keeps nearly that line, where
    least squares alone would give it any slope at all.
    """

    def __init__(self, clusters: int = 30, shrinkage: float = 10, random_state: int = 0) -> None:
        self.clusters = clusters
        self.shrinkage = shrinkage
        self.random_state = random_state

    def fit(self, X: Floats, y: Floats) -> Self:
        self.centroids_ = self._centroids(_unit(X))
        member, design = self.cluster_of(X), _with_constant(X)
        overall = np.linalg.lstsq(design, y, rcond=1e-8)[0]
        residuals = y - design @ overall
        pull = max(self.shrinkage, 1e-6) * np.eye(design.shape[1])
        self.lines_ = np.tile(overall, (len(self.centroids_), 1))
        for number, line in enumerate(self.lines_):
            own = design[member == number]
            line += np.linalg.solve(own.T @ own + pull, own.T @ residuals[member == number])
        self.sizes_ = np.bincount(member, minlength=len(self.centroids_))
        return self

    def predict(self, X: Floats) -> Floats:
        return np.sum(_with_constant(X) * self.lines_[self.cluster_of(X)], axis=1)

    def cluster_of(self, X: Floats) -> Integers:
        return (X @ self.centroids_.T).argmax(axis=1)

    def _centroids(self, directions: Floats) -> Floats:
        n = min(self.clusters, len(directions))
        if n == 1 or not directions.shape[1]:
            return np.zeros((1, directions.shape[1]))
        centroids = kmeans_plusplus(directions, n, random_state=self.random_state)[0]
        member = np.full(len(directions), -1)
        for _ in range(MAX_ITERATIONS):
            before, member = member, (directions @ centroids.T).argmax(axis=1)
            if (before == member).all():
                break
            sums = [np.bincount(member, column, n) for column in directions.T]
            centroids = _unit(np.column_stack(sums))
        return centroids[np.unique(member)]


def _unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def _with_constant(X: Floats) -> Floats:
    return np.column_stack([np.ones(len(X)), X])
