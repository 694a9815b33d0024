import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.formats.files import File
from dialjury.errors import InputError
from scoring.features.affect import Affect
from scoring.features.affect.lexicons import lexicon_in, lexicon_text
from scoring.features.examples import Example
from scoring.features.voice.clips import Voice, measure, voices_of
from scoring.features.voice.summary import VOICE_FEATURES
from tests.scoring.voice.sounds import buzz, saved

PITCH = [feature.name for feature in VOICE_FEATURES].index("Pitch, median")


def heard(content):
    return measure(content, {0: None})[0]


def hertz(voice):
    return 2 ** (voice.summary[PITCH] / 12)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.integers(70, 450),
    st.sampled_from([8000, 11025, 16000, 44100, 48000]),
    st.sampled_from([(1,), (1, -1), (0, 1), (0, 0.1, 1)]),
    st.sampled_from(["WAV", "FLAC"]),
)
def test_pitch_is_found_at_any_rate_and_on_any_channel(pitch, rate, gains, kind):
    voice = heard(saved(np.outer(buzz(pitch, rate=rate), gains), rate, kind))
    assert hertz(voice) == pytest.approx(pitch, rel=0.02)
    again = Voice.from_bytes(voice.to_bytes())
    assert np.array_equal(again.summary, voice.summary) and np.array_equal(again.plp, voice.plp)


def test_mp3_is_heard():
    voice = heard(saved(buzz(150, rate=16000), 16000, "MP3"))
    assert hertz(voice) == pytest.approx(150, rel=0.02)


@pytest.mark.parametrize(
    ("samples", "outcome"),
    [
        (np.zeros(8000), "silent"),
        (np.full(8000, 0.3), "silent"),
        (np.random.default_rng(0).normal(0, 0.1, 8000), "silent"),
        (np.zeros(0), "short"),
        (np.zeros((0, 2)), "short"),
        (buzz()[800:1200], "short"),
        (buzz(seconds=0.05), "short"),
    ],
)
def test_a_clip_without_speech_says_why(samples, outcome):
    assert heard(saved(samples)) == outcome


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(["WAV", "FLAC"]), st.integers(0, 60), st.binary(max_size=4), st.booleans())
def test_a_damaged_file_is_skipped_or_gives_numbers(kind, at, damage, is_cut):
    content = saved(buzz(), kind=kind)
    voice = heard(content[:at] + damage + (b"" if is_cut else content[at + len(damage) :]))
    assert isinstance(voice, str) or np.isfinite(voice.summary).all()


def test_timed_turns_are_cut_from_the_whole_call():
    call = saved(np.concatenate([buzz(100), buzz(300), buzz(200)]))
    spans = [("user", 0, 0.7), ("system", 0.7, 1.4), ("user", 1.4, 2.1), ("user", 9, 10)]
    turns = [{"speaker": who, "text": "", "start": a, "end": b} for who, a, b in spans]
    (voices,) = voices_of([Example({"audio": "call", "turns": turns}, None, lambda _: call)])
    assert {n: hertz(v) for n, v in voices.items()} == pytest.approx({0: 100, 2: 200}, rel=0.02)


def test_a_word_takes_the_affect_of_the_seeds_that_share_its_contexts():
    texts = [f"you {word} heap" for word in ("stupid", "useless", "awful", "horrible", "zorky")]
    texts += [f"such {word} service" for word in ("great", "lovely", "nice", "perfect", "plimmy")]
    dialog = {"turns": [{"speaker": "user", "text": text} for text in texts]}
    valence = Affect().fit([Example(dialog)]).transform(["zorky", "plimmy", "unseen", ""])[:, 0]
    assert valence[0] < -0.3 and valence[1] > 0.3 and not valence[2:].any()


def test_a_lexicon_reads_the_same_however_it_was_saved():
    rows = [(f"wört{n}", n + 0.5, 9 - n, n % 2) for n in range(6)]
    plain = "word,valence,arousal,dominance\n" + "\n".join(",".join(map(str, r)) for r in rows)
    excel = plain.replace(",", ";").replace(".", ",").replace("\n", "\r\n").title().encode("utf-16")
    text = lexicon_text(File.of("a.csv", plain.encode()))
    assert lexicon_text(File.of("b.csv", excel)) == text
    assert lexicon_in(text)["wört0"].tolist() == [-1, 1, -1]
    with pytest.raises(InputError, match="no column “dominance”"):
        lexicon_text(File.of("c.csv", b"word,valence,arousal\nhi,1,2"))


@pytest.mark.parametrize("rate", [3, 500_009])
def test_a_clip_with_a_damaged_sample_rate_is_broken(rate):
    assert measure(saved(buzz(), rate), {0: None}) == {0: "broken"}


def test_a_lexicon_is_the_same_with_a_total_row_or_loose_accents():
    def text_of(*last):
        rows = ["word,valence,arousal,dominance", "a,1,1,1", "b,2,2,2", "c,3,3,3", "d,5,5,5", *last]
        return lexicon_text(File.of("a.csv", "\n".join(rows).encode()))

    assert text_of("cafe\u0301,3,3,3", "Total,14,14,14") == text_of("café,3,3,3")
    assert text_of("total,3,3,3").endswith("total,0.0000,0.0000,0.0000")
    assert text_of("huge,1e308,3,3").endswith("huge,1.0000,0.0000,0.0000")
