"""From a folder of photos and a name list to embeddings."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.load import load_backbone
from vocabscale.backbones.models import BACKBONE
from vocabscale.backbones.names import open_names, prompt_words
from vocabscale.backbones.templates import TEMPLATE, Templates
from vocabscale.errors import InputError, log, refuse_torch_data
from vocabscale.photo import Classes, StrPath, check_images
from vocabscale.tensors import without_autocast
from vocabscale.words import distinct, key
from vocabtool.files import folders
from vocabtool.files.embeddings import REQUIRED, Embeddings
from vocabtool.files.features import photo_features
from vocabtool.files.names import Vocabulary, read_names, read_templates
from vocabtool.gated.copies import exact_copies, repeated_shots


def embed(
    backbone: Backbone,
    test: Classes,
    train: Classes | None = None,
    vocabulary: Sequence[str] = (),
    groups: Mapping[str, str] | None = None,
    rename: StrPath | None = None,
    numbers: str | None = None,
    template: Templates = TEMPLATE,
) -> Embeddings:
    """Encode classes of photos and further names. `groups` is by the `key` of a class."""
    classes = list(dict.fromkeys([*(train or {}), *test]))
    if groups is not None and (missing := [c for c in classes if key(c) not in groups]):
        raise InputError(f"The groups file gives no group for {missing[:5]}.")
    words = folders.class_words(classes, rename, numbers)
    folders.check_distinct(classes, words)
    others = open_names(backbone, words, distinct(vocabulary, classes), template)
    names = (words if rename else classes) + others
    group = None
    if groups is not None:  # further names fill further groups of the usual size
        group = np.unique([key(groups[key(c)]) for c in classes], return_inverse=True)[1]
        further = np.arange(len(others)) // int(np.median(np.bincount(group)))
        group = np.concatenate([group, group.max() + 1 + further])

    number = {name: i for i, name in enumerate(classes)}

    def split(photos: Classes) -> list[Any]:
        files = [photo for name in photos for photo in photos[name]]
        label = np.array([number[name] for name in photos for _ in photos[name]])
        feature, anchor = photo_features(backbone.vision, files)
        return [feature.numpy(), label, None if anchor is None else anchor.numpy()]

    image, label, _ = split(test)
    train_image, train_label, train_anchor = split(train) if train else [None] * 3
    text = backbone.encode_names(prompt_words(backbone, words + others), template)
    return Embeddings(
        image=image,
        label=label,
        text=text.cpu().numpy(),
        names=names,
        group=group,
        train_image=train_image,
        train_label=train_label,
        train_anchor=train_anchor,
        backbone=backbone.name,
        revision=backbone.revision,
        scale=backbone.scale,
        template=template,
    )


@without_autocast()
def encode(
    folder: StrPath,
    out: StrPath,
    *,
    backbone: str | Backbone = BACKBONE,
    template: Templates | StrPath = TEMPLATE,
    vocabulary: Vocabulary | None = None,
    column: str | None = None,
    numbers: str | None = None,
    groups: StrPath | None = None,
    rename: StrPath | None = None,
    quantise: bool = False,
    device: str | None = None,
) -> None:
    """Write the embeddings file of a folder of photos.

    :param folder: Labelled photos, as a path or `Photos`. If it has `train/` and `test/`, the test
        images that are not copies are the ones to evaluate on, and the others are stored too.
    :param out: The `.npz` file to write. It replaces no file of another kind.
    :param backbone: As for `load_backbone`.
    :param template: As for `tune`. The file records it.
    :param vocabulary: Open names, as a list or a label file.
    :param column: The label file's column, by header or number.
    :param numbers: `keep` or `drop`, where the numbers in names may or may not be ids.
    :param groups: A CSV file of `class,group`; by default the folder's `groups.csv`.
    :param rename: A CSV file of `folder,name`, for folders whose names make poor prompts.
    :param quantise: Store the image features in a quarter of the space.
    :param device: `cpu` or `cuda`; by default CUDA if there is one.

    >>> vocabscale.encode("photos", "photos.npz", vocabulary=["kettle"])
    >>> sorted(vocabscale.evaluate("photos.npz"))
    ['acc_c', 'acc_universe']
    """
    refuse_torch_data(folder)
    _check_out(Path(out))
    prompts = read_templates(template)
    names = read_names(vocabulary, column, numbers)
    grouped = folders.read_groups(folder, groups)
    test, train = folders.read_folder(folder)
    folders.check_spelling(test, train or test, names)
    check_images(file for files in [*test.values(), *(train or {}).values()] for file in files)
    model = load_backbone(backbone, device)
    data = embed(model, test, train, names, grouped, rename, numbers, prompts)
    _without_copies(data).save(out, quantise)


def _check_out(out: Path) -> None:
    """Refuse to replace anything but an embeddings file or an empty file."""
    if out.is_dir():
        raise InputError(f"{out} is a folder; give the name of the .npz file to write.")
    if not (parent := next(path for path in out.parents if path.exists())).is_dir():
        raise InputError(f"Cannot write {out}: {parent} is a file.")
    if not out.exists() or out.is_file() and not out.stat().st_size:
        return
    if out.is_file() and zipfile.is_zipfile(out):
        with zipfile.ZipFile(out) as archive:
            if {f"{name}.npy" for name in REQUIRED} <= set(archive.namelist()):
                return
    raise InputError(f"{out} exists and is not an embeddings file. Give another name to --out.")


def _without_copies(data: Embeddings) -> Embeddings:
    """Leave out the test images that are, to the backbone, a training image or an earlier one."""
    if data.train_image is None or data.train_label is None:
        return data  # a program may match the file's rows to the folder's images
    feature = torch.from_numpy(np.concatenate([data.train_image, data.image]))
    label = torch.from_numpy(np.concatenate([data.train_label, data.label]))
    shots = len(data.train_label)
    fresh = ~exact_copies(feature, label)[shots:].numpy()
    if not fresh.any():
        raise InputError("Every test image is a copy of a training image. Encode one of the two.")
    repeated = repeated_shots(feature[:shots], label[:shots], feature[shots:], label[shots:])
    near = (repeated >= 0).numpy() & fresh
    if near.any() or not fresh.all():
        text = "Left out %d test images that are copies, and kept %d much like a training image."
        log.warning(text, (~fresh).sum(), near.sum())
    return replace(data, image=data.image[fresh], label=data.label[fresh])
