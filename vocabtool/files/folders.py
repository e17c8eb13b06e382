"""A folder of photos as classes. One that can be read in two ways is refused."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from vocabscale.errors import InputError, log
from vocabscale.photo import StrPath
from vocabscale.words import key, looked_up, plain
from vocabtool.files.ids import check_names, is_id, without_ids
from vocabtool.files.images import files, find_images, is_image, visible
from vocabtool.files.labels import Labels, is_table, read_labels, read_split
from vocabtool.files.names import read_names, read_pairs

Files = dict[str, list[Path]]

# `seg_train`, `Training set`, `val2017`. Of the last three, the first with labels is the test.
ROLES = ("train", "test", "val", "eval")
SPLIT = re.compile(r"(.*[^a-z]|)(train|test|val|eval)(?:idation|uation|ing|id)?+(.*)")
FILLER = r"[\W\d_]|set|data|split|part|batch|images?|imgs?"
GENERIC = re.compile(rf"(?:{FILLER}|jpe?g|png|photos|unknown|unlabell?ed)+")  # no class's name
ASIDE = re.compile(r"(?i)pred(?:ict|$)|unsorted|unlabell?ed|^(?:mask|segmentation|annotation)s?$")
BY_FOLDER = "--class-folders top takes the classes from the folders, and reads no table"


@dataclass(frozen=True)
class Photos:
    """A folder of photos, and where its classes come from. It stands in for the folder's path.

    :param folder: The folder's path.
    :param labels: A table that gives each photo its class, whichever folder it is in.
    :param label_column: The column of classes in that table, or in the folder's own.
    :param class_folders: `top` or `inner`: the level of folders whose names are the classes.
    """

    folder: StrPath
    labels: StrPath | None = None
    label_column: str | None = None
    class_folders: str | None = None

    def __post_init__(self) -> None:
        if not (root := Path(self.folder)).is_dir():
            raise InputError(f"{root} is not a folder. Expected {root}/<class>/<image>.")
        if self.class_folders not in (None, "top", "inner"):
            raise InputError(f"--class-folders is top or inner, not {self.class_folders!r}.")
        if self.class_folders and (self.labels or self.label_column):
            raise InputError(f"Give either folders or a table: {BY_FOLDER}.")

    def __fspath__(self) -> str:
        return os.fspath(self.folder)


def read_folder(folder: StrPath) -> tuple[Files, Files | None]:
    """A folder's test and training images, under one spelling; or all its images, and None."""
    photos = folder if isinstance(folder, Photos) else Photos(folder)
    root = Path(folder)
    top = _unwrapped(root)
    train, test = _from_split_file(photos) or _from_folders(photos, top)
    used = {image for split in (train, test) for images in split.values() for image in images}
    if unused := [image for image in find_images(root) if image not in used]:
        log.warning("Left out %d images of no one class or split: %s ...", len(unused), unused[0])
    if not (train and test):
        return train or test, None
    spelled = {key(name): name for name in train}
    respelled = _grouped({i: spelled.get(key(name), name) for name in test for i in test[name]})
    if train.keys().isdisjoint(respelled) and (len(test) == 1 or all(map(is_id, test))):
        raise InputError(
            f"The test images in {top} have the classes {list(test)[:5]}, and the training images "
            f"{list(train)[:5]}. Spell them alike, or give only the training folder."
        )
    return respelled, train


def _from_split_file(photos: Photos) -> tuple[Files, Files] | None:
    """The training and test images that a file of splits, such as CoOp's, gives the folder."""
    root = Path(photos)
    if photos.class_folders:
        return None
    candidates = [Path(photos.labels)] if photos.labels else files(root)
    found = {file: splits for file in candidates if (splits := read_split(file))}
    if len(found) > 1:
        raise InputError(f"{root} has several splits: {list(map(str, found))}. Give --labels.")
    if not found:
        return None
    ((file, splits),) = found.items()
    by_ending = defaultdict(list)
    for image in find_images(root):
        for start in range(len(image.parts)):
            by_ending[image.parts[start:]].append(image)

    def located(role: str) -> Files:
        classes = {}
        for path, name in splits.get(role, {}).items():
            matches = by_ending[Path(path).parts]
            if len(matches) != 1:
                raise InputError(f"{file} lists {path}, and {root} has {len(matches)} such images.")
            classes[matches[0]] = name
        return _grouped(classes)

    return located("train"), located("test") or located("val")


def _from_folders(photos: Photos, top: Path) -> tuple[Files, Files]:
    """The training and test images by the folders below `top`, and by any tables of labels."""
    labels = _from_tables(photos)
    splits = _splits(top, photos.class_folders, bool(labels)) or {"train": [top]}
    read = (_classes(folders, role, labels, photos) for role, folders in splits.items())
    train = next(read) if "train" in splits else {}
    test = next(filter(None, read), {})
    if not (train if "train" in splits else test):
        path = next(iter(splits.values()))[0]
        raise InputError(
            f"{path} has no class folders, and no table that labels its images. Expected "
            f"{path}/<class>/<image>, or --labels and a CSV file of filename,label. "
            f"If the folders in {top} are the classes, give --class-folders top."
        )
    return train, test


def _from_tables(photos: Photos) -> Labels:
    """The classes that the folder's tables, or the one that was given, give its images."""
    root = Path(photos)
    labels = Labels()
    images = find_images(root)
    if photos.class_folders or not images:
        return labels
    sidecars = {name for image in images for name in (image.stem, image.name)} | {"groups"}
    tables = [file for file in files(root) if is_table(file) and file.stem not in sidecars]
    spelled: dict[str, str] = {}
    for table in [Path(photos.labels)] if photos.labels else tables:
        below = [] if photos.labels else find_images(table.parent)
        try:
            found = read_labels(table, below or images, photos.label_column, spelled)
        except InputError as error:
            hint = "" if photos.labels else f" If that file holds no labels, {BY_FOLDER}."
            raise InputError(f"{error}{hint}") from error
        if clash := [image for image in found if labels.get(image, found[image]) != found[image]]:
            raise InputError(f"{table} and another table differ on {clash[0]}. Give --labels.")
        labels |= found
    if (photos.labels or photos.label_column) and not labels:
        raise InputError(f"No row of {photos.labels or 'a table'} labels an image in {root}.")
    return labels


def _with_images(folder: Path) -> list[Path]:
    """The folders in a folder that hold images, but not `masks/` beside `images/`."""
    inside = [path for path in visible(folder) if path.is_dir() and any(map(is_image, files(path)))]
    paired = any(path.name.lower() == "images" for path in inside)
    return [path for path in inside if not (paired and ASIDE.search(path.name))]


def _only_wraps(folder: Path) -> bool:
    """Whether a folder's name says that it is no class: `images`, or the second of `x/x`."""
    name = folder.name
    return name == folder.parent.name or bool(GENERIC.fullmatch(name.lower()) and not is_id(name))


def _levels(folder: Path, keep: bool = False) -> dict[Path, list[Path]]:
    """Each image's folders below `folder` that may be its class, outermost first.

    Beside `otter/`, or with `keep`, a folder such as `unknown/` is a class too.
    """
    inside = _with_images(folder)
    keep = keep or not all(map(_only_wraps, inside))
    levels: dict[Path, list[Path]] = {path: [] for path in visible(folder) if is_image(path)}
    for path in inside:
        levels |= {image: [path] * keep + below for image, below in _levels(path).items()}
    return dict(sorted(levels.items()))


def _has_classes(levels: dict[Path, list[Path]]) -> bool:
    """Whether most of these images are in class folders; a cover picture may lie beside them."""
    return 2 * sum(map(bool, levels.values())) > len(levels)


def _unwrapped(folder: Path) -> Path:
    """Step into a folder that only wraps the classes, as `Images/` or an unpacked archive does."""
    inside = _with_images(folder)
    if len(inside) == 1 and _has_classes(_levels(folder)) and _has_classes(_levels(inside[0])):
        return _unwrapped(inside[0])
    return folder


def _splits(folder: Path, level: str | None, labelled: bool) -> dict[str, list[Path]]:
    """The folder's splits by role; none where `train` or `bullet_train` is a class."""
    inside = _with_images(folder)
    families: dict[str, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in inside:
        if match := SPLIT.fullmatch(path.name.lower()):
            families[re.sub(FILLER, "", match[1] + match[3])][match[2]].append(path)
    for affix, roles in sorted(families.items()):
        own = [path for paths in roles.values() for path in paths]
        others = [path.name for path in inside if path not in own and not ASIDE.search(path.name)]
        classes = [{key(at[0].name) for at in _levels(path).values() if at} for path in own]
        if others:
            shared = sum(map(len, classes)) > len(set().union(*classes))
            split = len(roles) > 1 and (labelled or shared)
        else:
            split = any(classes) or (not level and (len(roles) > 1 or not affix))
        if split:
            return {role: roles[role] for role in ROLES if role in roles}
        if len(roles) > 1 and not level:
            raise InputError(
                f"In {folder}, {[path.name for path in own]} may be splits, or classes beside "
                f"{others[:5]}. Give --class-folders top for classes, or move those others away."
            )
    return {}


def _classes(folders: list[Path], role: str, labels: Labels, photos: Photos) -> Files:
    """One split's images by class: from a table or from the folders, unless the two differ."""
    levels = {i: at for f in folders for i, at in _levels(f, bool(photos.class_folders)).items()}
    table = {image: min(labels[image]) for image in levels if labels.get(image)}
    if photos.labels or photos.label_column or not (photos.class_folders or _has_classes(levels)):
        single = {image: table[image] for image in table if len(labels[image]) == 1}
        return dict(sorted(_grouped(single).items()))
    top = {image: at[0].name for image, at in levels.items() if at}
    inner = {image: at[-1].name for image, at in levels.items() if at}
    if table and not (_agree(table, top) or _agree(table, inner)):
        raise InputError(
            f"The folders in {folders[0]} give the classes {_some(top)}, and a table gives "
            f"{_some(table)}. Give --labels and that table, one of "
            f"{[str(f) for f in files(Path(photos)) if is_table(f)][:3]}; or {BY_FOLDER}."
        )
    deeper = Counter(top[image] for image in top if top[image] != inner[image])
    sizes = Counter(top.values())
    if not (table or photos.class_folders) and any(2 * deeper[c] > sizes[c] for c in deeper):
        raise InputError(
            f"{folders[0]} has folders within folders. --class-folders top reads {_some(top)}, "
            f"and --class-folders inner reads {_some(inner)}. Or give the path of one of them."
        )
    chosen = inner if photos.class_folders == "inner" or not _agree(table, top) else top
    for parent in {at[0].parent for at in levels.values() if at}:
        _check_folders(parent, role)
    return _grouped(chosen)


def _grouped(classes: dict[Path, str]) -> Files:
    grouped: Files = {}
    for image, name in classes.items():
        grouped.setdefault(name, []).append(image)
    return grouped


def _some(classes: dict[Path, str]) -> list[str]:
    return sorted(set(classes.values()))[:5]


def _agree(table: dict[Path, str], folders: dict[Path, str]) -> bool:
    """Whether a table has one label for each folder: its name, or an id."""
    pairs = {(key(label), key(folders.get(image, ""))) for image, label in table.items()}
    alike = all(folder.endswith(label) or is_id(label) for label, folder in pairs)
    return alike and len(pairs) == len(dict(pairs)) == len({folder for _, folder in pairs})


def _check_folders(parent: Path, role: str) -> None:
    for path in filter(Path.is_dir, visible(parent)):
        if path.name != path.name.encode(errors="replace").decode():
            raise InputError(f"The name of the folder {str(path)!a} is not UTF-8. Rename it.")
        if role == "train" and not any(is_image(file) or is_table(file) for file in files(path)):
            raise InputError(f"The class folder {path} is empty: it holds no images.")


def check_spelling(tested: Iterable[str], classes: Iterable[str], others: Iterable[str]) -> None:
    """Refuse a tested class that is none of `classes` or `others`, but is spelt much like one."""
    spelled = {key(name): name for name in classes}
    unknown = {key(name): name for name in tested if key(name) not in spelled}
    for name in sorted(unknown.keys() - set(map(key, others))):
        cutoff = max(0.75, 0.999 - (1 + len(name) // 10) / (len(name) or 1))  # a letter in ten
        near = get_close_matches(name, spelled, 1, cutoff)
        if near and re.sub(r"\d", "", name) != re.sub(r"\d", "", near[0]):  # not `class 2`
            raise InputError(
                f"The test class {unknown[name]!r} may be {spelled[near[0]]!r} misspelt, or "
                "another class. Spell the two alike, or list it in --vocabulary."
            )


def read_groups(folder: StrPath, file: StrPath | None = None) -> dict[str, str] | None:
    if file is None and (beside := Path(folder) / "groups.csv").exists():
        file = beside
    return read_pairs(file, "class", "group") if file else None


def class_words(
    classes: Sequence[str], rename: StrPath | None = None, numbers: str | None = None
) -> list[str]:
    """What each class is called in its prompt: its name without an id, or what `rename` says."""
    renamed = read_pairs(rename, "folder", "name") if rename else {}
    unknown = renamed.keys() - set(map(key, classes))
    if unknown and (unknown == renamed.keys() or not all(map(is_id, unknown))):  # ids may be spare
        raise InputError(f"{rename} renames folders that do not exist: {sorted(unknown)[:5]}.")
    own = [name for name in classes if key(name) not in renamed]
    stripped = dict(zip(own, without_ids(own, "The classes", numbers), strict=True))
    words = [renamed.get(key(name)) or looked_up(stripped[name]) for name in classes]
    check_names(words, "The classes")
    if ids := [name for name in stripped.values() if is_id(looked_up(name))]:
        log.warning(
            f"The classes {ids[:5]} are ids, which make poor prompts. "
            "Give them names with --rename, a CSV file of folder,name."
        )
    return words


def check_distinct(classes: Sequence[str], words: Sequence[str]) -> None:
    """Refuse two classes with the same words, which would tie on every image."""
    first: dict[str, str] = {}
    for name, text in zip(classes, words, strict=True):
        if first.setdefault(key(text), name) != name:
            raise InputError(
                f"The folders {first[key(text)]!r} and {name!r} both get the name {text!r}. Move "
                "their photos into one folder, or give one of them other words with --rename: edit "
                "its line in that file, or write a CSV file with the header folder,name."
            )


def list_names(
    path: StrPath,
    column: str | None = None,
    rename: StrPath | None = None,
    numbers: str | None = None,
) -> list[dict[str, str | int]]:
    """How a label file or a folder of photos is read: each `name`, and its prompt's `words`.

    A folder's classes also have `images`, and `test_images` if the folder is split.
    """
    if not Path(path).is_dir():
        if rename:
            raise InputError(f"--rename is for a folder's classes, and {path} is not a folder.")
        return [{"name": name, "words": plain(name)} for name in read_names(path, column, numbers)]
    if column:
        raise InputError("--column is for a label file. For a folder's table, give --label-column.")
    test, train = read_folder(path)
    splits = {"images": train, "test_images": test} if train else {"images": test}
    classes = list({**(train or {}), **test})
    words = class_words(classes, rename, numbers)
    check_distinct(classes, words)
    return [
        {"name": name, "words": plain(text)}
        | {title: len(split.get(name, ())) for title, split in splits.items()}
        for name, text in zip(classes, words, strict=True)
    ]
