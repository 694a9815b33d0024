"""Seeded damage to a file: to its bytes, its words, or the values in its JSON or YAML."""

import bz2
import copy
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
from contextlib import suppress
from random import Random
from typing import Any

import yaml

WORDS = [
    *("", " ", "\n", "\r", "\t", "\0", '"', "'", ",", ";", ":", "#", "\\", "/", "../", "=1+1"),
    *(
        "[",
        "]",
        "{",
        "}",
        "<",
        ">",
        "&a",
        "*a",
        "!!binary ",
        "!!timestamp ",
        "!!int ",
        "<<: ",
        "? ",
    ),
    *("0", "-1", "007", "1.5", "1,234", "1e999", "-1e308", "1e-999", "nan", "inf", "9" * 20),
    *(
        "9" * 400,
        "9" * 5000,
        "²",
        "٣",
        "½",
        "İ",
        "ß",
        "🚌",
        "\ufeff",
        "\u2028",
        "\\ud800",
        "\\u0000",
    ),
    *("null", "true", "NA", "user", "system", "event", "item", "turn", "text", "id", "utf-16"),
    *("0001-01-01T00:00:00+23:00", "9999-12-31 23:59:59-23:00", "2026-02-30", "01/02/03", "24:61"),
    *("XFD1048576", "A0", "x" * 300, "[" * 3000, '{"a":' * 300 + "1" + "}" * 300),
]
VALUES = [
    *(None, True, False, 0, -1, 1.5, 2**31, 2**63, 10**30, 1e308, -1e308, float("nan")),
    *([], {}, [[]], [None], [{}], {"": {}}, [1, "a"], "\ud800", *WORDS),
]
_WORD = re.compile(rb"[\w.]+")
_COMPRESSIONS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


def damaged(name: str, content: bytes, rng: Random) -> bytes:
    if content.startswith(b"PK") and name.endswith(".xlsx") and rng.random() < 0.8:
        with suppress(Exception):  # It may be past opening already.
            book = zipfile.ZipFile(io.BytesIO(content))
            members = {member: book.read(member) for member in book.namelist()}
            member = rng.choice([m for m in members if m.startswith("xl/") and "theme" not in m])
            return _zipped(members | {member: _in_bytes(members[member], rng)})
    if name.endswith((".json", ".yaml")) and rng.random() < 0.6:
        with suppress(Exception):
            if name.endswith(".yaml"):
                return json.dumps(_in_value(yaml.load(content, yaml.CSafeLoader), rng)).encode()
            lines = content.splitlines()
            n = rng.randrange(len(lines))
            lines[n] = json.dumps(_in_value(json.loads(lines[n]), rng)).encode()
            return b"\n".join(lines)
    return _in_bytes(content, rng)


def packed(files: dict[str, bytes], rng: Random) -> dict[str, bytes]:
    kind = rng.choice(["zip", "zip", "tar", *_COMPRESSIONS])
    if kind == "zip":
        methods = [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
        return {"a.zip": _zipped(files, rng.choice(methods))}
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"é/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    content = stream.getvalue().rstrip(b"\0").ljust(3072, b"\0") + bytes(1024)
    return {"a.tar": content} if kind == "tar" else {f"a.tar.{kind}": _COMPRESSIONS[kind](content)}


def _zipped(files: dict[str, bytes], method: int = zipfile.ZIP_STORED) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def _in_bytes(content: bytes, rng: Random) -> bytes:
    start = rng.randint(0, len(content))
    end, word = start + rng.randint(0, 30), rng.choice(WORDS).encode()
    words, lines = list(_WORD.finditer(content)), content.splitlines(keepends=True)
    match rng.randrange(10):
        case 0:
            return content[:start]
        case 1:
            return content[:start] + content[end:]
        case 2 | 3:
            return content[:start] + rng.randbytes(1) + content[start + 1 :]
        case 4:
            return content[:start] + word + content[start:]
        case 5 if lines:
            lines.insert(rng.randint(0, len(lines)), rng.choice(lines))
            return b"".join(lines)
        case 6 if words:
            old, new = rng.choice(words)[0], rng.choice([word, rng.choice(words)[0]])
            return content.replace(old, new, 100)  # Or four rounds could make gigabytes.
        case _ if words:
            start, end = rng.choice(words).span()
            return content[:start] + word + content[end:]
    return word


def _in_value(document: Any, rng: Random) -> Any:
    root = [document]
    places, parts = [], [root]
    while parts:
        part = parts.pop()
        for key in list(part) if isinstance(part, dict) else range(len(part)):
            places.append((part, key))
            if isinstance(part[key], dict | list):
                parts.append(part[key])
    (holder, key), (other, other_key) = rng.choice(places), rng.choice(places)
    chance = rng.random()
    if chance < 0.15 and holder is not root:
        del holder[key]
    elif chance < 0.25 and isinstance(holder, dict):
        holder[rng.choice(WORDS)] = holder.pop(key)
    else:
        holder[key] = copy.deepcopy(other[other_key] if chance < 0.4 else rng.choice(VALUES))
    return root[0]
