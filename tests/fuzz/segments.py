"""The loader of saved segments: whatever it accepts must assign rows.

Changed bytes would seldom get past the JSON parser and never past the checksum. So the first byte
picks a sound file, each further three make one edit to its tree, and the checksum is renewed.
"""

import json
from base64 import b64decode, b64encode
from functools import cache

import numpy as np
import pandas as pd

import fastcvi
from fastcvi.selection import _segments, _storage

from . import refusal_allowed

NUMBERS = [0, 1, -1, 2, 3, 127, 128, 10**6, 2**31, 2**63, 10**400, 0.5, 5e-324, 1e-40, 1e40, 1e308]
WORDS = ["", "x", "%", "%Q", "%Y%Y", "(", "number", "flag", "rating", "category", "answers"]
WORDS += ["vector", "date", "duration", "text", "ignored", "full", "shared", "exemplars", "mixture"]
VALUES = [*NUMBERS, *WORDS, np.nan, np.inf, None, True, False, [], [[]], [0], ["x"], {}]
KEYS = ["count", "names", "levels", "rare", "no_answer", "is_tick", "separator", "width", "time"]
KEYS += ["date_format", "left_out", "kind"]


def _tables():
    rng = np.random.default_rng(0)
    group = np.arange(60) % 2
    numbers = rng.normal(size=(60, 40)) + 6 * group[:, None]
    mixed = pd.DataFrame(
        {
            "x": np.where(np.arange(60) == 3, np.nan, numbers[:, 0]),
            "town": np.array(["Oslo", "Lyon", "Rome"])[group + (numbers[:, 1] > 6)],
            "member": group == 1,
            "view": np.array(["disagree", "neutral", "agree"])[rng.integers(2, size=60) + group],
            "uses": np.array(["a;b", "a", "b;c", "c"])[rng.integers(2, size=60) + 2 * group],
            "day": [f"2024-0{1 + 6 * each}-{10 + row // 4}" for row, each in enumerate(group)],
            "vector": list(numbers[:, 2:4]),
        }
    )
    yield mixed, {"columns": list(mixed)}
    yield mixed[["town", "member", "uses"]], {}
    yield pd.get_dummies(mixed[["town", "member"]]), {}
    yield numbers, {}
    yield numbers[:, :2], {"indices": ["silhouette"]}
    yield numbers[:, :2] / 10, {"metric": "haversine"}


@cache
def _sound_files(path):
    files = []
    for X, options in _tables():
        fastcvi.select_k(X, [2], **options).save(path)
        files.append((path.read_text(), X[:6]))
    return files


def seeds():
    return [bytes([place]) for place, _ in enumerate(_tables())]


def _slots(node):
    """Each place in the tree, as a container and a key. Long lists offer only their ends."""
    if isinstance(node, dict | list):
        keys = list(node) if isinstance(node, dict) else sorted({0, len(node) - 1}) * bool(node)
        if isinstance(node, list) and node and isinstance(node[0], dict):
            keys = range(len(node))
        for key in keys:
            yield node, key
            yield from _slots(node[key])


def _edit(content, where, how, what):
    slots = list(_slots(content))
    parent, key = slots[where % len(slots)]
    old, value = parent[key], json.loads(json.dumps(VALUES[what % len(VALUES)]))
    match how % 8:
        case 0 if parent is not content:
            del parent[key]
        case 1 if isinstance(parent, list):
            parent.append(json.loads(json.dumps(old)))
        case 2 if isinstance(old, dict):
            old[KEYS[how // 8 % len(KEYS)]] = value
        case 3:
            other, at = slots[what % len(slots)]
            parent[key] = json.loads(json.dumps(other[at]))
        case 4 if key == "base64" and isinstance(old, str) and len(old) % 4 == 0 and len(old) > 20:
            cells = bytearray(b64decode(old))
            cells[how // 8 % len(cells) :: 4] = [what] * len(cells[how // 8 % len(cells) :: 4])
            parent[key] = b64encode(cells).decode()
        case _:
            parent[key] = value


def check(data, path):
    """Returns whether the file was accepted."""
    files = _sound_files(path)
    text, X = files[sum(data[:1]) % len(files)]
    saved = json.loads(text)
    content = {key: saved[key] for key in ("schema", "coordinates", "categories", "model")}
    for edit in zip(data[1::3], data[2::3], data[3::3], strict=False):
        _edit(content, *edit)
    path.write_text(json.dumps(saved | content | {"checksum": _storage._checksum(content)}))
    # A tiny scale is valid. What overflows by it is clipped, as any far-out cell is.
    with refusal_allowed(), np.errstate(over="ignore"):
        segments = _segments.load(path)
        assert len(segments.columns) > 0
        assert set(segments.predict(X)) <= set(range(segments.n_clusters))
        assert np.allclose(segments.predict_proba(X).sum(axis=1), 1)
        segments.save(path)
        return True
    return False
