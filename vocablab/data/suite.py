"""The one suite of tasks, and its named parts. Every page takes its tasks from here."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from vocablab.data import splits
from vocablab.data.datasets import Dataset
from vocablab.data.tasks import COARSE, FINE, Task
from vocablab.parameters import Given
from vocabscale.backbones.models import CLIP, SIGLIP, SIGLIP2
from vocabscale.errors import InputError
from vocabtool.files.names import read_names


class Cut(NamedTuple):
    kind: str  # which step sizes it takes
    size: int | None  # of a set of targets; None takes the dataset's own groups
    reserved: int  # this many classes, the last in the order, serve only the search


CUTS = {
    "cifar100": Cut(COARSE, None, 20),
    "tiny-entity13": Cut(COARSE, None, 0),
    "birds150": Cut(FINE, 10, 20),
    "butterflies100": Cut(FINE, 10, 20),
    "flowers102": Cut(FINE, 10, 20),
    "dtd": Cut(FINE, 5, 5),
    "eurosat": Cut(FINE, 5, 0),
    "birds525": Cut(FINE, None, 0),
    **dict.fromkeys(["pets", "cars", "birds385"], Cut(FINE, 10, 0)),
}
SUITE = list(CUTS)[:7]
UNTOUCHED = ["pets", "cars", "birds385"]  # had no part in choosing the law or the default method
SPECIES = ["birds150", "butterflies100"]
UNFAMILIAR = ["dtd", "eurosat", "flowers102", *SPECIES]
OF_GTMA = ["dtd", "eurosat", "flowers102", "pets", "cars"]  # five of the GTMA paper's six
FIRST, ALL = [CLIP], [CLIP, SIGLIP, SIGLIP2]


def datasets(
    given: Given, models: Sequence[str] = FIRST, names: Sequence[str] = SUITE
) -> Iterator[Dataset]:
    """Each dataset on each model. `models` and `names` are those of the published run.

    Any other run takes the parameter `backbone`. A number of sets, with no dataset named, means so
    many of the first dataset.
    """
    for model in models if given.published else given.backbone:
        for name in given.dataset or names[: 1 if given.groups else None]:
            own = name.endswith(".npz") and "backbone" not in given.changed
            yield Dataset(name, None if own else model, given.data, given.device)


def repeated(given: Given, tasks: Sequence[Task], **sizes: Any) -> list[Task]:
    """Each task at each seed, with the `sizes` of a `Task`. The parameter `shots` prevails."""
    if given.shots and sizes.get("shots") != 0:
        sizes["shots"] = given.shots
    seeds = range(given.seed, given.seed + given.seeds)
    return [replace(task, seed=seed, **sizes) for seed in seeds for task in tasks]


def _sets(given: Given, dataset: Dataset) -> tuple[list[Task], list[Task]]:
    """A dataset's sets of targets: those that are reported, and those of the search."""
    cut = CUTS.get(dataset.name, Cut(FINE if dataset.group is None else COARSE, None, 0))
    size = cut.size if given.targets is None else given.targets or None
    tasks = splits.each_group(dataset, given.seed, size)
    if not tasks:
        raise InputError(
            f"No group of {dataset.title} has training and test images of every class."
        )
    tasks = [replace(task, kind=cut.kind) for task in tasks]
    reserved = math.ceil(cut.reserved / tasks[0].targets)
    end = max(1, len(tasks) - reserved)
    return tasks[:end], tasks[end:]


def main(
    given: Given,
    models: Sequence[str] = FIRST,
    names: Sequence[str] = SUITE,
    count: int | None = None,
    reserving: bool = True,
    **sizes: Any,
) -> list[Task]:
    """Sets of targets, of which no two share one: 67 for each model on the suite's datasets.

    `count` is the most that a dataset gives, and `sizes` are a `Task`'s. Without `reserving`, the
    sets whose training images served the search are reported too, as the papers report all groups.
    """
    tasks: list[Task] = []
    for dataset in datasets(given, models, names):
        reported, reserved = _sets(given, dataset)
        tasks += (reported if reserving else reported + reserved)[: given.groups or count]
    return repeated(given, tasks, **sizes)


def search(
    given: Given, models: Sequence[str] = FIRST, names: Sequence[str] = SUITE, **sizes: Any
) -> list[Task]:
    """The sets on which settings are chosen. Their tests are training images that are no shots.

    They are the reserved classes. A dataset from outside the suite gives its last two sets.
    """
    tasks: list[Task] = []
    for dataset in datasets(given, models, names):
        reported, reserved = _sets(given, dataset)
        if reserved or given.dataset:
            last = (reserved or reported[-2:])[-(given.groups or 0) :]
            tasks += [replace(task, shots=8) for task in last]
    return repeated(given, tasks, validate=True, **sizes)


def small(given: Given, tasks: Sequence[Task]) -> list[Task]:
    """For MaPLe and CoCoOp on SigLIP: 100 names, 8 shots, and the test images of two sets."""
    sizes: dict[str, Any] = {"shots": given.shots or 8, "tests": 10, "pixels": True}
    return [replace(splits.first_names(t, 100), tested=2 * t.targets, **sizes) for t in tasks]


def whole(
    given: Given, models: Sequence[str] = FIRST, names: Sequence[str] = OF_GTMA, **sizes: Any
) -> list[Task]:
    """Each dataset as one task, with all its classes as targets and no open name."""
    found = datasets(given, models, names)
    return repeated(given, [splits.whole(each, open_names=False) for each in found], **sizes)


def halves(given: Given, names: Sequence[str] = OF_GTMA, **sizes: Any) -> list[Task]:
    """GTMA's tasks: the worse named half of a dataset's classes, beside the better named half.

    The parameter `side` limits a half. With a file of the `concepts` that the model was trained on,
    the targets are the classes that are not among them.
    """
    side, concepts = dict(given).get("side") or 1000, dict(given).get("concepts")
    tasks = [
        splits.screened(dataset, read_names(concepts), side, given.seed)
        if concepts
        else splits.hardest(dataset, side, given.seed)[0]
        for dataset in datasets(given, FIRST, names)
    ]
    return repeated(given, tasks, kind="halves", orders=0, **sizes)


def hard(given: Given, models: Sequence[str] = FIRST, searching: bool = False) -> list[Task]:
    """The suite's tasks for GTMA: sets of three badly named classes, beside three well named.

    A dataset gives up to three sets. The third-worst named set serves only the search.
    """
    tasks: list[Task] = []
    for dataset in datasets(given, models, UNFAMILIAR):
        sets = splits.hardest(dataset, given.targets or 3, given.seed)
        tasks += sets[2:3] if searching else (sets[:2] + sets[3:])[: given.groups or 3]
    sizes = {"shots": 8, "validate": True} if searching else {}
    return repeated(given, tasks, kind="hard", orders=0, **sizes)
