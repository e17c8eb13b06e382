"""Text files, and the tables and JSON or YAML documents in them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import webencodings
import yaml

from vocabscale.errors import InputError
from vocabscale.words import key
from vocabtool.files.ids import is_id

MAX_FILE_BYTES = 500_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
HEADER_ROWS = 10  # how far down a header is looked for
RANKED_HEADERS = [  # a column of names under one of these is preferred to those under later ones
    "commonname displayname classname categoryname labelname".split(),
    "name names label labels class classes category species".split(),
    ["scientificname"],
]
HEADERS = [header for rank in RANKED_HEADERS for header in rank]
NO_ROW = re.compile(r"[-:|,;\s]*|(?:# |sep=).*\n?")  # empty, a rule, a comment or Excel's hint
LITERAL = re.compile(r"""\s*(?:\w+ *= *)?(?=[\[{]\s*(?:["'{]|\d+: ?["']))""")  # as in Python


def read_text(path: Path) -> str:
    if path.suffix.lower() in WORKBOOKS:
        raise InputError(f"{path} is a workbook, as of Excel. Save its sheet as 'CSV UTF-8'.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: it holds NUL bytes. Save it as UTF-8.")
    return re.sub(r"(?m)^```\w*\s*$", "", text.rstrip("\x1a"))  # as pasted from a chat or a page


def document(path: Path, text: str) -> Any:
    """What a JSON or YAML file holds, with numbers as text; None for any other file."""
    suffix = path.suffix.lower()
    literal = LITERAL.match(text)
    try:
        if suffix == ".json":
            return json.loads(text, parse_int=str, parse_float=str) or []
        if suffix in (".jsonl", ".ndjson"):
            return [json.loads(line, parse_int=str) for line in text.split("\n") if line.strip()]
        if literal or suffix in (".yaml", ".yml"):  # as text only: `no` is a name, not False
            return yaml.load(text[literal.end() if literal else 0 :], yaml.BaseLoader) or []
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path} is not valid JSON or YAML: {cause}") from error
    return None


@dataclass(frozen=True)
class Table:
    """Rows of equal length, below a header that is empty if the table has none."""

    source: Path
    header: list[str]
    rows: list[list[str]]

    @classmethod
    def parse(cls, source: Path, text: str, headers: Sequence[str] = HEADERS) -> "Table":
        """Read separated values. Titles above the table are skipped; `headers` mark its header."""
        from clevercsv import Detector  # slow to import

        lines = [line for line in io.StringIO(text, newline=None) if not NO_ROW.fullmatch(line)]
        if not (dialect := Detector().detect("".join(lines[:100]), delimiters=list(",;\t|"))):
            raise InputError(f"{source} has no clear separator. Save it as CSV, with a header.")
        mark = dialect.delimiter or "\0"
        try:
            rows = list(csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise InputError(f"{source} is not valid CSV: {error}.") from error
        rows = [[" ".join(cell.split()) for cell in row] for row in rows if any(row)]
        wide = [i for i, row in enumerate(rows) if any(row[1:])]
        top = [i for i in wide[:HEADER_ROWS] if _is_header(rows[i], headers)]
        if not top and 2 * len(wide) <= len(rows):  # one column, whose commas belong to the names
            whole = csv.reader((line.strip(f"{mark} \n") + " " for line in lines), delimiter="\0")
            return cls(source, [], list(filter(None, whole)))
        rows = rows[max(top, key=lambda i: sum(map(bool, rows[i])), default=wide[0]) :]
        width = len(rows[0])
        if long := next((row for row in rows if any(row[width:])), None):
            raise InputError(
                f"{source}: the row {mark.join(long)[:80]!r} has {len(long)} cells, where the "
                f"first has {width}. Put quotes around a name that holds {mark!r}."
            )
        rows = [row[:width] + [""] * (width - len(row)) for row in rows]
        columns = zip(*rows[:100], strict=True)
        above_ids = any(c[1:] and not is_id(c[0]) and all(map(is_id, c[1:])) for c in columns)
        if top or above_ids:
            return cls(source, rows[0], [row for row in rows if row != rows[0]])
        return cls(source, [], rows)

    @classmethod
    def of(cls, source: Path, data: Any) -> "Table":
        """The table of a list of objects or of lists; or of a map, as `keys` and `values`."""
        if isinstance(data, dict) and all(map(is_id, data)):
            data = [_record(data[i], i) for i in sorted(data, key=lambda i: (len(i), i))]
        elif isinstance(data, dict):
            data = [_record(entry, name) for name in data for entry in _listed(data[name])]
        flat = [_fields(_record(record)) for record in _listed(data)]
        header = list(dict.fromkeys(field for record in flat for field in record))
        return cls(source, header, [[record.get(field, "") for field in header] for record in flat])

    @property
    def width(self) -> int:
        return len(self.rows[0] if self.rows else self.header)

    def find(self, headers: Iterable[str]) -> list[int]:
        """The columns that have these headers, in the order asked for."""
        keys = [key(cell) for cell in self.header]
        return [i for header in headers for i in range(len(keys)) if keys[i] == key(header)]

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]

    def worded(self, columns: Iterable[int]) -> list[int]:
        """Those of the columns that hold words."""
        return [i for i in columns if any(row[i] and not is_id(row[i]) for row in self.rows)]

    def choose(self, columns: Sequence[int], asked: str | None, flag: str) -> int:
        """The column that was asked for, or else the only one of `columns` that can hold names."""
        worded = self.worded(columns)
        known = [i for i in self.find(HEADERS) if i in columns]
        if asked:
            chosen = self.find([asked]) or [i for i in range(self.width) if asked == str(i + 1)]
        else:
            ranks = [[i for i in self.find(rank) if i in worded] for rank in RANKED_HEADERS]
            filled = [i for i in columns if any(self.cells(i))]
            chosen = next(filter(None, ranks), known + worded or filled or list(columns))
        if len(chosen) == 1:
            return chosen[0]
        titles = self.header or [str(i + 1) for i in range(self.width)]
        shown = [
            f"{flag} {titles[i]!r} reads {list(dict.fromkeys(self.cells(i)))[:3]}"
            for i in (chosen or columns)[:12]
        ]
        problem = "has several columns that may hold the names" if chosen else f"lacks {asked!r}"
        if not all(any(self.cells(i)) for i in chosen):
            problem = "has a column of names that is empty. Fill it in, or choose another"
        raise InputError(f"{self.source} {problem}: {'; '.join(shown)}.")


def _is_header(row: list[str], headers: Sequence[str]) -> bool:
    known = set(map(key, headers)).intersection(map(key, row))
    return bool(known) and (row[0] == "#" or not is_id(row[0]))


def _listed(value: Any) -> list[Any]:
    return (value or [None]) if isinstance(value, list) else [value]


def _record(value: Any, name: str | None = None) -> dict[Any, Any]:
    """An entry's fields, after the key that it has in a map. A list's are its places."""
    value = dict(enumerate(value, 1)) if isinstance(value, list) else value
    fields = value if isinstance(value, dict) else {"values": value}
    return fields if name is None else {"keys": name, **fields}


def _fields(value: Any, path: str = "") -> dict[str, str]:
    """A record's texts by their dotted paths. A list counts if it has exactly one entry."""
    if isinstance(value, list) and len(value) == 1:
        return _fields(value[0], path)
    if not isinstance(value, dict):
        return {path[1:]: value if isinstance(value, str) else ""}
    inner = [_fields(part, f"{path}.{name}") for name, part in value.items()]
    return {name: text for fields in inner for name, text in fields.items()}
