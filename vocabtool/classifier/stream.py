"""Whatever `predict` is given, as batches of features."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from vocabscale.backbones.image import batch_size, image_features
from vocabscale.errors import InputError, refuse_torch_data
from vocabscale.photo import read_image
from vocabscale.tensors import embeddings
from vocabtool.classifier.encoder import Encoder, is_npz
from vocabtool.files.embeddings import Embeddings, load_images
from vocabtool.files.images import find_images

Batch = tuple[list[str | None], Tensor | InputError]  # what to call each image, and the features


def batches(images: Any, encoder: Encoder, cache: bool, most: int) -> Iterator[Batch]:
    """The images' features, `most` at a time. An unreadable photo has its error in their place."""
    for is_photo, items in groupby(_items(images), lambda item: not _is_features(item)):
        if is_photo:
            while photos := list(islice(items, min(most, batch_size(encoder.vision)))):
                # A stream can be read only once.
                photos = [photo.read() if hasattr(photo, "read") else photo for photo in photos]
                yield from _encoded(photos, encoder, cache)
            continue
        for item in items:
            if is_npz(item):
                rows, backbone = load_images(item)
                encoder.confirm_name(backbone)
            elif isinstance(item, Embeddings):
                rows = encoder.opened(item).image
            else:
                rows = item.reshape(-1, item.shape[-1])
            feature = encoder.accepted(embeddings("images", rows, "images"))
            for part in torch.arange(len(rows)).split(most):
                titles = [f"{item}:{row}" if is_npz(item) else None for row in part.tolist()]
                yield titles, feature[part]


def _encoded(photos: list[Any], encoder: Encoder, cache: bool) -> Iterator[Batch]:
    """One batch for these photos, or one for each if any of them cannot be read."""
    titles = [str(photo) if isinstance(photo, str | os.PathLike) else None for photo in photos]
    try:
        ready = [p if title else read_image(p) for p, title in zip(photos, titles, strict=True)]
        feature = image_features(encoder.vision, ready, cache, progress=False)[0]
    except (InputError, OSError) as error:
        if len(photos) == 1:
            yield titles, InputError(str(error))
        else:
            yield from (batch for photo in photos for batch in _encoded([photo], encoder, cache))
    else:
        yield titles, encoder.accepted(feature)


def _is_features(item: Any) -> bool:
    if isinstance(item, Tensor):
        return item.is_floating_point() and item.ndim in (1, 2)
    if isinstance(item, np.ndarray):
        return item.dtype.kind == "f" and item.ndim in (1, 2)
    return isinstance(item, Embeddings) or is_npz(item)


def _items(given: Any) -> Iterator[Any]:
    """Single photos and blocks of features, with folders and other collections opened."""
    refuse_torch_data(given)
    if isinstance(given, str | os.PathLike):
        found = find_images(Path(given)) if Path(given).is_dir() else [given]
        if not found or not Path(given).exists():
            raise InputError(f"{given} is neither an image file nor a folder with images.")
        yield from found
    elif _is_collection(given):
        yield from (item for each in given for item in _items(each))
    else:
        yield given


def _is_collection(given: Any) -> bool:
    if isinstance(given, np.ndarray | Tensor):  # a batch of pictures, or a column of paths
        return given.ndim > 3 or (isinstance(given, np.ndarray) and given.dtype.kind in "OU")
    is_photo = isinstance(given, bytes | bytearray | memoryview) or hasattr(given, "read")
    return isinstance(given, Iterable) and not is_photo
