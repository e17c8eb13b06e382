"""Where the book's datasets come from, and how their images are laid out."""

import json
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from vocabscale.backbones.models import BACKBONE
from vocabscale.backbones.templates import TEMPLATE
from vocabscale.errors import InputError
from vocabscale.photo import Classes, Photo
from vocabscale.words import key
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.folders import read_folder, read_groups
from vocabtool.files.images import find_images

POOL = 32  # training images kept for a class, from which each seed draws its shots

# The test images, the training images, and each class's group.
Images = tuple[Classes, Classes, dict[str, str] | None]


def shipped(name: str, backbone: str = BACKBONE) -> Path:
    """Where the embeddings of a dataset or of a list of names are, if they ship."""
    return Path(__file__).parents[1] / "embeddings" / f"{name}.{backbone.replace('/', '--')}.npz"


def in_folder(folder: Path) -> Images:
    """A folder with no splits is halved."""
    test, train = read_folder(folder)
    if train is None:
        rng = random.Random(0)
        mixed = {name: rng.sample(files, len(files)) for name, files in test.items()}
        train = {name: files[: min(POOL, (len(files) + 1) // 2)] for name, files in mixed.items()}
        test = {name: files[len(train[name]) :] for name, files in mixed.items()}
        if not any(test.values()):
            raise InputError(f"Each class of {folder} has one image, so none is left to test on.")
    return test, train, read_groups(folder)


def _by_class(names: Sequence[str], labelled: Any) -> Classes:
    classes: dict[str, list[Photo]] = {name: [] for name in names}
    for photo, label in labelled:
        classes[names[label]].append(photo)
    return classes


def _official(kind: str, splits: Sequence[str], root: Path, download: bool = True) -> Images:
    """A dataset in its authors' layout, as torchvision reads it. The first split is the test."""
    from torchvision import datasets

    parts = []
    for split in splits:
        if kind == "OxfordIIITPet":  # it has no way to give paths instead of decoded images
            part = datasets.OxfordIIITPet(root, split, download=download)
            parts.append(list(zip(part._images, part._labels, strict=True)))
        else:
            part = getattr(datasets, kind)(root, split, download=download, loader=Path)
            parts.append(list(part))
    return _by_class(part.classes, parts[0]), _by_class(part.classes, sum(parts[1:], [])), None


def _cifar100(root: Path) -> Images:
    from torchvision.datasets import CIFAR100

    test, train = (CIFAR100(root, train=train, download=True) for train in (False, True))
    known = Embeddings.load(shipped("cifar100"))  # torchvision has no superclasses
    assert known.group is not None
    groups = {key(name): f"{g:02}" for name, g in zip(known.names, known.group, strict=True)}
    return _by_class(test.classes, test), _by_class(train.classes, train), groups


def _breeds(name: str, root: Path) -> Images:
    from open_clip import IMAGENET_CLASSNAMES
    from timm.data import ImageNetInfo

    ids, test, train, groups = ImageNetInfo().label_names(), {}, {}, {}
    # The BREEDS benchmarks (Santurkar et al. 2021), as each group's ImageNet class numbers.
    breeds = json.loads(Path(__file__).with_name("breeds.json").read_bytes())
    for group, numbers in breeds[name].items():
        for number in numbers:
            words = IMAGENET_CLASSNAMES[number]
            train[words] = find_images(root / "imagenet/train" / ids[number])
            test[words] = find_images(root / "imagenet/val" / ids[number])
            groups[key(words)] = group
    return test, train, groups


def _ucf101(root: Path) -> Images:
    """Clips of one video group look alike. As in the official first split, 1 to 7 are the test."""
    test, train = {}, {}
    for name, files in read_folder(root / "ucf101-frames")[0].items():
        test[name] = [file for file in files if re.search(r"_g0[1-7]_", file.name)]
        train[name] = [file for file in files if file not in test[name]]
        if not (test[name] and train[name]):
            raise OSError(f"the files of {name} are not named as its videos are")
    return test, train, None


@dataclass(frozen=True)
class Source:
    """What the book says of a dataset, and how it is cut and prompted."""

    title: str
    credit: str = ""
    where: str = ""  # to get it, if that is not plain from the credit
    tests: int = 0  # the size of its official test split, where it has one
    targets: int = 20  # the size of a group, where the dataset has no groups of its own
    unused: Sequence[str] = ()
    # The prompt and the class names that the field gives CLIP. SigLIP keeps the plain ones.
    template: str = TEMPLATE
    renamed: dict[str, str] = field(default_factory=dict)


SOURCES = {
    name: Source(**facts)
    for name, facts in yaml.safe_load(Path(__file__).with_name("sources.yml").read_bytes()).items()
}
# How to read a dataset in its authors' layout, if there is no folder `<data>/<name>` of classes.
OFFICIAL: dict[str, Callable[[Path], Images]] = {
    "cifar100": _cifar100,
    "entity13": partial(_breeds, "entity13"),
    "living17": partial(_breeds, "living17"),
    "flowers102": partial(_official, "Flowers102", ("test", "train", "val")),
    "dtd": partial(_official, "DTD", ("test", "train")),
    "pets": partial(_official, "OxfordIIITPet", ("test", "trainval")),
    "cars": partial(_official, "StanfordCars", ("test", "train"), download=False),
    "ucf101": _ucf101,
}


def find(name: str, root: Path) -> Images:
    """The images of a dataset in `root`, or of the folder `name`, with a pool for training."""
    source = SOURCES.get(name)
    folder = root / name if source or (root / name).is_dir() else Path(name).expanduser()
    if not (source or folder.is_dir()):
        raise InputError(f"{name} is neither a folder nor one of {', '.join(SOURCES)}.")
    try:
        if name in OFFICIAL and not _has_classes(folder):
            test, train, groups = OFFICIAL[name](root)
        else:
            test, train, groups = in_folder(folder)
    except (OSError, RuntimeError, InputError) as error:
        if not source or _has_classes(folder):
            raise
        raise InputError(
            f"The images of the dataset {name!r} are missing ({error}). Get them from "
            f"{source.where or source.credit}. They may also be {folder}/train/<class>/<image> and "
            "test/. The parameter `data` says where the datasets are."
        ) from error
    rng = random.Random(0)
    train = {c: p if len(p) <= POOL else rng.sample(list(p), POOL) for c, p in train.items()}
    return test, train, groups


def _has_classes(folder: Path) -> bool:
    """torchvision's own DTD is in a folder of the same name, with `dtd` inside it again."""
    return folder.is_dir() and not (folder / folder.name).is_dir()
