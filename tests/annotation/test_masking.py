import random

import pytest

from annotation.masking import masked

WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def shown(*texts):
    """The user speaks first, and then they take turns."""
    turns = [{"speaker": ("user", "system")[n % 2], "text": t} for n, t in enumerate(texts)]
    return [turn["text"] for turn in masked(turns)]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("call (412) 555-0199 please", "call [number 1] please"),
        ("+44 20 7946 0958", "[number 1]"),
        ("06.12.34.56.78", "[number 1]"),
        ("4111 1111 1111 1111, expires soon", "[number 1], expires soon"),
        ("it's four one two, uh, five five five oh one nine nine", "it's [number 1]"),
        ("Oh seven seven double oh nine hundred one two three", "[number 1]"),
        ("five fifty-five twelve thirty four", "[number 1]"),
        ("٠١٢٣٤٥٦٧٨٩", "[number 1]"),
        ("4125550199#", "[number 1]#"),
        ("write to jo.o'neil+x@mail.example.org.", "write to [e-mail 1]."),
        ("it is jo dot smith at example dot co dot uk thanks", "it is [e-mail 1] thanks"),
        ("my address is j o s m i t h at example dot com", "my address is [e-mail 1]"),
        ("use jo smith at example.com", "use [e-mail 1]"),
    ],
)
def test_what_a_user_gives_is_masked(said, expected):
    assert shown(said) == [expected]


@pytest.mark.parametrize(
    "said",
    [
        "the 61C at seven fifteen or seven thirty",
        "on 2026-03-01 10:30 or 01/03/2026",
        "at 10.15, 10.30, 10.45",
        "under 1,250,000 dollars",
        "someone often phones at noon",
        "I am at Forbes. Then downtown",
    ],
)
def test_times_dates_and_routes_stay(said):
    assert shown(said) == [said]


def test_a_repetition_is_masked_but_the_systems_own_number_stays():
    assert shown(
        "four one two five five five oh one nine nine",
        "I have 412-555-0199, ending in 0199. The restaurant is on 01223 356354.",
        "no",
        "Is it 412 555 0189?",
        "jo at example dot com",
        "Sent to jo@example.com. Ours is help@buses.test.",
    )[1::2] == [
        "I have [number 1], ending in [number 1]. The restaurant is on 01223 356354.",
        "Is it [number 2]?",
        "Sent to [e-mail 1]. Ours is help@buses.test.",
    ]
    assert (
        shown("hi", "Is your phone number 412 555 0199?")[1] == "Is your phone number [number 1]?"
    )


def test_a_number_dictated_over_several_turns_is_masked_but_times_tried_in_turn_are_not():
    texts = shown("four one two", "412, go on", "five five five", "Yes", "oh one nine nine")
    assert texts == ["[number 1]", "[number 1], go on", "[number 2]", "Yes", "[number 3]"]
    times = ["0715", "Full", "0730", "Full", "0745"]
    assert shown(*times) == times


def test_no_spelling_of_a_number_leaves_a_digit_in_any_field():
    rng = random.Random(0)
    for _ in range(200):
        digits = [rng.randrange(10) for _ in range(rng.randint(7, 19))]
        said = rng.choice([" ", "-", ", "]).join(rng.choice([str(d), WORDS[d]]) for d in digits)
        typed = "".join(map(str, digits))
        user = {"speaker": "user", "text": said, "transcript": typed, "acts": [f"tel={typed}"]}
        user, system = masked([user | {"parse": typed}, {"speaker": "system", "text": said}])
        assert {user["text"], user["transcript"], user["parse"], system["text"]} == {"[number 1]"}
        assert user["acts"] == ["tel=[number 1]"]
