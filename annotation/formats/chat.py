"""Chats with language models: `messages` with roles, and ShareGPT.

System prompts, tool calls and their results are kept as events. They were not said to the user.
"""

from collections.abc import Iterator
from typing import Any

import orjson

from annotation.formats.dialog import speaker_named
from annotation.formats.shapes import Json, assembled, filled, has_keys, record_reader

_LISTS = ("messages", "conversations", "conversation")
_IDS = ("id", "conversation_id", "dialog_id")
_SAME = ("caller", "started_at", "labels", "goal", "simulated")
_EVENTS = {
    **dict.fromkeys(["system", "developer"], "system_prompt"),
    **dict.fromkeys(["function_call", "tool_call"], "tool_call"),
    **dict.fromkeys(["tool", "function", "observation", "tool_response", "ipython"], "tool_result"),
}
_MODELS = {"gpt", "chatgpt", "model", "ai", "bard", "bing"}
_PARTS = {"tool_use": "tool_call", "function_call": "tool_call", "tool_result": "tool_result"}
_READ = {"role", "from", "content", "value", "tool_calls", "function_call"}


def _dialog(record: Json) -> Json:
    rest = dict(record)
    messages = rest.pop(next((key for key in _LISTS if key in rest), "messages"))
    entries = [entry for message in messages for entry in _entries(message)]
    dialog = {name: rest.pop(name) for name in _SAME if name in rest}
    if prompt := rest.pop("system", None):  # In these formats, a prompt and not a system's name.
        entries.insert(0, _event("system_prompt", prompt))
    if key := next((key for key in _IDS if rest.get(key) not in (None, "")), None):
        dialog["id"] = rest.pop(key)
    if isinstance(rest.get("model"), str):
        dialog["system"] = rest.pop("model")
    if meta := filled(rest):
        dialog["meta"] = meta
    return dialog | assembled(entries)


def _entries(message: Json) -> Iterator[Json]:
    role = message["from" if "from" in message else "role"].strip().lower()
    content = message["value"] if "value" in message else message.get("content")
    calls = [*(message.get("tool_calls") or ()), *filter(None, [message.get("function_call")])]
    events = [_event("tool_call", call) for call in calls]
    if isinstance(content, list):
        texts = [part if isinstance(part, str) else part.get("text") for part in content]
        others = [part for part, text in zip(content, texts, strict=True) if text is None]
        events += [_event(_PARTS.get(p.get("type"), p.get("type") or "part"), p) for p in others]
        content = "\n".join(text for text in texts if text is not None)
    if role in _EVENTS:
        yield _event(_EVENTS[role], content or "")
    elif content or not events:
        speaker = "system" if role in _MODELS else speaker_named(role) or role
        turn = {"speaker": speaker, "text": "" if content is None else content}
        meta = filled({key: value for key, value in message.items() if key not in _READ})
        yield turn | {"meta": meta} if meta else turn
    yield from events


def _event(kind: str, content: Any) -> Json:
    text = (
        content
        if isinstance(content, str)
        else orjson.dumps(content, option=orjson.OPT_SORT_KEYS).decode()
    )
    return {"speaker": "event", "kind": kind, "text": text}


MESSAGES = record_reader(
    "messages",
    "Chat messages",
    lambda head: any(has_keys(head, key, "role") for key in _LISTS),
    _dialog,
)
SHAREGPT = record_reader(
    "sharegpt",
    "ShareGPT",
    lambda head: any(has_keys(head, key, "from", "value") for key in _LISTS),
    _dialog,
)
