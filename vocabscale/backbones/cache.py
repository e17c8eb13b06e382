"""The towers' outputs, kept on disk under a hash of all that decides them.

The cache is one SQLite file, and each batch is one transaction, so a killed run resumes.
A value that cannot be read, or fails its checksum, is computed. One that cannot be written is
not kept.
"""

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path
from tqdm import tqdm

from vocabscale.errors import log

T = TypeVar("T")
SLICE = 4096  # values held at a time
TABLE = "CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value, checksum)"


def cache_folder() -> Path:
    return Path(os.environ.get("VOCABSCALE_CACHE") or user_cache_path("vocabscale"))


@cache
def _warn_once(file: Path, cause: str) -> None:
    log.warning(
        "Working without the cache %s: %s. Delete it, or set VOCABSCALE_CACHE to a folder.",
        file,
        cause,
    )


def _execute(statement: str, parameters: list[bytes]) -> list[Any]:
    """The rows of one transaction, or none if the cache is full, damaged or out of reach."""
    file = cache_folder() / "features-3.sqlite"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(file, timeout=60)) as database, database:
            database.execute(TABLE)
            return database.execute(statement, parameters).fetchall()
    except (OSError, sqlite3.Error) as error:
        _warn_once(file, str(error))
        return []


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4)


def _read(keys: list[bytes]) -> dict[bytes, bytes]:
    marks = ",".join("?" * len(keys))
    rows = _execute(f"SELECT key, value, checksum FROM features WHERE key IN ({marks})", keys)
    return {
        key: value
        for key, value, checksum in rows
        if isinstance(value, bytes) and checksum == _checksum(value)
    }


def _write(values: dict[bytes, bytes]) -> None:
    marks = ",".join(["(?, ?, ?)"] * len(values))
    cells = [cell for key, value in values.items() for cell in (key, value, _checksum(value))]
    _execute(f"REPLACE INTO features VALUES {marks}", cells)


def cached(
    items: Sequence[T],
    key: Callable[[T], bytes],
    compute: Callable[[list[T]], list[bytes]],
    batch: int,
    title: str | None,
) -> Iterator[bytes]:
    """Each item's value. Those that the cache lacks are computed `batch` at a time, and stored."""
    with tqdm(total=len(items), desc=title, delay=2, leave=False, disable=not title) as bar:
        for start in range(0, len(items), SLICE):
            part = items[start : start + SLICE]
            keys = [key(item) for item in part]
            values = _read(keys)
            missing = {k: item for k, item in zip(keys, part, strict=True) if k not in values}
            bar.update(len(part) - len(missing))
            order = list(missing)
            for first in range(0, len(order), batch):
                some = order[first : first + batch]
                new = dict(zip(some, compute([missing[k] for k in some]), strict=True))
                _write(new)
                values |= new
                bar.update(len(new))
            yield from (values[k] for k in keys)
