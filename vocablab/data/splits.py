"""Ways to cut a dataset's names into groups, of which the first is the target."""

import random
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import torch.nn.functional as F

from vocablab.data.datasets import Dataset
from vocablab.data.sources import POOL
from vocablab.data.tasks import Task, Together
from vocabscale.errors import InputError
from vocabscale.metrics.openness import gaps
from vocabscale.words import distinct, key, synsets

SMALLEST_SIDE = 5


def each_group(dataset: Dataset, seed: int, size: int | None = None) -> list[Task]:
    """Each group in turn the target, in a random order, so that no two tasks share a target.

    The groups are the dataset's own, unless it has none or a `size` is given: then they are drawn.
    """
    group, classes, rng = dataset.group, dataset.trainable, random.Random(seed)
    if group is not None and size is None and not dataset.further:
        groups = [np.flatnonzero(group == g).tolist() for g in np.unique(group)]
        turns = [i for i, names in enumerate(groups) if set(names) <= set(classes)]
        rng.shuffle(turns)
    else:
        if not (size := min(size or dataset.source.targets, len(classes) // 2)):
            raise InputError(f"{dataset.title} needs two classes with training and test images.")
        rest = sorted(set(dataset.columns) - set(classes))
        order = rng.sample(classes, len(classes)) + rng.sample(rest, len(rest))
        groups = [order[i : i + size] for i in range(0, len(order), size)]
        turns = list(range(len(classes) // size))
    return [
        Task(dataset, [groups[i], *groups[:i], *groups[i + 1 :]], dataset.names[groups[i][0]], seed)
        for i in turns
    ]


def first_names(task: Task, count: int) -> Task:
    """The task with its vocabulary cut after `count` names."""
    starts = np.cumsum([0, *map(len, task.groups)]).tolist()
    groups = zip(task.groups, starts, strict=False)
    return replace(task, groups=[g[: count - start] for g, start in groups if start < count])


def whole(dataset: Dataset, open_names: bool = True) -> Task:
    """Every class with shots is a target. With `open_names`, all other names are one group."""
    rest = sorted(set(dataset.columns) - set(dataset.trainable)) if open_names else []
    return Task(dataset, [dataset.trainable, rest], "all classes")


def together(task: Task) -> Together:
    """The task's groups, for one model that is tuned on all those whose classes have shots."""
    groups = sorted(group for group in task.groups if set(group) <= set(task.dataset.trainable))
    return replace(Together(**vars(task)), groups=groups, title="all groups", kind="together")


def base_to_new(dataset: Dataset) -> Task:
    """The field's split: the first half of the classes are tuned, and the others are new."""
    classes, half = dataset.trainable, (len(dataset.trainable) + 1) // 2
    return Task(dataset, [classes[:half], classes[half:]], "base classes", orders=0)


def screened(dataset: Dataset, concepts: Collection[str], side: int, seed: int) -> Task:
    """GTMA's benchmark: the targets are classes that are not pre-training `concepts`.

    Where that leaves a side under five classes, they are halved at random, and the title says so.
    """
    known, order = set(map(key, concepts)), list(dataset.trainable)
    random.Random(seed).shuffle(order)
    unseen = [i for i in order if key(dataset.names[i]) not in known]
    seen, how = [i for i in order if i not in unseen], "screened by name"
    if min(len(unseen), len(seen)) < SMALLEST_SIDE:
        unseen, seen, how = order[: len(order) // 2], order[len(order) // 2 :], "halved at random"
    return Task(dataset, [unseen[:side], seen[:side]], how)


def hardest(dataset: Dataset, side: int, seed: int = 0) -> list[Task]:
    """For a model whose concepts are unknown: the targets are the classes that it names worst.

    The first task has the worst `side` classes against the best, the second the next, and so on.
    Zero-shot accuracy is taken on the training images; the mean gap to the best rival breaks ties.
    """
    problem, _ = replace(whole(dataset, open_names=False), shots=POOL, seed=seed).load()
    label, classes = problem.label, dataset.trainable
    gap = gaps(F.normalize(problem.feature.double()) @ problem.text.double().T, label)

    def ease(name: int) -> tuple[float, float]:
        own = gap[label == classes.index(name)]
        return float((own > 0).double().mean()), float(own.mean())

    order, side = sorted(classes, key=ease), min(side, len(classes) // 2)
    tasks = []
    for start in range(0, len(order) // 2 - side + 1, side):
        title = "split by zero-shot accuracy" + (f", from rank {start + 1}" if start else "")
        tasks.append(Task(dataset, [order[start:][:side], order[-start - side :][:side]], title))
    return tasks


def single_images(task: Task, count: int) -> Task:
    """No shots, and about `count` tests, which are the purified anchors of training images."""
    each = -(-count // len(task.groups[0]))
    return replace(task, shots=0, tests=each, tested=count, validate=True, anchors=True)


def nonsense(task: Task) -> Task:
    """The task with made-up words of three syllables for its targets, which no model has seen."""
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    size = len(syllables)
    numbers = random.Random(task.seed).sample(range(size**3), len(task.groups[0]))
    words = ("".join(syllables[n // size**i % size] for i in range(3)) for n in numbers)
    return replace(task, renamed=tuple(words), kind="nonsense")


def wordnet_names(limit: int | None = None) -> tuple[str, ...]:
    """The first lemma of each ImageNet-21k class; `limit` takes an even spread of them."""
    names = distinct(lemmas[0] for lemmas in synsets())
    return tuple(names[:: max(1, len(names) // limit)][:limit] if limit else names)
