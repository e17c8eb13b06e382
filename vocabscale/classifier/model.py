"""A tuned classifier: its state, its scores and its predictions."""

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from vocabscale.classifier.encoder import Encoder
from vocabscale.classifier.images import Images
from vocabscale.classifier.lexicon import Aliases, Lexicon, read_aliases
from vocabscale.classifier.request import Request
from vocabscale.classifier.stream import batches
from vocabscale.data.embeddings import Embeddings
from vocabscale.data.images import Photo
from vocabscale.data.names import Vocabulary
from vocabscale.files import InputError, StrPath
from vocabscale.methods.adapter import Adapter
from vocabscale.methods.copies import is_first
from vocabscale.methods.gated import Gated
from vocabscale.methods.probabilities import calibrated
from vocabscale.methods.probe import Probe
from vocabscale.methods.problem import Linear
from vocabscale.methods.veto import Veto
from vocabscale.metrics.openness import chunk_width, cosines

log = logging.getLogger("vocabscale")


@dataclass(frozen=True)
class Aim:
    """What a margin was set for, and what it was estimated to capture. New names void it."""

    share: float | None = None
    max_drop: float | None = None
    confidence: float | None = None
    capture_estimate: float | None = None


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Classifier:
    """What `tune` and `update` return, and `Classifier.load` reads back.

    :ivar names: The classes and then the open names, as you spelled them.
    :ivar settings: How it was made. `settings["max_drop"]` is what its margin promises, or None.
    :ivar report: How it did on held-out images: what `vocabscale tune --json` prints, but `saved`.

    >>> classifier = vocabscale.tune("photos", ["kettle", "tractor"])
    >>> classifier.names
    ['heron', 'otter', 'robin', 'kettle', 'tractor']
    """

    encoder: Encoder
    lexicon: Lexicon
    scorer: Linear | Gated | Probe | Adapter  # row i of its `weights` belongs to name i
    shots: Images  # in the order of the classes
    # (shots, tuned classes): logits before the margin, from fits without the shot's burst, or NaN.
    # None if it was first saved in version 1, which has no shots and no zero-shot embeddings.
    held_out: Tensor | None
    request: Request
    method: str = "zero-shot"
    steps: dict[str, Any] = field(default_factory=dict)  # the method's own settings
    margin: float = 0.0
    veto_risk: float = 0.0  # 0 if there is no veto
    veto_weight: float = 0.0
    veto_pooling: float = 0.0
    veto_names: int = 0  # this many of the first names have a veto: those that it was tuned with
    veto_shots: Tensor | None = None  # the rows of `shots` that a veto tests against
    aim: Aim = Aim()
    lead_weight: float = 1.0  # calibrates the probabilities
    report: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None  # where it was loaded from

    def __repr__(self) -> str:
        return f"<Classifier: {self.method}, {len(self.names):,} names>"

    @property
    def names(self) -> list[str]:
        return self.lexicon.names

    @property
    def settings(self) -> dict[str, Any]:
        lexicon = self.lexicon
        return {
            "method": self.method,
            **self.steps,
            "seed": self.request.seed,
            "purify": self.request.purify,
            "template": lexicon.template,
            "words": list(lexicon.classes.values()),
            "tuned": len(lexicon.tuned),
            "aliases": lexicon.aliases,
            "preprocessing": self.encoder.preprocessing,
            "margin": self.margin,
            "veto_risk": self.veto_risk,
            "veto_weight": self.veto_weight,
            "veto_pooling": self.veto_pooling,
            "veto_names": self.veto_names,
            "lead_weight": self.lead_weight,
            **asdict(self.aim),
            "request": asdict(self.request),
        }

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
        tuned, classes = len(self.lexicon.tuned), len(self.lexicon.classes)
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
        if aliases is None:
            return self
        pairs = read_aliases(aliases, self.lexicon.aliases)
        return self._with_lexicon(self.encoder.with_aliases(self.lexicon, pairs))

    def _with_lexicon(self, longer: Lexicon) -> "Classifier":
        weights = longer.text
        if self.scorer.weights is not self.lexicon.text:
            weights = torch.cat([self.scorer.weights, longer.text[len(self.names) :]])
        return replace(self, lexicon=longer, scorer=replace(self.scorer, weights=weights))

    def save(self, folder: StrPath) -> None:
        """Write `classifier.json` and the weights.

        :param folder: Where to. An earlier classifier there is replaced whole, or not at all.

        >>> classifier.save("animals")
        """
        from vocabscale.classifier import saved

        saved.write(self, Path(folder))

    @staticmethod
    def load(
        folder: StrPath,
        *,
        backbone: str | None = None,
        device: str | None = None,
        aliases: Aliases | None = None,
    ) -> "Classifier":
        """Read a saved classifier. Its backbone is loaded when something has to be encoded.

        :param folder: What `save` or `vocabscale tune` wrote.
        :param backbone: Where its backbone is now, if it has moved.
        :param device: `cpu`, `cuda`, `cuda:1` ...; by default CUDA when there is one.
        :param aliases: Names that count as another: a mapping, or a CSV file of `alias,name`.
        :returns: The classifier.

        >>> vocabscale.Classifier.load("animals")
        <Classifier: gated, 5 names>
        """
        from vocabscale.classifier import saved

        return saved.read(Path(folder), backbone, device).with_aliases(aliases)

    def class_logits(self, feature: Tensor) -> Tensor:
        """(images, classes), with the margin and the veto."""
        weights, tuned = self.scorer.weights[: len(self.lexicon.classes)], len(self.lexicon.tuned)
        logits = replace(self.scorer, weights=weights)(feature)
        logits[:, :tuned] -= self.margin
        if self.veto_risk:
            logits[:, :tuned] = self._veto(feature, logits[:, :tuned], self.veto_risk)
        return logits

    @cached_property
    def _veto(self) -> Veto:
        return Veto(
            feature=self.shots.feature[self.veto_shots],
            label=self.shots.label[self.veto_shots],
            text=self.lexicon.text[: self.veto_names],
            is_open=self.lexicon.owner[: self.veto_names] >= len(self.lexicon.tuned),
            scale=self.scorer.scale,
            weight=self.veto_weight,
            pooling=self.veto_pooling,
        )

    def open_logits(self, feature: Tensor, among: Tensor | None = None) -> Iterator[Tensor]:
        """The logits of the other names, or of those that `among` flags, a chunk at a time."""
        scorer, classes = self.scorer, len(self.lexicon.classes)
        rest = (scorer.weights if among is None else scorer.weights[among])[classes:]
        if not isinstance(scorer, Adapter):  # it alone changes how the open names see an image
            scorer = Linear(rest, scorer.scale)
        for start in range(0, len(rest), chunk_width(len(feature))):
            yield replace(scorer, weights=rest[start : start + chunk_width(len(feature))])(feature)

    def merged(self, logits: Tensor) -> Tensor:
        """Each name's best logit over itself and its aliases, which are left with -infinity."""
        owner = self.lexicon.owner.expand_as(logits)
        return torch.full_like(logits, -math.inf).scatter_reduce(1, owner, logits, "amax")

    def held_out_logits(self) -> Tensor:
        if self.held_out is None:
            raise InputError(
                "This classifier was first saved in format version 1, which holds no features of "
                "its images. It predicts and can be evaluated; for more, tune it again."
            )
        return self.held_out

    def _rejected(self, feature: Tensor, logits: Tensor, percent: float) -> list[bool]:
        """Tuning has not raised the open names, so they are judged by the shots' zero-shot logits.
        The classes' threshold then makes up the percentage, unless one was never held out."""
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
            return held, held, held
        first = is_first(self.shots.burst)
        feature, held = self.shots.feature[first], held[first].amax(1) - self.margin
        rivals = [part.amax(1) for part in self.open_logits(feature)]
        return self._plain(feature), held, held >= torch.stack([held, *rivals]).amax(0)


def loaded(classifier: Classifier | StrPath) -> Classifier:
    return classifier if isinstance(classifier, Classifier) else Classifier.load(classifier)
