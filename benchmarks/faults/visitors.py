"""A member and workers, who use a running site over HTTP."""

import html
import json
import re
import time
from collections.abc import Callable
from random import Random
from typing import Any

import httpx

PATIENCE_SECONDS = 180


def wait_until(condition: Callable[[], object], *, poll_seconds: float = 0.05) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {PATIENCE_SECONDS} seconds")
        time.sleep(poll_seconds)


def client_for(url: str) -> httpx.Client:
    # Plain HTTP on loopback, so there is no need to spend time on loading certificates.
    return httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False)


def calls(n: int, *, seed: int = 0) -> bytes:
    """JSON Lines. Each call has a label, and one answer inside it."""
    rng, lines = Random(seed), []
    for number in range(n):
        quality, turns = rng.random(), []
        for _ in range(rng.randint(3, 9)):
            is_heard = rng.random() < quality
            said = f"from stop {rng.randrange(500)} to the airport"
            turns += [
                {"speaker": "user", "text": said, "confidence": (is_heard + rng.random()) / 2},
                {"speaker": "system", "text": "It leaves at ten." if is_heard else "Sorry, where?"},
            ]
        rating = 1 + int(5 * quality)
        answers = [{"worker": f"w{number % 9}", "values": {"quality": rating}}]
        call = {"id": str(number), "turns": turns, "labels": {"satisfaction": rating}}
        lines.append(json.dumps(call | {"answers": answers}))
    return "\n".join(lines).encode()


def form_in(page: httpx.Response) -> tuple[str, dict[str, str]]:
    """The first form's address and hidden fields."""
    (action,) = re.findall(r'<form [^>]*action="([^"]+)"', page.text)[:1]
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text)
    return html.unescape(action), dict(hidden)


def ratings(rng: Random) -> dict[str, int]:
    return {f"q{n}": rng.randint(1, 5) for n in range(1, 5)} | {"q5": rng.choice([1, 7])}


class Member:
    def __init__(self, sign_in_link: str) -> None:
        self.client = client_for(sign_in_link.partition("/sign-in/")[0])
        self.client.get(sign_in_link)
        self.client.get("/p/default/corpora/upload/").raise_for_status()

    def post(self, url: str, data: dict[str, Any], **options: Any) -> httpx.Response:
        token = {"csrfmiddlewaretoken": self.client.cookies["csrftoken"]}
        return self.client.post(url, data=data | token, **options)

    def upload(self, name: str, content: bytes, site: str = "") -> httpx.Response:
        files = {"files": ("calls", content)}
        return self.post(f"{site}/p/default/corpora/upload/", {"name": name}, files=files)


class Rater:
    """A link's worker. When no reply comes, they send the same form again."""

    def __init__(self, entry_url: str, seed: int) -> None:
        self.rng = Random(seed)
        self.client = client_for(entry_url.partition("/work/")[0])
        self.acknowledged: dict[str, dict[str, int]] = {}  # By the item's address.
        self.errors: list[str] = []  # Replies that came, but were wrong.
        self.n_unanswered = 0
        self.waits: list[float] = []
        action, hidden = form_in(self.client.get(entry_url))
        self.path = self.client.post(action, data=hidden).headers["Location"]

    @property
    def has_work(self) -> bool:
        return "/rate/" in self.path

    def answer(self) -> None:
        values, started = ratings(self.rng), time.monotonic()
        wait_until(lambda: self._submit(values), poll_seconds=0.2)
        self.waits.append(time.monotonic() - started)

    def _submit(self, values: dict[str, int]) -> bool:
        try:
            page, reply = self.client.get(self.path), self.client.post(self.path, data=values)
        except httpx.TransportError:
            self.n_unanswered += 1
            return False
        if (page.status_code, reply.status_code) != (200, 303):
            self.errors.append(f"HTTP {page.status_code}, then {reply.status_code}")
            return False
        self.acknowledged[self.path] = values
        self.path = reply.headers["Location"]
        return True
