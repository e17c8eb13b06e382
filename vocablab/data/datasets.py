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

from vocablab.data.sources import SOURCES, Source, find, shipped
from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.image import digest
from vocabscale.backbones.load import load_backbone
from vocabscale.backbones.names import prompt_words
from vocabscale.backbones.templates import TEMPLATE, Templates
from vocabscale.errors import InputError
from vocabscale.photo import Photo
from vocabscale.words import distinct, plain
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.encode import embed
from vocabtool.files.folders import class_words

_LOADED: dict[tuple[str, str | None], Backbone] = {}


def loaded(backbone: str, device: str | None) -> Backbone:
    if (backbone, device) not in _LOADED:
        _LOADED[backbone, device] = load_backbone(backbone, device)
    return _LOADED[backbone, device]


def adopt(backbone: Backbone) -> str:
    """Let a reader's loaded backbone serve the datasets that name it, and return that name."""
    _LOADED[backbone.name, None] = backbone
    return backbone.name


@dataclass(frozen=True)
class Dataset:
    """It is small, so that a worker can be sent it and load the embeddings for itself.

    `name` is a known dataset, a folder or an `.npz` file; only a file needs no `backbone`.
    `further` are open names that join the dataset's own. Their embeddings are taken from the file
    `listed`, by default the backbone's WordNet list, and encoded where it does not have them.
    """

    name: str
    backbone: str | None
    root: Path = Path("data")
    device: str | None = None
    further: tuple[str, ...] = ()
    listed: Path | None = None

    def __reduce__(self) -> tuple:
        return type(self), astuple(self)  # without what it has loaded

    @property
    def title(self) -> str:
        return Path(self.name).name.removesuffix(".npz")

    @property
    def source(self) -> Source:
        return SOURCES.get(self.name, Source(self.title))

    @property
    def file(self) -> Path | None:
        """The embeddings file, unless the images have to be encoded."""
        if self.backbone is None or self.name.endswith(".npz"):
            return Path(self.name).expanduser()
        file = shipped(self.name, self.backbone)
        return file if self.name in SOURCES and file.exists() else None

    @cached_property
    def embeddings(self) -> Embeddings:
        file = self.file
        if not file:
            return encoded(self.name, self.model, self.root)[0]
        data = _read(file, file.stat().st_mtime_ns)
        if self.backbone and data.backbone not in (None, self.backbone):
            raise InputError(f"{self.name} was encoded with {data.backbone}, not {self.backbone}.")
        return data

    @property
    def origin(self) -> str | None:
        """The name of the model that wrote the embeddings, if it is known."""
        return self.backbone or self.embeddings.backbone

    @property
    def revision(self) -> str | None:
        return self.embeddings.revision

    @property
    def template(self) -> Templates:
        return self.embeddings.template or TEMPLATE

    @property
    def subset(self) -> str | None:
        """A sentence that says so, if this has fewer test images than the dataset's own split."""
        count, source = len(self.embeddings.label), self.source
        if count >= source.tests:
            return None
        return f"{source.title} has {count:,} of its usual {source.tests:,} test images"

    @property
    def group(self) -> np.ndarray | None:
        return self.embeddings.group

    @cached_property
    def names(self) -> list[str]:
        own = self.embeddings.names
        return own + distinct(self.further, own)

    @cached_property
    def columns(self) -> list[int]:
        """The numbers of the names that are used."""
        return [i for i, name in enumerate(self.names) if name not in self.source.unused]

    @cached_property
    def classes(self) -> list[int]:
        """Those of them that have test images."""
        return sorted(set(self.embeddings.label.tolist()) & set(self.columns))

    @cached_property
    def trainable(self) -> list[int]:
        """Those of the classes that can have shots, and so can be targets."""
        data = self.embeddings
        if data.train_label is None:  # half of a class's images are its shots
            return [c for c in self.classes if (data.label == c).sum() > 1]
        return sorted(set(data.train_label.tolist()) & set(self.classes))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the inputs, and not of features that another device would round otherwise."""
        file = self.file
        source = file.read_bytes() if file else encoded(self.name, self.model, self.root)[1]
        source += self.listed.read_bytes() if self.listed else b""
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
        own = self.embeddings.names
        names = _class_words(self.embeddings, own + self.names[len(own) :])
        model = self.model
        return prompt_words(model, names) if model else [plain(name) for name in names]

    @cached_property
    def text(self) -> Tensor:
        """Each name's unit embedding, on the CPU. The embeddings' own are used as they are."""
        data, model = self.embeddings, self.model
        text = F.normalize(torch.from_numpy(data.text), dim=-1)
        if model and not data.backbone:
            first = model.encode_names(self.words[:1], self.template).cpu()
            if first.shape != text[:1].shape or F.cosine_similarity(first, text[:1]) < 0.98:
                raise InputError(
                    f"The names in {self.name} were not encoded by {model.name}. Leave out the "
                    "parameter `backbone` to use the file's own, or name the model that wrote it."
                )
        return torch.cat([text, self._further_text(len(text))]) if self.further else text

    def _further_text(self, start: int) -> Tensor:
        rows: dict[str, Tensor] = {}
        file = self.listed or shipped("wordnet", self.origin or "")
        # WordNet's nouns keep the plain prompt beside the book's datasets: few are kinds of pet.
        suits = self.name in SOURCES or self.template == TEMPLATE
        if self.listed or (file.exists() and suits):
            known = Embeddings.load(file, images=False)
            if known.text.shape[1] != self.embeddings.text.shape[1]:
                raise InputError(f"{file} and {self.name} were not encoded by the same model.")
            rows = dict(zip(known.names, F.normalize(torch.from_numpy(known.text)), strict=True))
        new = [i for i in range(start, len(self.names)) if self.names[i] not in rows]
        if new:
            if not self.model:
                raise InputError(
                    f"Adding names to {self.name} needs the text tower that wrote it. Name that "
                    "model as the parameter `backbone`, or put the names into the file."
                )
            text = self.model.encode_names([self.words[i] for i in new], self.template).cpu()
            rows.update(zip((self.names[i] for i in new), text, strict=True))
        found = [rows[name] for name in self.names[start:]]
        return torch.stack(found) if found else torch.empty(0)

    def photos(self) -> tuple[list[Photo], list[Photo]]:
        """The image of each test row and of each training row."""
        data, (test, train, _) = self.embeddings, find(self.name, self.root)
        flat = [[photo for photos in split.values() for photo in photos] for split in (test, train)]
        counts = [len(labels) for labels in (data.label, data.train_label) if labels is not None]
        if list(map(len, flat)) != counts:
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
def encoded(name: str, model: Backbone, root: Path) -> tuple[Embeddings, bytes]:
    """The embeddings, and what they were made from."""
    test, train, groups = find(name, root)
    source = SOURCES.get(name) if "siglip" not in model.name.lower() else None
    template, renamed = (source.template, source.renamed) if source else (TEMPLATE, {})
    stored = shipped(name)  # a shipped set's further names stay part of it
    known = Embeddings.load(stored).names if name in SOURCES and stored.exists() else []
    vocabulary = [each for each in known if each not in renamed]
    test, train = ({renamed.get(c, c): split[c] for c in split} for split in (test, train))
    photos = [{c: [digest(photo) for photo in split[c]] for c in split} for split in (test, train)]
    inputs = (model.identity, photos, groups, vocabulary, *([template] if source else []))
    data = embed(model, test, train, vocabulary, groups, template=template)
    return data, repr(inputs).encode()
