"""One simulated call: a caller with a trip in mind, a noisy recogniser and a dialog policy."""

from dataclasses import dataclass
from enum import IntEnum
from random import Random

from annotation.formats.dialog import TurnData
from hits.demo import town


@dataclass(frozen=True)
class System:
    name: str
    greeting: str
    error_rate: float
    confirms_below: float
    """A value heard with less confidence gets a yes/no question; any other is only echoed."""
    gives_hints: bool
    delay_seconds: float


@dataclass(frozen=True)
class Caller:
    id: str
    phone: str
    home: str
    error_factor: float
    barge_in_rate: float
    wordiness: float
    patience: int
    """How many setbacks they take before hanging up."""


class Outcome(IntEnum):
    """Numbered as the options of the satisfaction questionnaire's Q5."""

    USER_FAILED = 1
    SYSTEM_FAILED = 2
    NO_SOLUTION = 3
    BOTH_RELAXED = 4
    USER_RELAXED = 5
    SYSTEM_RELAXED = 6
    SUCCEEDED = 7


@dataclass(frozen=True)
class Truth:
    """What really happened. It is not in the corpus: only the simulated crowd looks at it."""

    outcome: Outcome
    clarity: float
    completion: float
    satisfaction: float
    problem_turns: frozenset[int]


class HangUp(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Call:
    """`play` fills `turns`, which alternate and start with the system, and returns the truth."""

    def __init__(self, system: System, caller: Caller, rng: Random) -> None:
        self.system, self.caller, self.rng = system, caller, rng
        origin = caller.home if rng.random() < 0.6 else rng.choice(town.STOPS)
        too_close = (origin, town.MISHEARD_AS[origin])
        self.goal = {
            "origin": origin,
            "destination": rng.choice([stop for stop in town.STOPS if stop not in too_close]),
            "time": rng.choice(list(town.TIMES)),
        }
        self.belief: dict[str, str] = {}
        self.error_rate = system.error_rate * caller.error_factor * rng.uniform(0.6, 1.5)
        self.is_distracted = rng.random() < 0.06
        self.turns: list[TurnData] = []
        self.problem_turns: set[int] = set()
        self.n_setbacks = 0
        self.seconds = 0.0
        # Words and acts that open the system's next turn.
        self.lead_in: list[tuple[str, str]] = [(system.greeting, "welcomemsg()")]

    def play(self) -> Truth:
        try:
            for slot in town.SLOTS:
                self.fill(slot)
            outcome = self.give_result()
        except HangUp as hang_up:
            outcome = hang_up.outcome
        n_right = sum(self.belief.get(slot) == value for slot, value in self.goal.items())
        failed = outcome <= Outcome.SYSTEM_FAILED
        completion = 1 + 0.3 * n_right if failed else 3.4 + 0.22 * outcome
        satisfaction = (
            (2.9 if failed else 4.9)
            - 0.5 * len(self.problem_turns) ** 0.8
            - 0.03 * len(self.turns)
            + self.rng.gauss(0, 0.25)
        )
        return Truth(
            outcome=outcome,
            clarity=2.5 if outcome == Outcome.USER_FAILED else 3.3 + 0.5 * n_right,
            completion=completion,
            satisfaction=min(5.0, max(1.0, satisfaction)),
            problem_turns=frozenset(self.problem_turns),
        )

    def fill(self, slot: str) -> None:
        """Ask until the system believes that it has the slot's value."""
        while slot not in self.belief:
            self.prompt(self.rng.choice(town.QUESTIONS[slot]), f"request({slot})")
            heard, confidence = self.answer(slot)
            if heard is None:
                continue
            echo, is_wrong = town.ECHOES[slot].format(heard), heard != self.goal[slot]
            if is_wrong:
                self.note_problem()
            if confidence < self.system.confirms_below:
                self.prompt(f"{echo}. Is that right?", f"expl-conf({slot}={heard})")
                if not self.confirm(is_right=not is_wrong):
                    self.lead_in.append(("Let's try that again.", "apology()"))
                    continue
            else:
                self.lead_in.append((f"{echo}.", f"impl-conf({slot}={heard})"))
                if is_wrong and slot != "time" and self.rng.random() < 0.7:
                    following = town.SLOTS[town.SLOTS.index(slot) + 1]
                    self.prompt(town.QUESTIONS[following][0], f"request({following})")
                    self.reply(f"no not {heard}", f"deny({slot}={heard})")
                    self.lead_in.append(("Sorry, my mistake.", "apology()"))
                    continue
            self.belief[slot] = heard

    def answer(self, slot: str) -> tuple[str | None, float]:
        """The caller's reply to a question: the value that the system heard, and how surely."""
        rng, value = self.rng, self.goal[slot]
        if self.n_setbacks >= self.caller.patience:
            self.reply(rng.choice(town.GIVING_UP), "bye()", is_angry=True)
            raise HangUp(Outcome.USER_FAILED if self.is_distracted else Outcome.SYSTEM_FAILED)
        if self.is_distracted and rng.random() < 0.6:
            self.reply(rng.choice(town.OFF_TOPIC), "null()")
            self.n_setbacks += 2
            self.lead_in.append(("I can only help with bus times.", "canthelp()"))
            return None, 0.0
        if rng.random() < 0.01 + 0.03 * self.n_setbacks:
            self.reply("help", "help()")
            self.lead_in.append((town.HINTS[slot], "example()"))
            return None, 0.0

        is_angry = self.n_setbacks >= 2 and rng.random() < self.n_setbacks / self.caller.patience
        if is_angry:
            wording = rng.choice(town.ANGRY_REPLIES)
        elif rng.random() < self.caller.wordiness:
            wording = rng.choice(town.WORDY_REPLIES[slot])
        else:
            wording = "{}"
        turn = self.reply(wording.format(value), f"inform({slot}={value})", is_angry=is_angry)
        risk = self.error_rate * (1.3 if is_angry else 1)
        if turn["barge_in"]:
            # Habitual interrupters know what to say; others mostly interrupt by accident.
            risk *= 2.4 - 2.4 * self.caller.barge_in_rate
        if rng.random() >= min(risk, 0.85):
            return value, turn["confidence"]
        if rng.random() < 0.55:
            wrong = town.MISHEARD_AS[value]
            self.mishear(turn, wording.format(wrong), f"inform({slot}={wrong})")
            return wrong, turn["confidence"]
        self.mishear(turn, " ".join(rng.sample(town.GARBLE, rng.randint(1, 4))), "null()")
        self.note_problem()
        self.lead_in.append(("Sorry, I didn't catch that.", "repeat()"))
        if self.system.gives_hints:
            self.lead_in.append((town.HINTS[slot], "example()"))
        return None, 0.0

    def confirm(self, *, is_right: bool) -> bool:
        """The caller's reply to a yes/no question: whether the system heard a yes."""
        act = "affirm()" if is_right else "negate()"
        if self.system.gives_hints and self.n_setbacks >= 2:
            self.turns[-1]["text"] += " Press 1 for yes or 3 for no."
            turn = self.reply("1" if is_right else "3", act)
            turn["dtmf"], turn["confidence"] = True, 1.0
            return is_right
        words = ["yes", "yes", "yeah", "that's right"] if is_right else ["no", "no", "no it isn't"]
        turn = self.reply(self.rng.choice(words), act)
        if self.rng.random() >= self.error_rate / 4:
            return is_right
        self.mishear(turn, *(("no", "negate()") if is_right else ("yeah", "affirm()")))
        self.note_problem()
        return not is_right

    def give_result(self) -> Outcome:
        origin, destination, time = (self.belief[slot] for slot in town.SLOTS)
        route = town.route_between(origin, destination)
        wait_minutes = self.rng.choice([2, 4, 5, 7, 9, 12, 14, 16, 55])
        leaves = town.TIMES[time] + wait_minutes
        is_late = wait_minutes > 30
        if self.belief != self.goal:
            self.note_problem()
        if route is None:
            self.prompt(f"Sorry, no bus runs from {origin} to {destination}.", "canthelp()")
        else:
            if is_late:
                self.lead_in.append(("There is no bus then, but there is one later.", "canthelp()"))
            self.prompt(
                f"The {route} leaves {origin} at {town.clock(leaves)} and reaches {destination} "
                f"at {town.clock(leaves + self.rng.randint(12, 40))} Anything else?",
                f"offer(route={route})",
            )
        if self.belief != self.goal:
            self.reply("that's not what i asked for", "negate()", is_angry=True)
            return Outcome.SYSTEM_FAILED
        outcome = Outcome.SYSTEM_RELAXED if is_late else Outcome.SUCCEEDED
        if route is None:
            outcome = Outcome.NO_SOLUTION
        elif self.rng.random() < 0.15:
            self.reply("is there a later one instead", "reqalts()")
            later = town.clock(leaves + 30)
            self.prompt(f"The next {route} leaves at {later}", f"offer(route={route})")
            outcome = Outcome.BOTH_RELAXED if is_late else Outcome.USER_RELAXED
        self.reply(self.rng.choice(["okay thank you", "thanks goodbye", "goodbye"]), "bye()")
        self.prompt("Thank you for calling. Goodbye.", "bye()")
        return outcome

    def note_problem(self) -> None:
        """The system's next turn shows that it misunderstood."""
        if len(self.turns) not in self.problem_turns:
            self.problem_turns.add(len(self.turns))
            self.n_setbacks += 1

    def prompt(self, text: str, act: str) -> None:
        parts, self.lead_in = [*self.lead_in, (text, act)], []
        text = " ".join(words for words, _ in parts)
        start = self.seconds + self.system.delay_seconds * self.rng.uniform(0.7, 1.4)
        self.seconds = start + len(text) / 15
        self.turns.append(
            {
                "speaker": "system",
                "text": text,
                "start": round(start, 2),
                "end": round(self.seconds, 2),
                "acts": [act for _, act in parts],
            }
        )

    def reply(self, words: str, act: str, *, is_angry: bool = False) -> TurnData:
        rng, words = self.rng, words.lower()
        barges_in = rng.random() < self.caller.barge_in_rate + (0.2 if is_angry else 0)
        start = self.seconds + (-rng.uniform(0.2, 0.9) if barges_in else rng.uniform(0.3, 1.5))
        end = start + 0.3 + len(words) / rng.uniform(11, 16)
        self.seconds = max(self.seconds, end)
        turn: TurnData = {
            "speaker": "user",
            "text": words,
            "transcript": words,
            "confidence": round(rng.triangular(0.45, 1.0, 1.0 - self.error_rate / 2), 2),
            "barge_in": barges_in,
            "dtmf": False,
            "start": round(start, 2),
            "end": round(end, 2),
            "acts": [act],
            "labels": {"anger": int(is_angry)},
        }
        self.turns.append(turn)
        return turn

    def mishear(self, turn: TurnData, words: str, act: str) -> None:
        turn["text"], turn["acts"] = words.lower(), [act]
        turn["confidence"] = round(self.rng.triangular(0.1, 0.9, 0.45), 2)
