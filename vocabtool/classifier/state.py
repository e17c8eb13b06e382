"""What a classifier consists of, and so what is saved."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from torch import Tensor

from vocabscale.errors import InputError
from vocabscale.methods.problem import Linear
from vocabtool.baselines.adapter import Adapter
from vocabtool.baselines.probe import Probe
from vocabtool.classifier.encoder import Encoder
from vocabtool.classifier.images import Images
from vocabtool.classifier.lexicon import Lexicon
from vocabtool.classifier.request import Request
from vocabtool.gated.gated import Gated
from vocabtool.gated.margin import Margin


@dataclass(frozen=True)
class Aim:
    """What a margin was set for. New names void it."""

    share: float | None = None
    max_drop: float | None = None
    confidence: float | None = None


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class State:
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
    margin: Margin = Margin()
    aim: Aim = Aim()
    lead_weight: float = 1.0  # calibrates the probabilities
    report: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None  # where it was loaded from
    removed: frozenset[str] = frozenset()  # the `key` of each name that `update` was told to drop

    @property
    def names(self) -> list[str]:
        return self.lexicon.names

    @property
    def settings(self) -> dict[str, Any]:
        lexicon = self.lexicon
        penalty = self.margin.penalty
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
            "margin": self.margin.value,
            "veto_risk": penalty.risk if penalty else 0.0,
            "veto_weight": penalty.weight if penalty else 0.0,
            "veto_pooling": penalty.pooling if penalty else 0.0,
            "veto_names": len(penalty.text) if penalty else 0,
            "lead_weight": self.lead_weight,
            **asdict(self.aim),
            "request": asdict(self.request),
        }

    def held_out_logits(self) -> Tensor:
        if self.held_out is None:
            raise InputError(
                "This classifier was first saved in format version 1, which holds no features of "
                "its images. It predicts and can be evaluated; for more, tune it again."
            )
        return self.held_out


def among(margin: Margin, lexicon: Lexicon, count: int | None = None) -> Margin:
    """The margin, with its penalty set to the lexicon's first `count` names and their aliases.

    By default the count stays as it is, since names that join after tuning bring no penalty.
    """
    if margin.penalty is None:
        return margin
    count = count or len(margin.penalty.text)
    is_open = lexicon.owner[:count] >= len(lexicon.tuned)
    penalty = replace(margin.penalty, text=lexicon.text[:count], is_open=is_open)
    return replace(margin, penalty=penalty)
