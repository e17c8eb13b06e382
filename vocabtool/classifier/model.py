"""A tuned classifier: its state, its scores and its predictions."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from vocabscale.backbones.backbone import Backbone
from vocabscale.errors import InputError, log
from vocabscale.methods.problem import Linear
from vocabscale.photo import Photo, StrPath
from vocabscale.tensors import without_autocast
from vocabtool.baselines.adapter import Adapter
from vocabtool.classifier import saved
from vocabtool.classifier.lexicon import Aliases, Lexicon, read_aliases
from vocabtool.classifier.state import Aim, State, among
from vocabtool.classifier.stream import batches
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.names import Vocabulary
from vocabtool.gated.copies import is_first
from vocabtool.gated.probabilities import calibrated
from vocabtool.scores import chunk_width, cosines


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Classifier(State):
    """What `tune` and `update` return, and `Classifier.load` reads back.

    :ivar names: The classes and then the open names, as you spelled them.
    :ivar settings: How it was made. `settings["max_drop"]` is what its margin promises, or None.
    :ivar report: How it did on held-out images: what `vocabscale tune --json` prints, but `saved`.

    >>> classifier = vocabscale.tune("photos", ["kettle", "tractor"])
    >>> classifier.names
    ['heron', 'otter', 'robin', 'kettle', 'tractor']
    """

    def __repr__(self) -> str:
        return f"<Classifier: {self.method}, {len(self.names):,} names>"

    @without_autocast()
    def predict(
        self,
        images: Photo | Embeddings | Iterable[Photo],
        top_k: int = 1,
        *,
        reject: float | None = None,
        cache: bool = False,
    ) -> list[dict[str, Any]]:
        """Name images, among the classes and the open names.

        :param images: A path, a folder, a PIL image, an array of 8-bit pixels, a photo's bytes or
            an open file; an embeddings file, or an array of features; or any iterable of these.
        :param top_k: Above 1, each result's `top` lists that many of the best names.
        :param reject: Give the name None where nothing fits. About this percentage of the
            classes' own images are then rejected too.
        :param cache: Keep the images' features on disk, so that they are encoded only once.
        :returns: A dictionary for each image, in order: `image` (its path, or None), `name`, the
            best name's `probability` among all names, and `target`: is the name one of the classes?
            One of several photos that cannot be read has no name, and an `error`.

        >>> (result,) = classifier.predict("new.png")
        >>> result["name"], result["target"]
        ('otter', True)
        """
        results = list(self.predictions(images, top_k, reject=reject, cache=cache))
        errors = [result["error"] for result in results if "error" in result]
        if errors and len(results) == 1:
            raise InputError(errors[0])
        if errors:
            log.warning("%d photos have no name. %s", len(errors), errors[0])
        return results

    def predictions(
        self, images: Any, top_k: int = 1, *, reject: float | None = None, cache: bool = False
    ) -> Iterator[dict[str, Any]]:
        """The results of `predict`, one at a time."""
        if top_k < 1:
            raise InputError(f"top-k must be at least 1, not {top_k}.")
        if reject is not None and not 0 <= reject < 100:
            raise InputError(f"reject is a percentage below 100, not {reject}.")
        tuned = len(self.lexicon.tuned)
        classes = len(self.lexicon.classes)
        count = min(top_k, len(self.lexicon.owner.unique()))
        for titles, feature in batches(images, self.encoder, cache, chunk_width(len(self.names))):
            if isinstance(feature, InputError):
                unnamed = {"name": None, "probability": None, "target": False}
                yield {"image": titles[0], **unnamed, "error": str(feature)}
                continue
            logits = torch.cat([self.class_logits(feature), *self.open_logits(feature)], 1)
            ranks = self.merged(calibrated(logits, tuned, self.lead_weight)).softmax(1).topk(count)
            rejected = self._rejected(feature, logits, reject) if reject else [False] * len(titles)
            for row, title in enumerate(titles):
                ranked = zip(ranks.indices[row].tolist(), ranks.values[row].tolist(), strict=True)
                top = [
                    {"name": self.names[column], "probability": p, "target": column < classes}
                    for column, p in ranked
                ]
                result = {"image": title, **top[0]}
                if rejected[row]:
                    result |= {"name": None, "target": False}
                yield result | ({"top": top} if top_k > 1 else {})

    def with_names(
        self, vocabulary: Vocabulary | None, column: str | None = None, numbers: str | None = None
    ) -> "Classifier":
        """Add open names without calibrating again, as `update` would.

        :param vocabulary: A list of names, a label file, or an embeddings file.
        :param column: The label file's column, by header or number.
        :param numbers: `keep` or `drop` the numbers in names such as `1 otter`.
        :returns: A copy with the new names. It has no `max_drop` and no report, since neither
            was made with them.

        >>> classifier.with_names(["Kettle", "barn owl"]).names[3:]
        ['kettle', 'tractor', 'barn owl']
        """
        given = self.encoder.read(vocabulary, column, numbers)
        if given and isinstance(given, list) and self.held_out is not None:
            self.encoder.confirm_text(self.lexicon)
        lexicon = self.encoder.extended(self.lexicon, given)
        if lexicon is self.lexicon:
            return self
        return replace(self._with_lexicon(lexicon), aim=Aim(), report={})

    def with_aliases(self, aliases: Aliases | None) -> "Classifier":
        """A copy in which these names count as others."""
        if aliases is None:
            return self
        pairs = read_aliases(aliases, self.lexicon.aliases)
        return self._with_lexicon(self.encoder.with_aliases(self.lexicon, pairs))

    def _with_lexicon(self, longer: Lexicon) -> "Classifier":
        """A copy with a lexicon that has further names or aliases."""
        weights = longer.text
        if self.scorer.weights is not self.lexicon.text:
            weights = torch.cat([self.scorer.weights, longer.text[len(self.names) :]])
        scorer = replace(self.scorer, weights=weights)
        return replace(self, lexicon=longer, scorer=scorer, margin=among(self.margin, longer))

    def save(self, folder: StrPath, *, force: bool = False) -> None:
        """Write `classifier.json` and the weights.

        :param folder: Where to. An earlier classifier there is replaced whole, or not at all.
        :param force: Replace it even if photos, names or aliases of it would be lost.
        :raises InputError: If something would be lost that `update` was not told to remove. That
            includes what another program has saved there since this classifier was loaded.

        >>> classifier.save("animals")
        """
        saved.write(self, Path(folder), force)

    @staticmethod
    def load(
        folder: StrPath,
        *,
        backbone: str | Backbone | None = None,
        device: str | None = None,
        aliases: Aliases | None = None,
    ) -> "Classifier":
        """Read a saved classifier. Its backbone is loaded when something has to be encoded.

        :param folder: What `save` or `vocabscale tune` wrote.
        :param backbone: Its backbone, if that is loaded already, or its name if it has moved.
        :param device: `cpu`, `cuda`, `cuda:1` ...; by default CUDA when there is one.
        :param aliases: Names that count as another: a mapping, or a CSV file of `alias,name`.
        :returns: The classifier.

        >>> vocabscale.Classifier.load("animals")
        <Classifier: gated, 5 names>
        """
        state = saved.read(Path(folder), device)
        encoder = state.encoder
        if backbone:
            encoder.use(backbone)
            encoder.load_vision()  # refuses another model now
        if state.lexicon.doubtful:
            log.warning(
                f"{folder} was saved by a release that misread capitals or hyphens for "
                f"{encoder.name}. It predicts as it did; run `vocabscale update` on it to encode "
                "its names again."
            )
        if state.scorer.scale is None:  # version 1 left it to the backbone
            state = replace(state, scorer=replace(state.scorer, scale=encoder.backbone.scale))
        return Classifier(**vars(state)).with_aliases(aliases)

    def class_logits(self, feature: Tensor) -> Tensor:
        """(images, classes): the classes' logits, with the margin."""
        weights = self.scorer.weights[: len(self.lexicon.classes)]
        logits = replace(self.scorer, weights=weights)(feature)
        tuned = len(self.lexicon.tuned)
        return torch.cat([self.margin(feature, logits[:, :tuned]), logits[:, tuned:]], 1)

    def open_logits(self, feature: Tensor, wanted: Tensor | None = None) -> Iterator[Tensor]:
        """The logits of the other names, or of those that `wanted` flags, a chunk at a time."""
        scorer = self.scorer
        classes = len(self.lexicon.classes)
        rest = (scorer.weights if wanted is None else scorer.weights[wanted])[classes:]
        if not isinstance(scorer, Adapter):  # it alone changes how the open names see an image
            scorer = Linear(rest, scorer.scale)
        for start in range(0, len(rest), chunk_width(len(feature))):
            yield replace(scorer, weights=rest[start : start + chunk_width(len(feature))])(feature)

    def merged(self, logits: Tensor) -> Tensor:
        """Each name's best logit over itself and its aliases, which are left with -infinity."""
        owner = self.lexicon.owner.expand_as(logits)
        return torch.full_like(logits, -math.inf).scatter_reduce(1, owner, logits, "amax")

    def _rejected(self, feature: Tensor, logits: Tensor, percent: float) -> list[bool]:
        """Flag the images that fit their best name worse than `percent` of the shots fit theirs.

        Tuning has not raised the open names, so they are judged by the shots' zero-shot logits.
        The classes' threshold then makes up the percentage, unless one was never held out.
        """
        plain, held, passed = self._shots_fits
        count = min(int(percent / 100 * (len(plain) + 1) + 1e-9), len(plain))
        if count < 1:
            raise InputError(
                f"Rejecting {percent:g} percent takes {math.ceil(100 / percent - 1)} distinct "
                f"training images, and this classifier has {len(plain)}."
            )
        least = plain.kthvalue(count).values
        rejected = self._plain(feature) < least
        if held.isnan().any():
            return rejected.tolist()
        lost = torch.where(plain <= least, -math.inf, math.inf)
        least = held.where(passed, lost).kthvalue(count).values
        top, column = logits.max(1)
        return rejected.where(column >= len(self.lexicon.tuned), top < least).tolist()

    def _plain(self, feature: Tensor) -> Tensor:
        """Each image's best zero-shot logit."""
        tops = [part.amax(1) for part in cosines(feature, self.lexicon.text)]
        return self.scorer.scale * torch.stack(tops).amax(0)

    @cached_property
    def _shots_fits(self) -> tuple[Tensor, Tensor, Tensor]:
        """Each burst's best zero-shot logit, its best held-out one, and whether that one wins."""
        held = self.held_out_logits()
        if not self.shots:
            nothing = held.new_empty(0)
            return nothing, nothing, nothing.bool()
        first = is_first(self.shots.burst)
        feature = self.shots.feature[first]
        held = held[first].amax(1) - self.margin.value
        rivals = [part.amax(1) for part in self.open_logits(feature)]
        return self._plain(feature), held, held >= torch.stack([held, *rivals]).amax(0)


def loaded(classifier: Classifier | StrPath) -> Classifier:
    """The classifier itself, or the one that is saved in this folder."""
    return classifier if isinstance(classifier, Classifier) else Classifier.load(classifier)
