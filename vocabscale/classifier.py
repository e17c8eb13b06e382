"""A tuned classifier: predicting with it, and its saved form (safetensors and JSON)."""

import hashlib
import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from vocabscale.backbones.backbone import Backbone
from vocabscale.backbones.load import load_backbone
from vocabscale.data.cache import image_features
from vocabscale.data.encode import open_names
from vocabscale.data.images import Photo, find_images
from vocabscale.data.names import Vocabulary, distinct, plain, read_names
from vocabscale.files import InputError, StrPath, replacing
from vocabscale.methods.margin import WithMargin
from vocabscale.methods.problem import Linear
from vocabscale.metrics.openness import CHUNK

VERSION = 1
MANIFEST = "classifier.json"
WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")

log = logging.getLogger("vocabscale")


@dataclass(frozen=True, repr=False)
class Classifier:
    """What `tune` returns, and `Classifier.load` reads back.

    `names` holds the classes and then the open names, as the user spelled them. `settings` says
    how it was made, and `report` how it did on held-out images.
    """

    names: list[str]
    settings: dict[str, Any]
    report: dict[str, Any]
    _backbone: Backbone
    _weights: Tensor  # (names, d), unit rows

    def __repr__(self) -> str:
        return f"<Classifier: {self.settings['method']}, {len(self.names):,} names>"

    def _scores(self, feature: Tensor) -> Tensor:
        linear = Linear(self._weights, self._backbone.scale)
        return WithMargin(linear, len(self.settings["words"]), self.settings["margin"])(feature)

    def predict(self, images: Photo | Sequence[Photo], top_k: int = 1) -> list[dict[str, Any]]:
        """Name each image: a path, a PIL image, a folder, or a list of them.

        Returns a dictionary for each, in order, with `image` (the path, or None), `name` and its
        `probability` among all names. If `top_k` is above 1, `top` lists that many of the best.
        """
        if top_k < 1:
            raise InputError(f"top-k must be at least 1, not {top_k}.")
        photos, results = _photos(images), []
        if not photos:
            return []
        feature = image_features(self._backbone.vision, photos)[0].to(self._backbone.device)
        for part in feature.split(CHUNK // len(self.names) + 1):
            best = self._scores(part).softmax(1).topk(min(top_k, len(self.names)))
            for columns, values in zip(best.indices.tolist(), best.values.tolist(), strict=True):
                pairs = zip(columns, values, strict=True)
                top = [{"name": self.names[i], "probability": p} for i, p in pairs]
                results.append(top[0] | ({"top": top} if top_k > 1 else {}))
        paths = [None if isinstance(photo, Image.Image) else str(photo) for photo in photos]
        return [{"image": path} | result for path, result in zip(paths, results, strict=True)]

    def with_names(self, vocabulary: Vocabulary, column: str | None = None) -> "Classifier":
        """A copy that also knows more open names, zero-shot. They void a margin's guarantee."""
        words, template = self.settings["words"], self.settings["template"]
        known = self.names[len(words) :]
        new = distinct(read_names(vocabulary, column), self.names)
        new = distinct(open_names(self._backbone, words, known + new, template), known)
        if new and self.settings["max_drop"] is not None:
            log.info("The margin was set without these names, so its promise does not cover them.")
        text = self._backbone.encode_names([plain(name) for name in new], template)
        return replace(self, names=self.names + new, _weights=torch.cat([self._weights, text]))

    def save(self, folder: StrPath) -> None:
        """Write `classifier.json` and the weights. An earlier classifier is replaced whole."""
        folder, weights = Path(folder), self._weights.cpu().contiguous()
        # The weights get a name of their own, so that replacing the manifest is the one switch.
        file = f"weights-{hashlib.sha256(weights.numpy().data).hexdigest()[:16]}.safetensors"
        with replacing(folder / file) as temporary:
            temporary.touch()
            mode = temporary.stat().st_mode  # safetensors would leave it readable by its owner only
            tensors = {"weights": weights, "probe": _probe(self._backbone)}
            safetensors.torch.save_file(tensors, temporary)
            temporary.chmod(mode)
        manifest = {"format_version": VERSION, "backbone": self._backbone.name, "weights": file}
        manifest |= {"settings": self.settings, "report": self.report, "names": self.names}
        with replacing(folder / MANIFEST) as temporary:
            temporary.write_text(json.dumps(manifest, ensure_ascii=False, indent=1), "utf-8")
        for old in folder.iterdir():
            if WEIGHTS.fullmatch(old.name) and old.name != file:
                old.unlink()

    @classmethod
    def load(
        cls, folder: StrPath, *, backbone: str | None = None, device: str | None = None
    ) -> "Classifier":
        """Read a saved classifier. `backbone` says where its backbone is now, if it has moved."""
        try:
            manifest = json.loads((Path(folder) / MANIFEST).read_bytes())
            if (version := manifest["format_version"]) != VERSION:
                raise ValueError(f"its format version is {version}; this release reads {VERSION}")
            names, settings, report = manifest["names"], manifest["settings"], manifest["report"]
            tensors = safetensors.torch.load_file(Path(folder) / Path(manifest["weights"]).name)
            weights, probe, name = tensors["weights"], tensors["probe"], manifest["backbone"]
            if missing := {"words", "margin", "template", "max_drop", "method"} - set(settings):
                raise ValueError(f"its settings lack {', '.join(sorted(missing))}")
            if weights.shape != (len(names), probe.shape[1]) or not weights.sum().isfinite():
                raise ValueError(
                    f"its weights are not finite, or do not fit its {len(names)} names"
                )
        except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{folder} is not a usable saved classifier: {cause}.") from error
        model = load_backbone(backbone or name, device)
        seen = _probe(model)
        if seen.shape != probe.shape or F.cosine_similarity(seen, probe) < 0.99:
            raise InputError(f"{model.name} is not the model that {folder} was tuned on ({name}).")
        return cls(names, settings, report, model, weights.to(model.device))


def _probe(backbone: Backbone) -> Tensor:
    """The feature of a fixed picture. It tells models apart, whatever the libraries' versions."""
    return image_features(backbone.vision, [Image.radial_gradient("L")])[0].contiguous()


def _photos(images: Photo | Sequence[Photo]) -> list[Photo]:
    photos: list[Photo] = []
    for image in (
        images if isinstance(images, Sequence) and not isinstance(images, str) else [images]
    ):
        if isinstance(image, Image.Image) or Path(image).is_file():
            photos.append(image)
        elif Path(image).is_dir() and (found := find_images(Path(image))):
            photos += found
        else:
            raise InputError(f"{image} is neither an image file nor a folder with images.")
    return photos
