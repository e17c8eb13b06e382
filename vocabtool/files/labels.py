"""Tables that give photos their classes."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from vocabscale.errors import InputError
from vocabscale.words import key
from vocabtool.files.table import HEADERS, WORKBOOKS, Table, document, read_text

Labels = dict[Path, set[str]]

LISTS = "label|annot|train|test|val|gt|truth|list|class|meta|index"  # which `README.txt` is not
TABLE = re.compile(rf"\.(?:[ct]sv|jsonl?|ndjson)$|(?:{LISTS}).*\.txt$")
SPACED = re.compile(r"(?im)^([^\t,;\n]+?\.(?:jpe?g|png)) +(?=\w)")  # `a.jpg otter`
SPLITS = r'\s*{\s*(?:"\w+"\s*:\s*\[\s*\],\s*)*"(?:train|val|test)"\s*:\s*\[\s*\['
UPLOADED = re.compile(r"^[0-9a-f]{8}-")  # what Label Studio puts before a file's name


def is_table(path: Path) -> bool:
    """Whether a file among the photos may hold their labels."""
    name = path.name.lower()
    return bool(TABLE.search(name) or name.endswith(WORKBOOKS)) and "submission" not in name


def read_split(file: Path) -> dict[str, dict[str, str]]:
    """Each split's classes by path, if this is a file of splits in CoOp's form; else nothing.

    That is a JSON map from `train`, `val` and `test` to rows of a path, a number and a name. As in
    CoOp, the number decides the class.
    """
    if file.suffix.lower() != ".json" or not re.match(SPLITS, text := read_text(file)):
        return {}
    data = document(file, text)
    try:
        spelled = {n: name.strip() for rows in data.values() for _, n, name in rows}
        return {role: {path: spelled[n] for path, n, _ in rows} for role, rows in data.items()}
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{file}: a row must hold a path, a number and a name.") from error


def read_labels(
    file: Path, images: list[Path], column: str | None, spelled: dict[str, str]
) -> Labels:
    """The classes that a table gives these images; none if it does not name them.

    `spelled` keeps each class's first spelling, by its `key`.
    """
    table = _table(file, column)
    named: dict[str, set[Path]] = defaultdict(set)  # the images by their names
    inside: dict[str, set[Path]] = defaultdict(set)  # and by each folder above them
    for image in images:
        named[image.name.lower()].add(image)
        named[image.stem.lower()].add(image)
        for folder in image.parent.parts:
            inside[folder.lower()].add(image)
    paths = [list(map(_path_parts, row)) for row in table.rows]
    if (where := _image_column(paths, images)) is None:
        return {}
    names = [row[where].pop() for row in paths]  # which leaves the folders in that cell
    names = [name if named[name] else UPLOADED.sub("", name) for name in names]
    present = sum(bool(named[name]) for name in set(names))
    places = []  # columns such as `RelativePath`, which say whose `IMG_0001.JPG` a row is about
    for i in set(range(table.width)).difference(table.find([*HEADERS, column or "label"])):
        pairs = {(name, row[i][-1]) for name, row in zip(names, paths, strict=True)}
        if 2 * sum(bool(named[name] & inside[folder]) for name, folder in pairs) > present:
            places.append(i)
    others = [i for i in range(table.width) if i != where and i not in places]
    labels: Labels = defaultdict(set)
    for name, row, classes in zip(names, paths, _classes(table, others, column), strict=True):
        found = named[name].intersection(*(inside[row[i][-1]] for i in places))
        for hint in [*(part for cell in row for part in cell), file.stem.lower(), "train"]:
            found = (found & inside[hint]) or found
        if len({image.parent for image in found}) > 1:
            raise InputError(
                f"{file}: {name!r} may be {min(found)} or {max(found)}. Put its folder in its row."
            )
        for image in found:
            labels[image].update(spelled.setdefault(key(c.rstrip(".")), c) for c in classes if c)
    return labels


def _path_parts(cell: str) -> list[str]:
    """A cell read as a path or an address, in lower case. An empty first part stands above it."""
    return ["", *re.split(r"[/\\]", unquote(cell).lower())]


def _table(file: Path, column: str | None) -> Table:
    """Any label file as rows, of which one cell may be an image."""
    text = read_text(file)
    match document(file, text):
        case None:
            return Table.parse(file, SPACED.sub("\\1\t", text), [*HEADERS, column or "label"])
        case {"images": photos, "annotations": notes, "categories": kinds}:  # COCO
            files = dict(_pairs(file, photos, "id", "file_name"))
            names = dict(_pairs(file, kinds, "id", "name"))
            pairs = _pairs(file, notes, "image_id", "category_id")
            return Table(file, [], [[files.get(i, ""), names.get(kind, "")] for i, kind in pairs])
        case {"classes": list(kinds), "labels": dict(labels)}:  # FiftyOne
            names = {str(i): kind for i, kind in enumerate(kinds)}
            return Table.of(file, {i: names.get(str(kind), kind) for i, kind in labels.items()})
        case {"labels": dict(data) | list(data)} | data:
            return Table.of(file, data)


def _pairs(file: Path, records: Any, left: str, right: str) -> list[tuple[str, str]]:
    """The fields `left` and `right` of each of a document's records."""
    table = Table.of(file, records)
    rows = (dict(zip(table.header, row, strict=True)) for row in table.rows)
    return [(row.get(left, ""), row.get(right, "")) for row in rows]


def _image_column(paths: list[list[list[str]]], images: list[Path]) -> int | None:
    """The column that names the most images.

    Row numbers can pass for `1.jpg` and `2.jpg`, so names without an extension count only where
    no column has whole ones, and if they name a third of the images.
    """
    columns = [{parts[-1] for parts in column} for column in zip(*paths, strict=True)]
    columns = [names | {UPLOADED.sub("", name) for name in names} for names in columns]
    whole = {i.name.lower() for i in images}
    stems = {i.stem.lower() for i in images}
    for spellings, least in ((whole, 1), (stems, len(stems) / 3)):
        counts = [len(names & spellings) for names in columns]
        if max(counts, default=0) >= least:
            return counts.index(max(counts))
    return None


def _classes(table: Table, columns: list[int], asked: str | None) -> list[list[str]]:
    """Each row's classes: from one column, or from a column of 0 and 1 for each class."""
    known = set(table.find(HEADERS)).intersection(columns)
    own = {i for i in table.worded(columns) if len(set(table.cells(i))) == len(table.rows) > 2}
    if not known - own:  # beside a `label`, what no two photos share is no class; nor is a caption
        own = {i for i in own if "".join(table.cells(i)).count(" ") >= 3 * len(table.rows)} - known
    columns = [i for i in columns if i not in own]
    numbered = len(columns) == 1 and "".join(table.cells(columns[0])).isalnum()  # and not dates
    if not (asked or known or numbered or table.worded(columns)):
        flags = [i for i in columns if set(table.cells(i)) <= {"0", "1", "0.0", "1.0"}]
        flags = flags if table.header and len(flags) > 1 else []
        return [[table.header[i] for i in flags if float(row[i])] for row in table.rows]
    return [[cell] for cell in table.cells(table.choose(columns, asked, "--label-column"))]
