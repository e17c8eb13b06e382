"""Class names and name lists, as people write and save them."""

import csv
import io
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import webencodings

from vocabscale.files import InputError, StrPath

Vocabulary = StrPath | Sequence[str]

MAX_NAMES = 2_000_000
MAX_NAME_LENGTH = 200  # characters; a backbone's token limit is usually reached first
MAX_FILE_BYTES = 500_000_000
NAME_HEADERS = ("name", "names", "commonname", "classname", "scientificname")
WEAK_HEADERS = ("label", "labels", "class", "species")
HEADER_ROWS = 10  # how far down a header is looked for

log = logging.getLogger("vocabscale")


def plain(name: str) -> str:
    """The words that go into a prompt: `oak_tree` as `oak tree`, `SeaLake` as `Sea Lake`."""
    if re.fullmatch(r"(?:[A-Z][a-z]{2,}){2,}", name):
        name = re.sub(r"(?=[A-Z])", " ", name)
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").split())


def key(name: str) -> str:
    """What spellings of one name share: `Granny-Smith`, `granny smith`, `GRANNY_SMITH`."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_'\"‘’“”\-\u2010-\u2015\u200b\ufeff]+", "", folded)


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The first spelling of each name that is not already taken."""
    first = dict.fromkeys(["", *map(key, taken)], "")
    for name in names:
        first.setdefault(key(name), name)
    return [name for name in first.values() if name]


def check_names(names: Sequence[str], source: object) -> None:
    if len(names) > MAX_NAMES:
        raise InputError(f"{source} has {len(names):,} names; the limit is {MAX_NAMES:,}.")
    for name in names:
        if len(name) > MAX_NAME_LENGTH:
            raise InputError(
                f"{source}: the name {name[:40]!r}... has {len(name):,} characters; "
                f"the limit is {MAX_NAME_LENGTH}."
            )


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: it holds NUL bytes. Save it as UTF-8.")
    return re.sub(r"(?m)^```\w*\s*$", "", text.rstrip("\x1a"))  # as pasted from a chat or a page


def _read_rows(path: Path) -> list[list[str]]:
    """The rows that hold something, split at the separator that most lines have."""
    text = re.sub(r"\Asep=.\s*\n", "", read_text(path))
    lines = [re.sub(r'"[^"]*"', "", line) for line in text[:65536].splitlines() if line.strip()]
    separator = max("\t;|,", key=lambda mark: sum(mark in line for line in lines))
    body = lines[len(lines) // 2 :]  # below any title
    if 2 * sum(separator in line for line in body) <= len(body):
        separator = "\0"  # one column: a comma is part of a name
    try:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
        )
        rows = [[" ".join(cell.split()) for cell in row] for row in reader]
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV: {error}.") from error
    return [row for row in rows if any(row) and not row[0].startswith("# ")]


def _cells(rows: list[list[str]], column: int) -> list[str]:
    return [row[column] if column < len(row) else "" for row in rows]


def _find_column(rows: list[list[str]], headers: Iterable[str]) -> tuple[int, int] | None:
    """The row and column of the first of `headers` that heads a column."""
    for header in headers:
        for number, row in enumerate(rows[:HEADER_ROWS]):
            if key(header) in (keys := [key(cell) for cell in row]):
                return number, keys.index(key(header))
    return None


def _column(path: Path, column: str | None) -> list[str]:
    rows = _read_rows(path)
    widths = Counter(sum(map(bool, row)) for row in rows)
    if column and column.isdecimal() and 0 < int(column) <= max(map(len, rows), default=0):
        return _cells(rows, int(column) - 1)
    found = _find_column(rows, [column] if column else NAME_HEADERS)
    if not found and not column:  # lower down in a single column, these would be names
        found = _find_column(rows if max(widths, default=0) > 1 else rows[:1], WEAK_HEADERS)
    if found:
        header = rows[found[0]][found[1]]
        if not column and (max(widths) > 1 or found[0]):
            log.info("%s: reading the names below the header %r (see --column).", path, header)
        return [cell for cell in _cells(rows[found[0] + 1 :], found[1]) if cell != header]
    if not column and set(widths) <= {1}:
        return [cell for row in rows for cell in row]
    header_row = max(rows[:HEADER_ROWS], key=lambda row: sum(map(bool, row)), default=[])
    problem = f"has no column {column!r}" if column else "has several columns"
    raise InputError(
        f"{path} {problem}. Pick one of {header_row[:20]} with --column, "
        "or give its number if the file has no header."
    )


def read_names(vocabulary: Vocabulary | None, column: str | None = None) -> list[str]:
    """Distinct names from a list, a file with one name a line, or a column of a CSV file."""
    source: object = "The vocabulary"
    if vocabulary is None:
        return []
    if isinstance(vocabulary, Sequence) and not isinstance(vocabulary, str):
        names = list(vocabulary)
    else:
        source = path = Path(vocabulary)
        if column or path.suffix.lower() in (".csv", ".tsv"):
            names = _column(path, column)
        else:
            names = read_text(path).splitlines()
        if not any(map(key, names)):
            raise InputError(f"{path} holds no names.")
    names = [words for name in names if (words := " ".join(name.split()))]
    check_names(names, source)
    return distinct(names)


def read_pairs(path: StrPath, left: str, right: str) -> dict[str, str]:
    """A CSV file's column `right`, by the `key` of its column `left`."""
    rows = _read_rows(Path(path))
    first, second = _find_column(rows, [left]), _find_column(rows, [right])
    if not first or not second:
        raise InputError(f"{path} needs a header with the columns {left!r} and {right!r}.")
    rows = rows[first[0] + 1 :]
    pairs: dict[str, str] = {}
    for name, value in zip(_cells(rows, first[1]), _cells(rows, second[1]), strict=True):
        if name and value and key(pairs.setdefault(key(name), value)) != key(value):
            raise InputError(f"{path} gives {name!r} more than one {right}.")
    return pairs
