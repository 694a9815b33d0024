"""Made-up calls in which poor recognition causes repeats, failure and dissatisfaction."""

import random

from annotation.models import Answer, Worker


def make_calls(n, *, seed=0, prefix="call", labelled=True):
    rng = random.Random(seed)
    calls = []
    for number in range(n):
        quality = rng.random()
        turns = [{"speaker": "system", "text": "Where to?"}]
        for _ in range(rng.randint(2, 5)):
            is_heard = rng.random() < quality
            confidence = rng.uniform(0.6, 1) if is_heard else rng.uniform(0, 0.5)
            turns.append({"speaker": "user", "text": "the airport", "confidence": confidence})
            reply = "The bus leaves at ten." if is_heard else "Sorry, where to?"
            turns.append({"speaker": "system", "text": reply})
        call = {"id": f"{prefix}-{number}", "caller": f"c{number % 17}", "turns": turns}
        if labelled:
            share = share_heard(turns)
            call["labels"] = {"satisfaction": round(1 + 4 * share), "task_success": share > 0.5}
        calls.append(call)
    return calls


def share_heard(turns):
    heard = [turn["confidence"] > 0.5 for turn in turns if "confidence" in turn]
    return sum(heard) / len(heard)


def rate_dialog(item):
    share = share_heard(item.dialog.turns)
    rating = round(1 + 4 * share)
    return {"q1": 3, "q2": rating, "q3": rating, "q4": rating, "q5": 7 if share > 0.5 else 1}


def rate_snippet(item):
    return {"miscommunication": int("Sorry" in item.dialog.turns[item.turn]["text"])}


def answer(study, items, rate, *, worker="w1"):
    worker, _ = Worker.objects.get_or_create(project=study.project, channel="link", key=worker)
    Answer.objects.bulk_create(
        Answer(study=study, item=item, worker=worker, values=rate(item)) for item in items
    )
    study.touch()
