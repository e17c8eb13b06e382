"""Label files: lists, tables, JSON and YAML. One that can be read in two ways is refused."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from striprtf.striprtf import rtf_to_text

from vocabscale.backbones.templates import Templates, checked
from vocabscale.errors import InputError, log, refuse_torch_data
from vocabscale.photo import StrPath
from vocabscale.words import WORDNET, distinct, key
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.ids import CODED, check_names, is_id, without_ids
from vocabtool.files.table import HEADER_ROWS, HEADERS, Table, document, read_text

Vocabulary = StrPath | Sequence[str]

NAME_KEYS = ("id2label", "label2id", "names", "class_names", "classes", "labels", "categories")
NO_NAME = re.compile(r"#(?!\d)|//|[-=*]{3,}$|[^:]*:$")  # a comment, a rule or a heading
BULLET = re.compile(r"\A(?:[-–—*+]\s|[•◦▪‣·]|\(?[a-z]\)\s)\s*(?:\[[ x]\]\s)?")  # or a check box
REMARK = re.compile(r"\s#\s+[^\d\s].*")
FIELDS = re.compile(r"\S *[\t|;]\s*\S|\D,\S|,[^\s\d]")  # `kite, bird` and `1,2-diol` have none
HEADING = re.compile(  # words that head a list more often than they name a class
    r"\b(?:name|label|class|classe|categor(?:y|ie)|specie|list|vocabulary|title|tag|term|word|type"
    r"|kind|item|object|thing|animal|bird|plant|flower|fruit|food|breed|taxon|product)s?$"
)
DESCRIPTION = re.compile(r"""['" ](?:[Aa]n?|the|and|or|with|is|has) |(?:[^\s'"]+ ){4}""")


def read_names(
    vocabulary: Vocabulary | None, column: str | None = None, numbers: str | None = None
) -> list[str]:
    """Distinct names, without their ids, from a list, a label file or an embeddings file."""
    if vocabulary is None:
        return []
    source: object = "The vocabulary"
    if isinstance(vocabulary, Sequence) and not isinstance(vocabulary, str):
        given = list(vocabulary)
    elif Path(vocabulary).suffix.lower() == ".npz":
        return Embeddings.load(vocabulary, images=False).names
    else:
        source = vocabulary
        given = _file(Path(vocabulary), column)
        if not any(map(key, given)):
            raise InputError(f"{source} holds no names.")
    names = [words for name in given if (words := " ".join(name.split()))]
    if len(names) < len(given):
        log.info("%s: left out %d rows with no name.", source, len(given) - len(names))
    names = without_ids(names, source, numbers)
    check_names(names, source)
    if names and all(is_id(name) and not re.fullmatch(WORDNET, name) for name in names):
        log.warning("%s holds only ids, such as %r, which make poor prompts.", source, names[0])
    if len(kept := distinct(names)) < len(names):
        log.info("%s: left out %d names that repeat another.", source, len(names) - len(kept))
    return kept


def _file(path: Path, column: str | None) -> list[str]:
    """The names in a label file, still with their ids."""
    refuse_torch_data(path)
    text = read_text(path)
    if text.startswith(r"{\rtf"):
        text = rtf_to_text(text, errors="replace")
    if (data := document(path, text)) is not None:
        return _entries(data, path, column)
    if markup := re.search(r"(?m)^[ \t]*[]{}]\r?$|</\w+>", text):
        raise InputError(f"{path} holds markup ({markup[0].strip()!r}); list one name a line.")
    lines = _undecorated(text.splitlines())
    spreadsheet = path.suffix.lower() in (".csv", ".tsv")
    if len(lines) == 1 and not column and len(parts := re.split("[,;]", lines[0])) > 2:
        lines = lines if CODED.fullmatch(lines[0]) else _undecorated(parts)
        return [] if spreadsheet and set(map(key, lines)) & set(HEADERS) else lines
    fields = [bool(FIELDS.search(line) and not CODED.fullmatch(line)) for line in lines[:100]]
    tabular = 2 * sum(fields) > len(fields) or (any(fields) and all("," in line for line in lines))
    if spreadsheet or tabular or column not in (None, "1"):
        table = Table.parse(path, text, [*HEADERS, column] if column else HEADERS)
        if table.width > 1:
            return _column(table, column)
        lines = _undecorated(table.cells(0))
    return _below_header(lines, path, column, spreadsheet)


def _undecorated(lines: list[str]) -> list[str]:
    """Lines as typed or pasted, without comments, bullets, enclosing quotes or trailing commas."""
    lines = [line for line in map(str.strip, lines) if line and not NO_NAME.match(line)]
    lines = [REMARK.sub("", BULLET.sub("", line)).replace("**", "").strip(" ,;") for line in lines]
    return [line[1:-1] if line[:1] + line[-1:] in ('""', "''", "“”") else line for line in lines]


def _below_header(lines: list[str], path: Path, column: str | None, spreadsheet: bool) -> list[str]:
    """The names of a single column, whose first line may be a header."""
    if column == "1" or not lines:
        return lines
    for row, line in enumerate(lines[:HEADER_ROWS]):
        title = re.sub("^(?:id|index)", "", key(line))
        known = title in HEADERS and (row == 0 or "name" in title)  # `label` may be a name
        if key(line) == key(column) if column else known:
            return lines[row + 1 :]
    if column:
        raise InputError(f"{path} lacks {column!r}: it has one column, which begins {lines[:3]}.")
    first = lines[0]
    rest = lines[1:100]
    general = HEADING.search(first.lower()) and not any(HEADING.search(r.lower()) for r in rest)
    capital = first[:1].isupper()
    odd = capital and first.isalpha() and len(rest) > 1 and not any(r[:1].isupper() for r in rest)
    if rest and (odd or (general and (capital or spreadsheet))):
        raise InputError(
            f"{path}: the first line may be a header. Give --column {first!r} to read "
            f"{rest[:3]} below it, or --column 1 to read {lines[:3]}."
        )
    return lines


def _column(table: Table, column: str | None) -> list[str]:
    names = table.cells(table.choose(range(table.width), column, "--column"))
    if table.header and table.rows and not any(names):
        raise InputError(f"{table.source}: its column of names is empty.")
    if table.rows and re.fullmatch(WORDNET, table.rows[0][0]):  # synonyms follow
        return [name.split(", ")[0] for name in names]
    return names


def _entries(data: Any, path: Path, column: str | None) -> list[str]:
    """The names of a list or a map, which may lie under one key of a larger document."""
    if isinstance(data, dict):
        inner = [name for name in data if isinstance(data[name], list | dict) and not is_id(name)]
        known = [name for name in NAME_KEYS if name in inner]
        if column in inner:
            return _entries(data[column], path, None)
        if known and sum(isinstance(data[name], list) for name in known) < 2:
            return _entries(data[known[0]], path, column)
        described = sum(bool(DESCRIPTION.search(repr(value))) for value in data.values())
        if 2 * described > len(data) > 1 and not (column or any(map(is_id, data))):
            log.warning("%s: reading its keys alone. Whole prompts are given as --template.", path)
            return list(data)
        if len(data) == len(inner) == 1:
            return _entries(data[inner[0]], path, column)
    elif len({type(entry) for entry in data if entry is not None}) > 1:
        raise InputError(f"{path} is neither a list of names, nor of rows that are alike.")
    return _column(Table.of(path, data), column) if data else []


def read_pairs(path: StrPath, left: str, right: str, spelled: bool = False) -> dict[str, str]:
    """A map, or a table's column `right` by its column `left`.

    The result's keys are the `key` of each entry on the left, unless they are to stay `spelled`.
    """
    path = Path(path)
    table = _two_columns(path, left, right)
    if len(table.find([left])) != 1 or len(table.find([right])) != 1:
        raise InputError(f"{path} needs a header with the columns {left!r} and {right!r}.")
    left_cells, right_cells = map(table.cells, table.find([left, right]))
    pairs: dict[str, str] = {}
    for name, value in zip(left_cells, right_cells, strict=True):
        if name and value and key(pairs.setdefault(key(name), value)) != key(value):
            raise InputError(f"{path} gives {name!r} more than one {right}.")
    spelling = {key(name): name for name in left_cells}
    return {spelling[name]: pairs[name] for name in pairs} if spelled else pairs


def _two_columns(path: Path, left: str, right: str) -> Table:
    """A file of pairs as a table. A map, and a list of WordNet ids with names, get its header."""
    text = read_text(path)
    if (data := document(path, text)) is not None:
        table = Table.of(path, data)
        is_map = table.header == ["keys", "values"]
        return Table(path, [left, right], table.rows) if is_map else table
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if lines and all(re.match(rf"{WORDNET}\s", line) for line in lines):
        pairs = (line.split(maxsplit=1) for line in lines)
        return Table(path, [left, right], [[code, name.split(", ")[0]] for code, name in pairs])
    return Table.parse(path, text, [left, right])


def read_templates(given: Templates | StrPath) -> Templates:
    """Templates as they are given, or as a JSON or YAML file holds them: a list, or a map."""
    if isinstance(given, list) and len(given) == 1:  # as the command line gives one
        given = given[0]
    if not isinstance(given, str | os.PathLike) or "{}" in str(given):
        return checked(cast(Templates, given))
    if not os.path.isfile(given):
        raise InputError(f"The template {str(given)!r} holds no {{}} for the name, and is no file.")
    text = read_text(Path(given))
    data = document(Path(given), text)
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return checked(lines if data is None else data)
