"""The methods that `tune` offers, and what a user may ask of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from vocabscale.errors import InputError
from vocabscale.methods.descent import Recipe
from vocabscale.methods.grpo import GRPO
from vocabscale.methods.gtma import gtma
from vocabscale.methods.settings import chosen
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot
from vocabtool.baselines.adapter import clip_adapter
from vocabtool.baselines.probe import linear_probe
from vocabtool.gated.gated import gated
from vocabtool.gated.held_out import Method
from vocabtool.gated.margin import SHARE, least_drop
from vocabtool.gated.prototype import prototype

USUAL_DROP = 5.0  # points, where only a confidence is given


@dataclass(frozen=True)
class Offer:
    function: Callable[..., Any]
    settings: type[Recipe] | type[GRPO] | None = None  # if it takes steps
    options: dict[str, Any] = field(default_factory=dict)
    margin: bool = True  # has one unless told otherwise; the papers' methods have none
    tower: bool = False  # runs the text tower, which makes every refit costly


METHODS = {
    "gated": Offer(gated),
    "prototype": Offer(prototype),
    "probe": Offer(linear_probe),
    "adapter": Offer(clip_adapter, Recipe),
    "svft-direct": Offer(svft, Recipe, {"direct": True}, margin=False),
    "svft": Offer(svft, Recipe, margin=False, tower=True),
    "gtma": Offer(gtma, GRPO, margin=False, tower=True),
    "zero-shot": Offer(zero_shot, margin=False),
}
METHOD = "gated"  # compared with the others in the notebook `which_method`


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked for. It is saved, so that `update` can ask for it again."""

    method: str = METHOD
    share: float | None = None
    max_drop: float | None = None
    confidence: float | None = None
    epochs: int | None = None
    lr: float | None = None
    purify: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in (*METHODS, "all"):
            raise InputError(f"Unknown method {self.method!r}. Choose from {', '.join(METHODS)}.")
        steps = [value for value in (self.epochs, self.lr) if value is not None]
        if not all(0 < value < math.inf for value in steps):
            raise InputError("epochs and lr must be positive numbers.")
        if steps and self.method != "all" and not METHODS[self.method].settings:
            raise InputError(f"The method {self.method} takes neither epochs nor lr.")
        if self.share is not None and not 0 < self.share < 100:
            raise InputError(f"The share must lie between 0 and 100 percent, not {self.share}.")
        if self.share is not None and (self.max_drop, self.confidence) != (None, None):
            raise InputError("A margin is set for a share or for a largest drop: give only one.")
        if self.max_drop is not None and not 0 < self.max_drop <= 100:
            raise InputError(f"The accepted drop must lie between 0 and 100, not {self.max_drop}.")
        if abs(self.seed) >= 2**63:
            raise InputError(f"The seed must lie within 2^63 of zero, not {self.seed}.")
        least_drop(1, self.confidence)  # refuses one that is no probability

    def amended(self, method: str | None, **margin: float | None) -> "Request":
        """A copy with the arguments that are not None. Another method drops the steps."""
        changes = _given(margin)
        if changes:
            others = ("max_drop", "confidence") if "share" in changes else ("share",)
            changes = dict.fromkeys(others) | changes
        if method not in (None, self.method):
            changes |= {"method": method, "epochs": None, "lr": None}
        return replace(self, **changes)

    def aim(self, method: str, shots: int) -> dict[str, Any]:
        """The keywords of `with_margin`, for this many shots that can be held out."""
        drop = self.max_drop
        if drop is None and self.confidence is not None:
            drop = max(USUAL_DROP, least_drop(shots, self.confidence))
        if drop == 100:
            return {"share": None}
        if drop is not None:
            return {"max_drop": drop, "confidence": self.confidence}
        has_margin = METHODS[method].margin or self.method == "all"
        return {"share": self.share or (SHARE if has_margin else None)}

    def function(self, method: str, backbone: str | None) -> tuple[Method, str]:
        """The method with its settings, and where its step size comes from.

        A setting is the user's, or else the one searched for the backbone, or the method's own.
        """
        offer = METHODS[method]
        values = chosen(str(backbone), offer.function.__name__, offer.options)
        source = "given" if self.lr else "searched" if values else "not searched"
        if offer.settings is GRPO:
            asked = {"steps": self.epochs, "eta": self.lr}
            settings = GRPO(**values | _given(asked))
            return partial(gtma, settings=settings, purified=self.purify), source
        if offer.settings is Recipe:
            asked = {"epochs": self.epochs, "lr": self.lr, "seed": self.seed}
            recipe = Recipe(**values | _given(asked))
            return partial(offer.function, recipe=recipe, **offer.options), source
        return partial(offer.function, **values), source


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
