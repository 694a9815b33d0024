"""`auto` on a scale with steps: each item is in a hidden state, and each label has three states.

On a nominal scale they are a label's unclear, ordinary and clear cases, and each worker has a row
of a confusion matrix for each: Li, Rubinstein and Cohn (2019), "Exploiting worker correlation for
label aggregation in crowdsourcing", ICML. On an ordinal scale they are the lower, middle and upper
part of a step, which each worker sees with a bias and noise: Uebersax and Grove (1993), "A latent
trait finite mixture model for the analysis of rating agreement", Biometrics 49(3), 823-835.
"""

from math import comb

import numpy as np
from scipy.special import ndtr

from scoring.stats.choices import Choices, Table, row_sums, softmax
from scoring.stats.ratings import Floats, Ratings

STATES_PER_LABEL = 3
MAX_LABELS_WITH_STATES = 20  # Beyond it a worker's answers are spread too thinly.
ROUNDS = 20
LAST_ROUNDS = 5  # These judge a worker without the item in question, which costs more.
CELLS_AT_ONCE = 100_000  # What fits a processor's cache.
# What is known of the crowd weighs as much as this many of a worker's own answers.
CROWD_WEIGHT = 4
# The kinds of rater: bias and noise as shares of the scale's length, and the share of guesses.
BIASES = np.linspace(-0.25, 0.25, 9)
NOISES = np.geomspace(0.02, 0.25, 6)
GUESSES = (0.01, 0.15, 0.5, 0.9)


def is_ordered(ratings: Ratings) -> bool:
    return ratings.level == "ordinal" and len(ratings.categories) > 2


def posterior(ratings: Ratings, choices: Choices) -> Table:
    """For each answered item, each category's probability."""
    votes = choices.votes()
    common = (votes.sum(axis=0) + 1) / (len(votes) + choices.n_codes)
    belief = (_on_a_line if is_ordered(ratings) else _among_classes)(choices, votes, common)
    return belief.reshape(len(votes), -1, choices.n_codes).sum(axis=1)


def _among_classes(choices: Choices, votes: Table, common: Table) -> Table:
    """Each row of a worker's matrix is drawn towards their accuracy, and that to the crowd's."""
    n_codes, seat = choices.n_codes, choices.seat
    n_states = STATES_PER_LABEL if n_codes <= MAX_LABELS_WITH_STATES else 1
    is_right = np.tile(np.eye(n_codes, dtype=np.float32), n_states)[choices.code]
    gold = np.tile(choices.gold_counts() / n_states, n_states)
    belief, weight = _by_clarity(votes, n_states), n_codes - 1 + CROWD_WEIGHT
    for remaining in range(ROUNDS, 0, -1):
        counts = choices.checked @ belief + gold
        hits, seen = (choices.per_seat(row_sums(part)) for part in (counts * is_right, counts))
        crowd = (hits.sum() + 1) / (seen.sum() + 2 - 1 / n_codes)
        accuracy = ((hits + CROWD_WEIGHT * crowd) / (seen + CROWD_WEIGHT))[seat, None]
        expected = np.where(is_right, accuracy, (1 - accuracy) / max(n_codes - 1, 1))
        # Unknown workers are many people, whose errors need not be alike.
        counts[~choices.is_known] = 0
        chosen, asked = counts + weight * expected + 1e-9, choices.per_seat(counts)[seat] + weight
        cases = (np.ones(len(belief), np.float32) @ belief + 1).reshape(n_states, n_codes)
        if remaining > LAST_ROUNDS:
            # Until the states have settled, labels stay as common as their votes. Otherwise a
            # label could turn into a name for the hard items.
            cases *= common / cases.sum(axis=0)
            scores = choices.matrix @ np.log(chosen / asked)
        else:
            scores = _scores_without_own(choices, belief, chosen, asked)
        scores += np.log(cases).ravel()
        belief = softmax(scores)
    return belief


def _by_clarity(votes: Table, n_states: int) -> Table:
    """Start an item as a clear case of a label as far as its votes are for that label."""
    top, share = n_states - 1, 0.01 + 0.98 * votes
    parts = [comb(top, n) * share**n * (1 - share) ** (top - n) for n in range(n_states)]
    return np.hstack([votes * part for part in parts])


def _scores_without_own(choices: Choices, belief: Table, chosen: Table, asked: Table) -> Table:
    """Otherwise an answer vouches for itself, most of all from a worker who gave few.

    Asuncion, Welling, Smyth and Teh (2009), "On smoothing and inference for topic models", UAI.
    """
    scores, starts = np.empty_like(belief), np.append(0, np.cumsum(choices.size))
    step = max(CELLS_AT_ONCE * len(belief) // (belief.shape[1] * int(starts[-1])), 1)
    for first in range(0, len(belief), step):
        rows, edges = slice(first, first + step), starts[first : first + step + 1]
        column, size = choices.column[edges[0] : edges[-1]], choices.size[rows]
        own = np.repeat(belief[rows] * (size > 1)[:, None], size, axis=0)
        own[~choices.is_known[column]] = 0
        chance = np.maximum(chosen.take(column, 0) - own, 1e-6) / (asked.take(column, 0) - own)
        scores[rows] = np.add.reduceat(np.log(chance), edges[:-1] - edges[0])
    return scores


def _on_a_line(choices: Choices, votes: Table, common: Table) -> Table:
    """Each worker is a mixture of kinds of rater, and how common each kind is, is learned too."""
    seat, code = choices.seat, choices.code
    kinds = _kinds_of_rater(common)
    log_kinds, mix = np.log(kinds), np.ones(len(kinds), np.float32)
    belief: Table = np.tile(votes / STATES_PER_LABEL, STATES_PER_LABEL)
    gold = np.tile(choices.gold_counts() / STATES_PER_LABEL, STATES_PER_LABEL)
    tables = np.zeros((seat[-1] + 1, choices.n_codes, belief.shape[1]), np.float32)
    for _ in range(ROUNDS):
        tables[seat, code] = choices.checked @ belief + gold
        kind = softmax(tables.reshape(len(tables), -1) @ log_kinds.T + np.log(mix))
        # A bias is taken to be as likely as its opposite, which fixes the scale's place.
        found = (kind.sum(axis=0) + CROWD_WEIGHT / len(kinds)).reshape(len(BIASES), -1)
        mix = (found + found[::-1]).ravel()
        scores = choices.matrix @ np.log((kind @ kinds).reshape(tables.shape)[seat, code])
        # If labels were taken as equally common, skewed ratings would pass for biased workers.
        # So would a small study's, if more than one imagined item were spread over the states.
        states = np.ones(len(belief), np.float32) @ belief + 1 / belief.shape[1]
        scores += np.tile(
            np.log(states.reshape(STATES_PER_LABEL, -1).sum(axis=0)), STATES_PER_LABEL
        )
        belief = softmax(scores)
    return belief


def _kinds_of_rater(common: Table) -> Table:
    """A row for each kind: the chance of each answer in each state."""
    n_codes = len(common)
    within = (np.arange(STATES_PER_LABEL) + 0.5) / STATES_PER_LABEL - 0.5
    places = (within[:, None] + np.arange(n_codes)).ravel()
    cuts = np.concatenate([[-np.inf], np.arange(n_codes - 1) + 0.5, [np.inf]])[:, None]
    bias, noise, guess = (
        grid.reshape(-1, 1, 1) for grid in np.meshgrid(BIASES, NOISES, GUESSES, indexing="ij")
    )
    seen = np.diff(ndtr((cuts - places - bias * n_codes) / (noise * n_codes)), axis=1)
    # A guess is either the crowd's usual answer or a blind one.
    kinds = [(1 - guess) * seen + guess * chance for chance in (common[:, None], 1 / n_codes)]
    return np.stack(kinds, axis=1).reshape(-1, n_codes * len(places)).astype(np.float32)


def real_dissent(choices: Choices, belief: Table) -> Floats:
    """For each item, the share of its split vote that more workers would repeat.

    The model takes errors to be independent, and so many answers make it sure of anything. This
    measures how far errors cluster on items after all, and steps that up to the item's answers.
    """
    is_right = np.eye(choices.n_codes, dtype=np.float32)[choices.code]
    counts = choices.matrix.T @ belief
    hits, seen = choices.per_seat(counts * is_right), choices.per_seat(counts)
    accuracy = (hits + CROWD_WEIGHT * hits.sum() / seen.sum()) / (seen + CROWD_WEIGHT)
    surprise = is_right - accuracy[choices.seat]
    total, squares = choices.matrix @ surprise, choices.matrix @ surprise**2
    shared = row_sums(belief * (total**2 - squares)).sum(dtype=np.float64)
    possible = row_sums(belief * squares) @ (choices.size - 1)
    correlation = np.clip(shared / possible, 0, 1) if possible > 0 else 0.0
    return choices.size * correlation / (1 + (choices.size - 1) * correlation)
