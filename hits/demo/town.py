"""The invented town whose buses the demo's callers ask about, and how its people talk."""

import zlib

# Stops come in pairs that a recogniser confuses.
SOUND_ALIKES = [
    ("Alder Quay", "Elder Way"),
    ("Marlow Cross", "Barrow Cross"),
    ("Fenwick Park", "Renwick Arch"),
    ("Tolley Market", "Holly Market"),
    ("Cinder Hill", "Linden Mill"),
    ("the airport", "the old fort"),
    ("North Harbour", "North Arbour"),
    ("Wexley College", "Hexley Village"),
    ("Saint Orrin's Hospital", "Saint Corin's Hostel"),
    ("Brayford Station", "Grayford Basin"),
]
STOPS = [stop for pair in SOUND_ALIKES for stop in pair]
TIMES = {
    "seven fifteen": 7 * 60 + 15,
    "seven fifty": 7 * 60 + 50,
    "nine a m": 9 * 60,
    "five a m": 5 * 60,
    "noon": 12 * 60,
    "two p m": 14 * 60,
    "four thirteen": 16 * 60 + 13,
    "four thirty": 16 * 60 + 30,
    "six fourteen": 18 * 60 + 14,
    "six forty": 18 * 60 + 40,
}
_PAIRS = SOUND_ALIKES + list(zip(list(TIMES)[::2], list(TIMES)[1::2], strict=True))
MISHEARD_AS = {a: b for pair in _PAIRS for a, b in (pair, pair[::-1])}

SLOTS = ("origin", "destination", "time")
QUESTIONS = {
    "origin": ["Where are you leaving from?", "Which stop do you want to leave from?"],
    "destination": ["Where are you going?", "Where would you like to go?"],
    "time": ["When would you like to travel?", "What time do you want to leave?"],
}
HINTS = {
    "origin": "Say the name of a stop, such as Alder Quay.",
    "destination": "Say the name of a stop, such as Marlow Cross.",
    "time": "Say a time, such as four thirty.",
}
ECHOES = {"origin": "Leaving from {}", "destination": "Going to {}", "time": "Leaving at {}"}
WORDY_REPLIES = {
    "origin": ["from {}", "i'm at {}", "uh i'm leaving from {}", "the stop at {}"],
    "destination": ["to {}", "i need to get to {}", "um {} please", "i'm going to {}"],
    "time": ["at {}", "around {}", "uh about {}", "i'd like to leave at {}"],
}
ANGRY_REPLIES = ["i said {}", "no no {}", "oh come on {}", "for the last time {}"]
GIVING_UP = ["oh forget it", "let me talk to a person", "this is useless", "never mind"]
OFF_TOPIC = [
    "hang on i'm on the phone",
    "how much is a monthly pass",
    "i left my umbrella on the bus",
    "hello is this a real person",
]
# What the recogniser makes of speech that it cannot place.
GARBLE = ["the", "a", "for", "is", "eight", "and", "oh", "when", "there", "bus", "it", "on", "way"]


def route_between(origin: str, destination: str) -> str | None:
    """The route that links two stops, or None for the few pairs that have none."""
    number = zlib.crc32("|".join(sorted((origin, destination))).encode())
    return None if number % 14 == 0 else f"{number % 60 + 11}{'ABC'[number % 3]}"


def clock(minutes: int) -> str:
    hour, minute = divmod(minutes, 60)
    return f"{(hour - 1) % 12 + 1}:{minute:02} {'a.m.' if hour < 12 else 'p.m.'}"
