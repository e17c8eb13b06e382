"""A dataset as one backbone sees it: shipped, read from an embeddings file, or encoded now."""

import contextlib
import hashlib
from dataclasses import astuple, dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.load import load_backbone
from vocabscale.data.cache import digest
from vocabscale.data.embeddings import Embeddings
from vocabscale.data.encode import embed
from vocabscale.data.features import prompt_words
from vocabscale.data.folders import class_words
from vocabscale.data.images import Photo
from vocabscale.data.names import distinct, plain
from vocabscale.data.shipped import name_embeddings, shipped
from vocabscale.files import InputError
from vocabscale.lab.sources import SOURCES, Source, find

SAME_IMAGES = {"stitched-vit-mpnet": "stitched-vit"}


@cache
def loaded(backbone: str, device: str | None) -> Backbone:
    return load_backbone(backbone, device)


@dataclass(frozen=True)
class Dataset:
    """It is small, so that a worker can be sent it and load the embeddings for itself.

    `name` is a known dataset, a folder or an `.npz` file; only a file needs no `backbone`.
    `further` are open names that join the dataset's own.
    """

    name: str
    backbone: str | None
    root: Path = Path("data")
    device: str | None = None
    further: tuple[str, ...] = ()

    def __reduce__(self) -> tuple:
        return Dataset, astuple(self)  # without what it has loaded

    @property
    def title(self) -> str:
        return Path(self.name).name.removesuffix(".npz")

    @property
    def source(self) -> Source:
        return SOURCES.get(self.name, Source(self.name))

    @property
    def file(self) -> Path | None:
        """The embeddings file, unless the images have to be encoded."""
        if self.backbone is None or self.name.endswith(".npz"):
            return Path(self.name).expanduser()
        file = shipped(self.name, SAME_IMAGES.get(self.backbone, self.backbone))
        return file if self.name in SOURCES and file.exists() else None

    @cached_property
    def embeddings(self) -> Embeddings:
        if not self.file:
            return _encoded(self.name, self.model, self.root)[0]
        data = _read(self.file, self.file.stat().st_mtime_ns)
        if self.backbone and data.backbone not in (
            None,
            self.backbone,
            SAME_IMAGES.get(self.backbone),
        ):
            raise InputError(f"{self.name} was encoded with {data.backbone}, not {self.backbone}.")
        return data

    @cached_property
    def names(self) -> list[str]:
        own = self.embeddings.names
        return own + distinct(self.further, own)

    @cached_property
    def columns(self) -> list[int]:
        """The numbers of the names that are used."""
        return [i for i, name in enumerate(self.names) if name not in self.source.left_out]

    @cached_property
    def classes(self) -> list[int]:
        """Those of them that have test images."""
        return sorted(set(self.embeddings.label.tolist()) & set(self.columns))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the inputs, and not of features that another device would round otherwise."""
        source = (
            self.file.read_bytes() if self.file else _encoded(self.name, self.model, self.root)[1]
        )
        return hashlib.sha256(source + repr(self.further).encode()).hexdigest()[:16]

    @property
    def model(self) -> Backbone | None:
        """The backbone that wrote the embeddings, if it is known and can be had."""
        if self.backbone:
            return loaded(self.backbone, self.device)
        data = self.embeddings
        with contextlib.suppress(InputError):
            name = "@".join(filter(None, [data.backbone, data.revision]))
            return loaded(name, self.device) if name else None
        return None

    @cached_property
    def words(self) -> list[str]:
        """What stands for each name in a prompt."""
        names = _class_words(self.embeddings, self.names)
        model = self.model
        return prompt_words(model, names) if model else [plain(name) for name in names]

    @cached_property
    def text(self) -> Tensor:
        """Each name's unit embedding, on the CPU. The embeddings' own are used as they are."""
        data, model = self.embeddings, self.model
        text = F.normalize(torch.from_numpy(data.text), dim=-1)
        if model and self.backbone in SAME_IMAGES:
            text = model.encode_names(self.words[: len(text)]).cpu()
        elif model and not data.backbone:
            first = model.encode_names(self.words[:1]).cpu()
            if first.shape != text[:1].shape or F.cosine_similarity(first, text[:1]) < 0.98:
                raise InputError(
                    f"The names in {self.name} were not encoded by {model.name}. Leave out the "
                    "parameter `backbone` to use the file's own, or name the model that wrote it."
                )
        if len(self.names) == len(text):
            return text
        if not model:
            raise InputError(
                f"Adding names to {self.name} needs the text tower that wrote it. Name that model "
                "as the parameter `backbone`, or put the names into the file."
            )
        return torch.cat([text, name_embeddings(model, self.words[len(text) :]).cpu()])

    def photos(self) -> tuple[list[Photo], list[Photo]]:
        """The image of each test row and of each training row."""
        data, (test, train, _) = self.embeddings, find(self.name, self.root)
        flat = [[photo for photos in split.values() for photo in photos] for split in (test, train)]
        if data.train_label is None or list(map(len, flat)) != [
            len(data.label),
            len(data.train_label),
        ]:
            raise InputError(
                f"The images of {self.name} in {self.root} are not those of its shipped "
                "embeddings. Give their folder's path as the dataset, and they are encoded anew."
            )
        return flat[0], flat[1]


def _class_words(data: Embeddings, names: list[str]) -> list[str]:
    """Ids are dropped from the names of classes, which may be spelled as their folders were."""
    numbers = np.unique(data.label).tolist()
    words = dict(zip(numbers, class_words([names[i] for i in numbers], None), strict=True))
    return [words.get(i, name) for i, name in enumerate(names)]


@cache
def _read(file: Path, _changed: int) -> Embeddings:
    return Embeddings.load(file)


@cache
def _encoded(name: str, model: Backbone, root: Path) -> tuple[Embeddings, bytes]:
    """The embeddings, and what they were made from."""
    test, train, groups = find(name, root)
    stored = shipped(name, "stitched-vit")  # a shipped set's further names stay part of it
    vocabulary = Embeddings.load(stored).names if name in SOURCES and stored.exists() else []
    photos = [{c: [digest(photo) for photo in split[c]] for c in split} for split in (test, train)]
    inputs = repr((model.identity, photos, groups, vocabulary)).encode()
    return embed(model, test, train, vocabulary, groups), inputs
