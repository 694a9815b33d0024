"""Simulated workers, who see a dialog's hidden truth through their own noise and bias."""

from dataclasses import dataclass
from random import Random

from hits.demo.calls import Outcome, Truth


@dataclass(frozen=True)
class SimulatedWorker:
    name: str
    noise: float
    """The standard deviation of their ratings, in points of a five-point scale."""
    bias: float = 0.0
    """Points added to every rating: lenient above zero, harsh below."""
    guess_rate: float = 0.0
    """The share of items that they answer without reading."""

    def rate_dialog(self, truth: Truth, rng: Random) -> dict[str, int]:
        """Replies to the `satisfaction` questionnaire."""
        if rng.random() < self.guess_rate:
            guesses = {f"q{number}": rng.randint(2, 5) for number in range(1, 5)}
            return guesses | {"q5": rng.randint(1, 7)}

        def rating(true_value: float, spread: float) -> int:
            return min(5, max(1, round(rng.gauss(true_value + self.bias, self.noise * spread))))

        category = int(truth.outcome)
        if rng.random() < self.noise / 3:
            # Readers mix up kinds of failure, or of success, more than the one with the other.
            failed = truth.outcome <= Outcome.SYSTEM_FAILED
            category = rng.randint(1, 2) if failed else rng.randint(4, 7)
        return {
            "q1": rating(truth.clarity, 1.0),
            "q2": rating(truth.completion, 0.8),
            "q3": rating(truth.satisfaction, 1.2),
            "q4": rating(truth.satisfaction, 1.1),
            "q5": category,
        }

    def judge_turn(self, truth: Truth, turn: int, rng: Random) -> int:
        """A `miscommunication` reply: 0 not problematic, 1 problematic, 2 cannot tell."""
        if rng.random() < self.guess_rate:
            return rng.choice([0, 0, 1, 2])
        if rng.random() < 0.03:
            return 2
        evidence = 1.0 if turn in truth.problem_turns else -1.0
        return int(rng.gauss(evidence - self.bias / 2, self.noise) > 0)


def make_crowd(n_workers: int, *, seed: int = 0) -> list[SimulatedWorker]:
    """Of every six workers, four are careful, one is biased and one is careless."""
    rng = Random(seed)
    crowd = []
    for index in range(n_workers):
        number, noise = f"{index + 1:02}", rng.uniform(0.4, 0.6)
        if index % 6 == 2:
            kind, bias = ("lenient", 0.9) if index % 12 == 2 else ("harsh", -0.9)
            crowd.append(SimulatedWorker(f"sim-{number}-{kind}", noise, bias=bias))
        elif index % 6 == 5:
            crowd.append(SimulatedWorker(f"sim-{number}-careless", 2 * noise, guess_rate=0.6))
        else:
            crowd.append(SimulatedWorker(f"sim-{number}-careful", noise))
    return crowd
