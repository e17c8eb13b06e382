"""The one interface to every backbone, and what its loaders share."""

import hashlib
import logging
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vocabscale.backbones import templates
from vocabscale.backbones.cache import cached
from vocabscale.backbones.image import ImageTower, image_features
from vocabscale.backbones.templates import TEMPLATE, Templates
from vocabscale.backbones.text import Prompts, TextTower
from vocabscale.errors import InputError
from vocabscale.photo import Photo, listed
from vocabscale.tensors import with_gradients

CHOICES = (
    "A backbone is one of OpenAI's models, as ViT-B/16; a SigLIP or CLIP of transformers, as "
    "ORG/REPO or a folder; or an open_clip model, as MODEL/TAG, MODEL/CHECKPOINT, hf-hub:ORG/REPO "
    "or local-dir:FOLDER."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Backbone:
    """A frozen image tower and text tower with a joint space. Each is loaded on first use."""

    name: str
    identity: str  # changes whenever the weights do
    device: torch.device
    precision: str
    make_scale: Callable[[], float]
    make_vision: Callable[[], ImageTower]
    make_text: Callable[[], TextTower]
    revision: str | None = None  # a Hub model's commit
    deletes_punctuation: bool = False

    @cached_property
    def vision(self) -> ImageTower:
        with loading(self.name):
            return replace(self.make_vision(), precision=self.precision, identity=self.identity)

    @cached_property
    def text(self) -> TextTower:
        with loading(self.name):
            return replace(self.make_text(), precision=self.precision)

    @cached_property
    def scale(self) -> float:
        """What cosines are multiplied by. SigLIP's bias is the same for all names, so cancels."""

        def read(_: list[str]) -> list[bytes]:
            with loading(self.name):
                return [repr(self.make_scale()).encode()]

        (value,) = cached(["scale"], self._key, read, 1, "Loading")
        return float(value)

    def encode_images(self, photos: Iterable[Photo]) -> Tensor:
        """The features of photos, as the image tower gives them and not at unit length.

        :param photos: Paths, PIL images, arrays of pixels, or the bytes of image files.
        :returns: A tensor with one row for each photo.

        >>> backbone.encode_images(["new.png"]).shape
        torch.Size([1, 512])
        """
        return image_features(self.vision, listed(photos))[0].to(self.device)

    def encode_names(self, names: Sequence[str], template: Templates = TEMPLATE) -> Tensor:
        """The text embeddings of names, at unit length.

        :param names: The names, as they are to stand in the prompt.
        :param template: The prompt, with `{}` for the name. A list gives each name the unit mean
            of its prompts' embeddings. So does a map from names to lists of whole prompts, and a
            name that the map lacks gets "a photo of a {}.".
        :returns: A tensor with one row for each name.

        >>> backbone.encode_names(["otter", "kettle"], ["a photo of a {}.", "a toy {}."]).shape
        torch.Size([2, 512])
        """
        names = [names] if isinstance(names, str) else list(names)
        if not names:
            return self.encode_names(["cat"], template)[:0]
        template = templates.checked(template)
        first, *others = templates.general(template)
        text = self._encode(names, first)
        for other in others:
            text += self._encode(names, other)
        for row, prompts in templates.own_prompts(template, names).items():
            text[row] = self._encode(prompts, "{}").sum(0)
        return text if isinstance(template, str) else F.normalize(text, dim=-1)

    def _encode(self, names: Sequence[str], template: str) -> Tensor:
        self.token_keys(names, template)  # refuses a bad name before any is encoded

        @torch.no_grad()
        def encode(batch: list[str]) -> list[bytes]:
            rows = Prompts(self.text, batch, template).encode().cpu().numpy().astype("<f4")
            if not np.isfinite(rows).all():
                raise InputError(f"The text tower of {self.name} returns NaN: check its weights.")
            return [row.tobytes() for row in rows]

        key = partial(self._key, "text", template)
        text = bytearray()
        for row in cached(names, key, encode, 256, "Encoding names"):
            text += row
        return torch.frombuffer(text, dtype=torch.float32).view(len(names), -1).to(self.device)

    def token_keys(self, names: Sequence[str], template: str = TEMPLATE) -> list[bytes]:
        """A hash of each name's tokens. Names with equal hashes are one name to this backbone."""

        def hashes(batch: list[str]) -> list[bytes]:
            prompts = Prompts(self.text, batch, template)
            return [hashlib.sha256(str(ids).encode()).digest() for ids in prompts.ids]

        key = partial(self._key, "tokens", template)
        return list(cached(names, key, hashes, 4096, "Reading names"))

    def _key(self, *parts: str) -> bytes:
        return hashlib.sha256(repr((self.identity, self.precision, *parts)).encode()).digest()


def files_identity(name: str, paths: Iterable[Path]) -> str:
    """An identity for weights on disk, from the names, sizes and times of their files."""
    files = [path for path in sorted(paths) if path.is_file()]
    return str([name, *((f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files)])


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Hold back the libraries' load reports, and turn their errors into an `InputError`."""
    with ExitStack() as undo, with_gradients():  # or no gradient could pass through the weights
        undo.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.ERROR)
        if transformers := sys.modules.get("transformers"):
            set_hook = transformers.logging.set_tqdm_hook
            undo.callback(set_hook, set_hook(lambda bar, a, k: bar(*a, **{**k, "disable": True})))
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Exception as error:  # the hub, open_clip, timm and transformers share no other type
            cause = textwrap.shorten(str(error), 300, placeholder=" ...")
            raise InputError(f"Could not download or load {name!r}: {cause} {CHOICES}") from error
