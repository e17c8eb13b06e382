"""Labelled images as features, from a folder, a mapping or an embeddings file."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from vocabscale.errors import InputError, log, refuse_torch_data
from vocabscale.photo import Classes, StrPath, check_images
from vocabtool.classifier.encoder import Encoder
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.features import photo_features
from vocabtool.files.folders import read_folder
from vocabtool.gated.copies import BLOCK, bursts, exact_copies, is_first

Source = StrPath | Classes | Embeddings

MAX_CLASSES = 10_000
MAX_SHOTS = 10_000  # in one class
MAX_SCORES = 200_000_000  # images times classes


@dataclass(frozen=True, eq=False)
class Images:
    names: list[str] = field(default_factory=list)  # each image's class
    origins: list[Any] = field(default_factory=list)  # a photo, a file's row, or None
    feature: Tensor = field(default_factory=lambda: torch.empty(0))  # (n, d), unnormalised
    anchor: Tensor | None = None  # (n, d), for GTMA

    def __len__(self) -> int:
        return len(self.names)

    def __add__(self, other: "Images") -> "Images":
        if not (self and other):
            return self or other
        anchor = None
        if self.anchor is not None and other.anchor is not None:
            anchor = torch.cat([self.anchor, other.anchor])
        feature = torch.cat([self.feature, other.feature])
        return Images(self.names + other.names, self.origins + other.origins, feature, anchor)

    @cached_property
    def label(self) -> Tensor:
        """(n,): each image's class, numbered in the order in which they first appear."""
        number = {name: i for i, name in enumerate(dict.fromkeys(self.names))}
        return torch.tensor([number[name] for name in self.names], device=self.feature.device)

    @cached_property
    def burst(self) -> Tensor:
        """(n,): the first of the images that each is a near-copy of, which may be itself."""
        return bursts(self.feature, self.label)

    @cached_property
    def is_distinct(self) -> Tensor:
        """Flags one image of each burst, since near-copies are the evidence of one image."""
        return is_first(bursts(self.feature, self.label, block=BLOCK))

    @property
    def has_photos(self) -> bool:
        return not all(isinstance(origin, int | None) for origin in self.origins)

    def keep(self, rows: Tensor | Sequence[int]) -> "Images":
        """The images with these numbers, or those whose flag is set."""
        rows = rows.nonzero()[:, 0].tolist() if isinstance(rows, Tensor) else list(rows)
        names = [self.names[i] for i in rows]
        origins = [self.origins[i] for i in rows]
        anchor = None if self.anchor is None else self.anchor[rows]
        return Images(names, origins, self.feature[rows], anchor)

    def renamed(self, spelled: Mapping[str, str]) -> "Images":
        return replace(self, names=[spelled[name] for name in self.names])

    def encoded(self, encoder: Encoder) -> "Images":
        """The images with their features, which photos do not have at first."""
        if len(self.feature) == len(self):
            return self
        feature, anchor = photo_features(encoder.vision, self.origins)
        anchor = None if anchor is None else encoder.accepted(anchor)
        return replace(self, feature=encoder.accepted(feature), anchor=anchor)

    def distinct(self) -> "Images":
        """The images, without those that have the feature of an earlier one of their class."""
        copies = exact_copies(self.feature, self.label) if self else torch.zeros(0)
        if not copies.any():
            return self
        log.warning("Left out %d images that are exact copies of others.", copies.sum())
        return self.keep(~copies)


def read_images(source: Source, encoder: Encoder) -> tuple[Images, Images]:
    """The training and the test images; or all of them, and none. Photos are not yet encoded."""
    source = encoder.opened(source)
    if isinstance(source, Embeddings):
        test = _rows(source.names, source.label, source.image, None, encoder)
        if source.train_label is None:
            return test, Images()
        arrays = source.train_label, source.train_image, source.train_anchor
        return _rows(source.names, *arrays, encoder), test
    if isinstance(source, Mapping):
        return _photos(source), Images()
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            "Labelled images are a folder, a mapping from names to photos, or an embeddings file, "
            f"and not a {type(source).__name__}."
        )
    photos, train = read_folder(source)
    return (_photos(train), _photos(photos)) if train else (_photos(photos), Images())


def check_size(names: Sequence[str]) -> None:
    """Refuse to tune on images of these classes if they are past a limit."""
    counts = Counter(names)
    for what, size, limit in [
        ("classes", len(counts), MAX_CLASSES),
        ("images in one class", max(counts.values(), default=0), MAX_SHOTS),
        ("images times classes", len(names) * len(counts), MAX_SCORES),
    ]:
        if size > limit:
            raise InputError(f"There are {size:,} {what}; the limit for tuning is {limit:,}.")


def _rows(names: list[str], label: Any, image: Any, anchor: Any, encoder: Encoder) -> Images:
    """An embeddings file's arrays as images."""
    anchor = None if anchor is None else encoder.accepted(anchor)
    classes = [names[i] for i in label.tolist()]
    return Images(classes, list(range(len(label))), encoder.accepted(image), anchor)


def _photos(classes: Classes) -> Images:
    """Photos by class as images that are not yet encoded."""
    for own in classes.values():
        refuse_torch_data(own)
    empty = [name for name in classes if not len(classes[name])]
    if empty or not classes:
        raise InputError(f"Every class needs an image: {empty or 'no classes'}.")
    photos = [photo for name in classes for photo in classes[name]]
    check_images(photos)
    return Images([name for name in classes for _ in classes[name]], list(photos))
