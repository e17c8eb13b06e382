"""A classifier's backbone, loaded only when a photo or a name has to be encoded."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.image import ImageTower, image_features
from vocabscale.backbones.load import load_backbone
from vocabscale.backbones.models import canonical
from vocabscale.backbones.names import open_names, prompt_words
from vocabscale.backbones.templates import Templates
from vocabscale.errors import InputError, log, refuse_torch_data
from vocabscale.words import distinct
from vocabtool.classifier.lexicon import Lexicon
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.names import read_names

MAX_WIDTH = 8192


@dataclass(kw_only=True)
class Encoder:
    """The fields past `name` identify the model. Each is filled in when it is first known."""

    device: torch.device
    name: str | None = None
    revision: str | None = None
    signature: Tensor | None = None  # the feature of a fixed picture, which tells models apart
    preprocessing: str | None = None
    width: int | None = None

    def use(self, backbone: str | Backbone) -> None:
        """Take this model from now on, given by its name or loaded already."""
        self.revision = None
        if isinstance(backbone, Backbone):
            self.name = backbone.name
            self.revision = backbone.revision
            self.backbone = backbone
        else:
            self.name = canonical(str(backbone))

    @cached_property
    def backbone(self) -> Backbone:
        if self.name is None:
            raise InputError(
                "The embeddings name no backbone, so photos and names cannot be encoded. "
                "Say which model made them with --backbone, or give an embeddings file instead."
            )
        pinned = f"{self.name.partition('@')[0]}@{self.revision}" if self.revision else self.name
        backbone = load_backbone(pinned, self.device)
        self.name = backbone.name
        self.revision = backbone.revision
        return backbone

    @cached_property
    def vision(self) -> ImageTower:
        return self.load_vision()

    def load_vision(self) -> ImageTower:
        """The image tower. It must give the signature, or gives it if there is none yet."""
        tower = self.backbone.vision
        seen, _ = image_features(tower, [Image.radial_gradient("L")], cache=False, progress=False)
        if self.signature is None:
            self.signature = seen
        self._confirm(seen, self.signature)
        self.preprocessing = tower.preprocessing
        return tower

    def _confirm(self, seen: Tensor, saved: Tensor) -> None:
        if seen.shape != saved.shape or F.cosine_similarity(seen.cpu(), saved.cpu()) < 0.99:
            raise InputError(f"{self.name} is not the model that this classifier was tuned on.")

    def confirm_name(self, backbone: str | None) -> None:
        if self.name and backbone not in (None, self.name):
            raise InputError(f"These embeddings are of {backbone}, not of {self.name}.")

    def confirm_text(self, lexicon: Lexicon) -> None:
        """Refuse to set new names beside ones that this backbone would not give."""
        self._confirm(self.names(lexicon.words[:1], lexicon.template), lexicon.text[:1])

    def accepted(self, rows: Tensor | np.ndarray) -> Tensor:
        """The rows as a tensor on the device, if they have the width of all earlier ones."""
        self.width = self.width or rows.shape[1]
        if self.width > MAX_WIDTH:
            raise InputError(f"The embeddings are {self.width:,} wide; the limit is {MAX_WIDTH:,}.")
        if rows.shape[1] != self.width:
            raise InputError(
                f"These embeddings have {rows.shape[1]} numbers a row and the classifier's have "
                f"{self.width}, so they come from another model."
            )
        return torch.as_tensor(rows, device=self.device)

    def names(self, words: Sequence[str], template: Templates) -> Tensor:
        """The embeddings of these names."""
        words = prompt_words(self.backbone, words)
        return self.accepted(self.backbone.encode_names(words, template))

    def opened(self, source: Any, images: bool = True) -> Any:
        """The content of an embeddings file, if it is this model's; anything else as it is."""
        refuse_torch_data(source)
        source = Embeddings.load(source, images) if is_npz(source) else source
        if isinstance(source, Embeddings):
            self.confirm_name(source.backbone)
            self.accepted(source.text[:0])
        return source

    def read(self, names: Any, column: str | None, numbers: str | None) -> Embeddings | list[str]:
        """A vocabulary: an embeddings file's content, or else a list of names."""
        if is_npz(names) or isinstance(names, Embeddings):
            return self.opened(names, images=False)
        return read_names(names, column, numbers)

    def extended(self, lexicon: Lexicon, given: Embeddings | list[str]) -> Lexicon:
        """The lexicon with those of the given names that it lacks, as open names."""
        words = list(lexicon.classes.values())
        offered = given.names if isinstance(given, Embeddings) else given
        names = distinct(offered, words + lexicon.names)
        if not names:
            return lexicon
        # A file that does not record its templates is taken to have the lexicon's.
        if isinstance(given, Embeddings) and given.template in (None, lexicon.template):
            row = {name: i for i, name in enumerate(given.names)}
            text = self.accepted(given.text[[row[name] for name in names]])
            return lexicon.extended(names, F.normalize(text, dim=-1))
        if isinstance(given, Embeddings) and self.name is None:
            raise InputError(
                f"The file's names were encoded with {given.template!r:.80}, and the template "
                f"{lexicon.template!r:.80} is needed. To encode them again, give --backbone."
            )
        names = open_names(self.backbone, words, names, lexicon.template)
        return lexicon.extended(names, self.names(names, lexicon.template))

    def with_aliases(self, lexicon: Lexicon, aliases: dict[str, str]) -> Lexicon:
        """The lexicon with these aliases. One that is not yet a name is encoded, to score."""
        lexicon = replace(lexicon, aliases=aliases)
        _ = lexicon.owner  # refuses aliases of an unknown name
        missing = distinct(aliases, lexicon.names) if aliases else []
        if missing and self.name is None:
            log.warning("The alias %r has no embedding, and no backbone is known.", missing[0])
            return lexicon
        return self.extended(lexicon, missing) if missing else lexicon


def is_npz(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".npz"
