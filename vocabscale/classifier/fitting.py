"""Fitting a method to a zero-shot classifier's images, calibrating it, and reporting on it."""

import logging
import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import torch
from torch import Tensor

from vocabscale.classifier.images import Images, without_copies
from vocabscale.classifier.measure import Trial, respelled
from vocabscale.classifier.model import Classifier
from vocabscale.data.features import prompt_words
from vocabscale.defaults import MAX_DROP, METHOD, METHODS, NO_MARGIN
from vocabscale.files import InputError
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.capture import capture_without_refits, estimate_capture
from vocabscale.methods.descent import DEFAULT
from vocabscale.methods.gated import gated
from vocabscale.methods.gtma import TUNED, gtma
from vocabscale.methods.held_out import Method, folds, held_out, usable_shots
from vocabscale.methods.margin import WithMargin, best_promise, least_drop, rank
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.problem import Problem
from vocabscale.methods.prototype import prototype
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot
from vocabscale.settings import chosen, configured

# Each method, and its settings for a backbone for which the book has chosen none.
FUNCTIONS: dict[str, tuple[Any, dict[str, Any]]] = {
    "gated": (gated, {}),
    "prototype": (prototype, {}),
    "probe": (linear_probe, {}),
    "adapter": (clip_adapter, {"epochs": 40, "lr": DEFAULT.lr}),
    "svft": (svft, {"epochs": 40, "lr": DEFAULT.lr}),
    "gtma": (gtma, {"steps": TUNED.steps, "eta": TUNED.eta}),
    "zero-shot": (zero_shot, {}),
}
STEPLESS = ("gated", "prototype", "probe", "zero-shot")
TUNE_NAMES = ("svft", "gtma")  # these run the text tower, which makes every refit costly
FIGURES = ("acc_c", "acc_universe", "capture")

log = logging.getLogger("vocabscale")


@dataclass(frozen=True)
class Request:
    """What the user asked for. It is saved, so that `update` can ask for it again."""

    method: str
    max_drop: float | None
    confidence: float | None
    epochs: int | None
    lr: float | None
    purify: bool
    seed: int

    def __post_init__(self) -> None:
        if self.method not in (*METHODS, "all"):
            raise InputError(f"Unknown method {self.method!r}. Choose from {', '.join(METHODS)}.")
        if any(value is not None and not 0 < value < math.inf for value in (self.epochs, self.lr)):
            raise InputError("epochs and lr must be positive numbers.")
        if self.method in STEPLESS and (self.epochs or self.lr):
            raise InputError(f"The method {self.method} takes neither epochs nor lr.")
        if self.max_drop is not None and not 0 < self.max_drop <= 100:
            raise InputError(f"The accepted drop must lie between 0 and 100, not {self.max_drop}.")
        if abs(self.seed) >= 2**63:
            raise InputError(f"The seed must lie within 2^63 of zero, not {self.seed}.")
        least_drop(1, self.confidence)  # refuses one that is no probability

    @property
    def drop(self) -> float | None:
        if self.max_drop is not None:
            return None if self.max_drop == 100 else self.max_drop
        return None if self.method in NO_MARGIN and self.confidence is None else MAX_DROP

    def calibrated(self, fit: Method, problem: Problem) -> tuple[WithMargin, float | None]:
        """The gate is as lenient as zero-shot at margin 0, so by default it is made no stricter."""
        ceiling = 0.0 if self.method == "gated" and self.max_drop is None else math.inf
        options: dict[str, Any] = {"confidence": self.confidence, "ceiling": ceiling}
        return best_promise(fit, problem, self.drop, self.seed, **options)

    def only(self, method: str) -> "Request":
        """One of the methods that `all` compares."""
        if method in STEPLESS:
            return replace(self, method=method, epochs=None, lr=None)
        return replace(self, method=method)

    def function(self, backbone: str) -> tuple[Method, dict[str, Any]]:
        """The method and its settings: the user's, or else those chosen for this backbone."""
        function, usual = FUNCTIONS[self.method]
        if self.method == "gtma":
            asked, options = {"steps": self.epochs, "eta": self.lr}, {"purified": self.purify}
        else:
            asked, options = {"epochs": self.epochs, "lr": self.lr}, {}
        values = usual | chosen(backbone, function, options)
        values |= {name: value for name, value in asked.items() if value}
        seed = {"seed": self.seed} if "epochs" in usual else {}
        return configured(function, values | seed, **options), values


def fitted(start: Classifier, request: Request, test: Images) -> Classifier:
    """`start` tuned as requested, with a report on `test`, or else on a quarter of its shots."""
    if start._shots and request.max_drop not in (None, 100):
        shots = int(usable_shots(start._label(start._shots)).sum())
        rank(shots, request.drop or MAX_DROP, request.confidence)
    test = without_copies(respelled(test, start), start._shots) if test else test
    asked = request.only(METHOD) if request.method == "all" else request
    tuned, row = _measured(start, asked, test)
    _warn(tuned, asked)
    if not row:
        return tuned
    plain = _measured(start, replace(asked.only("zero-shot"), max_drop=100), test)[1]
    report = {"images": row["images"], "zero_shot": _figures(plain), "tuned": _figures(row)}
    report |= {"dangerous_zero_shot": plain["costliest"], "dangerous": row["costliest"]}
    if request.method == "all":
        report["methods"] = {"zero-shot, no margin": _figures(plain), METHOD: _figures(row)}
        for name in _rivals(start):
            log.info("Comparing with %s ...", name)
            rival = replace(request.only(name), max_drop=request.drop or 100)
            rival = replace(rival, purify=request.purify and start._shots.anchor is not None)
            report["methods"][name] = _figures(_measured(start, rival, test)[1])
    return replace(tuned, report=report)


def _rivals(start: Classifier) -> list[str]:
    names = [name for name in METHODS if name != METHOD]
    if any(start._shots.photos):
        return names
    log.info("Without photos, %s are left out; ask for each by name.", " and ".join(TUNE_NAMES))
    return [name for name in names if name not in TUNE_NAMES]


def _figures(row: dict[str, Any]) -> dict[str, float | None]:
    return {name: row[name] for name in (*FIGURES, "capture_estimate")}


def _measured(start: Classifier, request: Request, test: Images) -> tuple[Classifier, Any]:
    """The classifier, and its figures on images that it was not tuned on, if there are any."""
    fit, own = request.function(str(start._encoder.name).partition("@")[0])
    settings = {"method": request.method, "seed": request.seed, "request": asdict(request)} | own
    settings |= {"purify": request.purify, "preprocessing": start._encoder.preprocessing}
    settings |= dict.fromkeys(["max_drop", "confidence", "capture_estimate"])
    kept = {"text": start._scorer.weights[:0].clone(), "text_row": torch.zeros(0, dtype=torch.long)}
    kept["held_out"] = torch.zeros(0, 0)
    start = replace(start, settings=start.settings | settings, _kept=kept)
    if not start._shots:
        return start, None
    problem, seed, slow = _problem(start, request), request.seed, request.method in TUNE_NAMES
    whole, level = request.calibrated(fit, problem)
    held = whole.held_out or held_out(fit, problem, whole.scorer, seed, turns=1 if slow else 4)
    if slow:
        estimate = capture_without_refits(held, problem, whole.margin)
    else:
        estimate = estimate_capture(fit, problem, whole.margin)
    logits = held.logits.new_full((len(problem.label), problem.targets), torch.nan)
    logits[held.rows] = held.logits
    tuned = _with_fit(start, whole, logits)
    tuned.settings.update(max_drop=level, capture_estimate=estimate)
    tuned.settings.update(confidence=level and request.confidence)

    trial, out = Trial(tuned, test), folds(problem.label, 4, seed) == 0
    if not trial.own and not out.any():
        return tuned, None
    row = trial.figures()
    if not trial.own:
        fewer, _ = request.calibrated(fit, problem.keep(~out))
        quarter = Trial(_with_fit(start, fewer, logits), start._shots.keep(out))
        row = quarter.figures() | {"capture": row["capture"]}
    return tuned, row | {"capture_estimate": estimate}


def _problem(start: Classifier, request: Request) -> Problem:
    """Classes without images are open names to a method. It does not see the classes' aliases."""
    size = len(start.names) - int((start._owner[start._classes :] < start._classes).sum())
    names, backbone = start.settings["words"] + start.names[start._classes : size], None
    if request.method in TUNE_NAMES:
        backbone = start._encoder.backbone
        names = prompt_words(backbone, names)
    shots, text, template = start._shots, start._scorer.weights, start.settings["template"]
    images = shots.feature, start._label(shots), shots.anchor
    targets, scale = start.settings["tuned"], start._scorer.scale
    return Problem(backbone, names, text[:size], targets, *images, (), template, scale=scale)


def _with_fit(start: Classifier, fit: Any, held: Tensor) -> Classifier:
    text = start._scorer.weights
    weights = torch.cat([fit.scorer.weights, text[len(fit.scorer.weights) :]])
    moved = (weights != text).any(1).nonzero()[:, 0]
    return replace(
        start,
        settings=start.settings | {"margin": fit.margin},
        _scorer=replace(fit.scorer, weights=weights),
        _kept={"held_out": held, "text": text[moved], "text_row": moved},
    )


def _warn(tuned: Classifier, request: Request) -> None:
    settings, wanted = tuned.settings, request.drop
    if waiting := tuned.names[settings["tuned"] : tuned._classes]:
        log.info(
            "%d classes, such as %r, have no photos: they are zero-shot.", len(waiting), waiting[0]
        )
    if not tuned._shots:
        return
    level = settings["max_drop"]
    if wanted not in (None, level) and len(tuned.names) > settings["tuned"]:
        promise = "there is no margin" if level is None else f"the margin promises {level:g}"
        log.warning("Too few images to promise a drop of at most %g points; %s.", wanted, promise)
    if level is not None and (waiting or not usable_shots(tuned._label(tuned._shots)).all()):
        log.warning("The margin's promise does not cover classes that have under two images.")
