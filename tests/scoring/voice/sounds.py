"""Made-up voices: a buzz with harmonics, where angry is louder and brighter."""

import json
from io import BytesIO

import numpy as np
import soundfile

CALM = ["the bus to town please", "yes thank you", "a ticket for the train", "good that is fine"]
RUDE = ["you stupid useless machine", "this is damn ridiculous", "i hate this awful garbage"]


def buzz(pitch=120, *, angry=False, rate=8000, seconds=0.5, seed=0):
    random = np.random.default_rng(seed)
    time = np.arange(int(rate * seconds)) / rate
    slope = (0.6 if angry else 1.4) + random.normal(0, 0.05)
    wave = sum(np.sin(2 * np.pi * k * pitch * time) / k**slope for k in range(1, 3500 // pitch))
    wave *= (0.5 if angry else 0.1) / np.abs(wave).max()
    pause = np.zeros(rate // 10)
    wave = np.concatenate([pause, wave, pause])
    return wave + random.normal(0, 3e-4, len(wave))


def saved(samples, rate=8000, kind="WAV"):
    file = BytesIO()
    soundfile.write(file, samples, rate, format=kind)
    return file.getvalue()


def spoken_calls(n_calls=12):
    """Each has a turn that only sounds angry, one that only reads so, and three calm ones."""
    calls, files = [], {}
    for number in range(n_calls):
        is_male, turns = number % 2, []
        for turn in range(5):
            name, pitch = f"{number}-{turn}.wav", (100 if is_male else 200) + 2 * number + turn
            files[name] = saved(buzz(pitch, angry=turn == 1, seed=5 * number + turn))
            text = RUDE[number % 3] if turn == 3 else CALM[number % 4]
            labels = {"anger": int(turn in (1, 3))}
            turns.append({"speaker": "user", "text": text, "audio": name, "labels": labels})
        labels = {"gender": "Male" if is_male else "female"}
        calls.append({"id": f"c{number}", "caller": f"p{number}", "labels": labels, "turns": turns})
    return calls, files


def write_corpus(folder, calls, files):
    folder.mkdir()
    (folder / "calls.jsonl").write_text("\n".join(map(json.dumps, calls)))
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder
