"""A task: which names form which groups, and which images are the shots and the tests."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vocablab.data.datasets import Dataset
from vocabscale.backbones.device import choose_device, host
from vocabscale.errors import InputError
from vocabscale.methods.problem import USUAL_SCALE, Problem
from vocabscale.photo import Photo

# The kinds of task in the suite, as the settings files call them. Users' tasks take the first.
COARSE, FINE = "openness", "fine"


class Tests(NamedTuple):
    """What a method is measured on. It never sees the labels."""

    feature: Tensor
    label: Tensor
    group: Tensor  # of each name
    photos: Sequence[Photo]


@dataclass(frozen=True)
class Task:
    """`groups` holds numbers of the dataset's names, and the first group is the target."""

    dataset: Dataset
    groups: list[list[int]]
    title: str  # tasks of one title and dataset differ in their seed, and are one sample
    seed: int = 0
    shots: int | tuple[int, ...] = 16  # at most, for each class; a tuple is dealt out in turn
    tests: int | None = None  # at most, for each class
    tested: int | None = None  # only this many of the first names have test images
    validate: bool = False  # the training images that are not shots are the tests
    anchors: bool = False  # with `validate`: their purified anchors are, in place of the features
    renamed: tuple[str, ...] = ()  # other words for the targets
    orders: int = 10  # random orders of the groups, for a curve's spread; 0 stores no curves
    pixels: bool = field(default=False, compare=False)  # a method needs the photos
    kind: str = field(default=COARSE, compare=False)  # which search gives a method its settings

    @property
    def targets(self) -> int:
        """How many of the first names have shots."""
        return len(self.groups[0])

    def load(self) -> tuple[Problem, Tests]:
        dataset, data, m = self.dataset, self.dataset.embeddings, self.targets
        model, device = dataset.model, host(choose_device(dataset.device))
        columns = [column for group in self.groups for column in group]
        relabel = np.full(len(dataset.names), -1)
        relabel[columns] = np.arange(len(columns))
        test_photos, train_photos = dataset.photos() if self.pixels and model else ([], [])

        test, test_label = data.image, relabel[data.label]
        if data.train_image is None or data.train_label is None:  # the shots are up to half of all
            train, label = test, test_label
            half = np.bincount(data.label)[data.label] // 2
            place = _place_in_class(label, self.seed)
            # A search tests on the rest of the first half, so at least one image of it is no shot.
            most = half - 1 if self.validate else half
            is_shot = self._is_shot(label) & (place < most)
            is_test = ~is_shot & (place < half) if self.validate else ~is_shot
            test_label = np.where(is_test, label, -1)
        else:
            train, label = data.train_image, relabel[data.train_label]
            is_shot = self._is_shot(label)
            if self.validate:
                test = (
                    data.train_anchor if self.anchors and data.train_anchor is not None else train
                )
                test_label, test_photos = np.where(is_shot, -1, label), train_photos
        shots = np.flatnonzero(is_shot & (label >= 0) & (label < m))
        wanted = (test_label >= 0) & (test_label < (self.tested or len(columns)))
        tests = np.flatnonzero(
            wanted & (_place_in_class(test_label, self.seed) < (self.tests or len(test)))
        )
        if not (test_label[tests] < m).any():
            raise InputError(f"{dataset.title} has no image left to test on: lower `shots`.")

        if self.shots and len(lacking := np.setdiff1d(range(m), label[shots])):
            name = dataset.names[columns[lacking[0]]]
            raise InputError(f"{dataset.title} has no training image of the target {name!r}.")

        def tensor(values: np.ndarray) -> Tensor:
            return torch.as_tensor(values, device=device)

        words, text = dataset.words, dataset.text[columns].to(device)
        problem = Problem(
            model,
            [*self.renamed, *(words[column] for column in columns[len(self.renamed) :])],
            text,
            m,
            tensor(train[shots]),
            tensor(label[shots]),
            None if data.train_anchor is None else tensor(data.train_anchor[shots]),
            [train_photos[i] for i in shots] if train_photos else (),
            dataset.template,
            scale=data.scale or (model.scale if model else USUAL_SCALE),
        )
        if self.renamed:
            text[:m] = problem.model.encode_names(self.renamed, dataset.template)
        group = np.repeat(range(len(self.groups)), [len(group) for group in self.groups])
        photos = [test_photos[i] for i in tests] if test_photos else []
        return problem, Tests(tensor(test[tests]), tensor(test_label[tests]), tensor(group), photos)

    def _is_shot(self, label: np.ndarray) -> np.ndarray:
        counts = np.atleast_1d(self.shots)
        return _place_in_class(label, self.seed) < counts[label % len(counts)]


@dataclass(frozen=True)
class Together(Task):
    """One model is tuned on the shots of all groups, and then each group in turn is the target."""

    together: bool = True  # so that the key of a stored fit tells it from a `Task`

    @property
    def targets(self) -> int:
        return sum(map(len, self.groups))


def _place_in_class(label: np.ndarray, seed: int) -> np.ndarray:
    """Each row's place, from 0, in a random order of the rows that share its label."""
    order = np.lexsort((np.random.default_rng(seed).random(len(label)), label))
    return (np.arange(len(label)) - np.searchsorted(label[order], label[order]))[order.argsort()]
