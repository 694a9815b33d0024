from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.snippets import judged_turns, snippet_at


def turns_of(speakers):
    return [{"speaker": "system" if s == "S" else "user", "text": ""} for s in speakers]


def test_consecutive_turns_merge_and_the_edges_are_empty():
    turns = turns_of("USSUUS")
    assert judged_turns(turns) == [1, 5]
    assert [list(part) for part in snippet_at(turns, 1)] == [[], [0], [1, 2], [3, 4]]
    assert [list(part) for part in snippet_at(turns, 5)] == [[1, 2], [3, 4], [5], []]


def test_a_greeting_answers_nobody():
    assert judged_turns(turns_of("SSU")) == []


@given(st.text("SU", min_size=1, max_size=12))
@settings(derandomize=True, deadline=None)
def test_every_answering_system_turn_is_judged_exactly_once(speakers):
    turns = turns_of(speakers)
    snippets = [snippet_at(turns, turn) for turn in judged_turns(turns)]
    answering = [n for n, s in enumerate(speakers) if s == "S" and "U" in speakers[:n]]
    assert [n for snippet in snippets for n in snippet.s3] == answering
    for snippet in snippets:
        numbers = [n for part in snippet for n in part]
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
        assert all(speakers[n] == s for part, s in zip(snippet, "SUSU", strict=True) for n in part)
