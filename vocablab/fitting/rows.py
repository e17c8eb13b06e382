"""Stored fits: one line of JSON each, under a key made of all that decides its figures.

The device and the precision are recorded but are not in the key, so that a row from a GPU serves a
reader who has none. Neither is the package's own code: the notebook `recompute` checks that.
"""

import contextlib
import hashlib
import inspect
import json
import re
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

from vocablab.data.datasets import Dataset
from vocablab.data.tasks import Task

VERSION = 1
PACKAGES = ("vocabscale.", "vocabtool.", "vocablab.")
KEYED = ("version", "backbone", "revision", "dataset", "data", "task", "method")
# Settings that some stored rows lack, each with the value that such a row was fitted at. A key
# leaves out a setting that has this value, so a row is found whether it names the setting or not.
NEUTRAL: dict[str, dict[str, Any]] = {
    "svft": {"direct": False, "lam_in_loss": True, "prototype_weight": 0},
    "gtma": {"attention": None, "start": {"function": "mlp_guess", "mlp": None}},
}
Row = dict[str, Any]


class Unnamed(Exception):
    """A function that is not the package's may depend on anything, so its fits get no key."""


def describe(value: Any) -> Any:
    """A method or its arguments as JSON, with every setting, the defaults included."""
    if isinstance(value, torch.Generator):
        return value.initial_seed()
    if isinstance(value, Dataset):
        return [value.title, value.origin, value.fingerprint]
    if isinstance(value, Path):
        return hashlib.sha256(value.read_bytes()).hexdigest()[:16]
    if is_dataclass(value):
        found = {f.name: describe(getattr(value, f.name)) for f in fields(value) if f.compare}
        return found | {"groups": _digest(value.groups)} if isinstance(value, Task) else found
    if callable(value):
        bound = value if isinstance(value, partial) else partial(value)
        name = getattr(bound.func, "__qualname__", "<object>")
        if not str(bound.func.__module__).startswith(PACKAGES) or "<" in name:
            raise Unnamed
        arguments = inspect.signature(bound.func).bind_partial(*bound.args, **bound.keywords)
        arguments.apply_defaults()
        return {"function": name} | describe(dict(arguments.arguments))
    if isinstance(value, dict):
        return {name: describe(item) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [describe(item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)  # 1 and 1.0 are one setting
    return str(value) if value in (torch.inf, -torch.inf) else value


def provenance(task: Task, method: Any) -> Row:
    """What a fit is of. Its `method` is None if that cannot be described."""
    about = describe(task)
    title, backbone, fingerprint = about.pop("dataset")
    row = {"version": VERSION, "backbone": backbone, "revision": task.dataset.revision}
    row |= {"dataset": title, "data": fingerprint, "task": about, "method": None}
    with contextlib.suppress(Unnamed):
        row["method"] = describe(method)
    return row


def key(row: Row) -> str:
    return _digest({name: _essential(row[name]) for name in KEYED if name in row})


def _essential(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    neutral = NEUTRAL.get(value.get("function", ""), {}).items()
    return {name: _essential(item) for name, item in value.items() if (name, item) not in neutral}


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def read_rows(folders: Iterable[Path]) -> dict[str, Row]:
    """By key; a later row replaces an earlier one."""
    rows = {}
    for folder in folders:
        for file in sorted(folder.glob("*.jsonl")):
            status = file.stat()
            rows.update(_read(file, status.st_mtime_ns, status.st_size))
    return rows


@cache
def _read(file: Path, *_state: int) -> dict[str, Row]:
    rows = {}
    for line in file.read_bytes().splitlines():
        with contextlib.suppress(ValueError, TypeError):  # a line that a kill cut short
            row = json.loads(line)
            rows[key(row)] = row
    return rows


def store(row: Row, folder: Path) -> None:
    """Append in one write, on a line of its own even after a line that was cut short."""
    folder.mkdir(parents=True, exist_ok=True)
    name = f"{row['dataset']}.{row['backbone'] or 'file'}" if "task" in row else "tables"
    safe = re.sub(r"[^\w.-]", "--", name)[-150:]
    line = json.dumps({"key": key(row)} | row, separators=(",", ":")).encode() + b"\n"
    with open(folder / f"{safe}.jsonl", "a+b", buffering=0) as file:
        file.seek(max(file.tell() - 1, 0))
        file.write(line if file.read(1) in (b"", b"\n") else b"\n" + line)
