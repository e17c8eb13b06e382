"""Fitting a method to a zero-shot classifier's images, setting its margin, and reporting on it."""

import os
from dataclasses import asdict, replace
from typing import Any

import torch
from torch import Tensor

from vocabscale.backbones.names import prompt_words
from vocabscale.errors import log
from vocabscale.methods.problem import Problem
from vocabtool.classifier.images import Images
from vocabtool.classifier.model import Classifier
from vocabtool.classifier.request import METHOD, METHODS
from vocabtool.classifier.state import Aim, among
from vocabtool.classifier.trial import Trial
from vocabtool.gated.copies import burst_of, is_first, numbered, pooled
from vocabtool.gated.held_out import LeavesOut, usable_shots
from vocabtool.gated.margin import WithMargin, held_out_count, with_margin
from vocabtool.gated.probabilities import lead_weight

STEPS = ("epochs", "lr", "steps", "eta", "lam")  # the settings of a method that are recorded


def fit(start: Classifier, method: str) -> tuple[Classifier, WithMargin]:
    """The zero-shot classifier `start`, tuned on its shots as its request asks."""
    lexicon = start.lexicon
    shots = start.shots
    request = start.request
    tower = METHODS[method].tower
    # To a method, classes without photos are open names, and the others' aliases do not exist.
    seen = lexicon.owner >= len(lexicon.tuned)
    seen[: len(lexicon.tuned)] = True
    words = [words for words, flag in zip(lexicon.words, seen.tolist(), strict=True) if flag]
    problem = Problem(
        backbone=start.encoder.backbone if tower else None,
        names=prompt_words(start.encoder.backbone, words) if tower else words,
        text=lexicon.text if seen.all() else lexicon.text[seen],
        targets=len(lexicon.tuned),
        feature=shots.feature,
        label=shots.label,
        anchor=shots.anchor,
        template=lexicon.template,
        scale=start.scorer.scale,
        burst=shots.burst,
    )
    function, source = request.function(method, start.encoder.name)
    aim = request.aim(method, held_out_count(problem))
    fitted = with_margin(function, problem, **aim, seed=request.seed, slow=tower)
    scorer: Any = fitted.scorer
    if not seen.all():
        scorer = replace(scorer, weights=lexicon.text.index_put((seen,), scorer.weights))
    steps = {}
    if settings := getattr(scorer, "settings", None):
        steps = {name: value for name, value in vars(settings).items() if name in STEPS}
        steps["step"] = source
    weight = lead_weight(fitted.held_out, fitted.margin.value)
    classifier = replace(
        start,
        scorer=scorer,
        held_out=_held_out_logits(fitted, problem),
        method=method,
        steps=steps,
        margin=among(fitted.margin, lexicon, len(lexicon.names)),
        aim=Aim(fitted.share, fitted.max_drop, request.confidence if fitted.max_drop else None),
        lead_weight=1.0 if method == "zero-shot" else weight,
    )
    return classifier, fitted


def _held_out_logits(fitted: WithMargin, problem: Problem) -> Tensor:
    """(shots, targets): the held-out logits with any floor and penalty, but before the margin.

    Each image of a burst loses what the burst as a whole does by being held out.
    """
    burst = burst_of(problem)
    scorer = fitted.scorer
    logits = fitted.held_out.logits
    if len(logits) < len(burst):
        shots = pooled(problem) if isinstance(scorer, LeavesOut) else problem.keep(is_first(burst))
        own = replace(scorer, weights=scorer.weights[: problem.targets])  # type: ignore
        logits = own(problem.feature) + (logits - own(shots.feature))[burst]
    if fitted.margin.penalty is None:
        return logits
    chance = fitted.held_out.chance[burst]
    return fitted.margin(problem.feature, logits, chance) + fitted.margin.value


def fit_and_report(start: Classifier, test: Images) -> Classifier:
    """Fit the method that was asked for, and report on the test images or on held-out shots."""
    asked = start.request.method
    lexicon = start.lexicon
    if lexicon.untuned:
        text = "%d classes, such as %r, have no photos: they are zero-shot."
        log.info(text, len(lexicon.untuned), next(iter(lexicon.untuned)))
    sizes = {"targets": len(lexicon.classes), "names": len(lexicon.names)}
    if not start.shots:
        return replace(start, report={"method": start.method, **asdict(start.aim), **sizes})
    first = start.shots.keep(is_first(start.shots.burst))
    if len(first) < len(start.shots):
        log.info("Near-copies count once: %d images are %d shots.", len(start.shots), len(first))
    if alone := first.keep(~usable_shots(first.label)).names:
        log.warning(
            "A class with only one distinct image cannot be held out, so it has no part in "
            f"setting the margin. That concerns {alone[0]!r} ({len(alone)} in all)."
        )
    classifier, fitted = fit(start, METHOD if asked == "all" else asked)
    report = {"method": classifier.method, **asdict(classifier.aim), **sizes}
    report["step"] = classifier.steps.get("step")
    report["misfiled"] = _misfiled(classifier, fitted)
    trial = _trial(classifier, test)
    report["uncovered"] = trial.uncovered()
    if trial.images:
        plain = Trial.unseen(start, trial.images)
        report |= {
            "images": int(trial.own.sum()),
            "open_images": int((~trial.own).sum()),
            "zero_shot": plain.figures(),
            "tuned": trial.figures(),
            "dangerous_zero_shot": plain.costliest(plain.lost),
            "dangerous": trial.costliest(trial.lost),
        }
    if trial.images and asked == "all":
        report["methods"] = {"zero-shot, no margin": report["zero_shot"], METHOD: report["tuned"]}
        report["methods"] |= _rivals(start, test)
    return replace(classifier, report=report)


def _trial(classifier: Classifier, test: Images) -> Trial:
    """The trial on the test images. If none is of a class, held-out shots stand in for those."""
    held = Trial.held_out(classifier).known()
    if not test:
        return held
    trial = Trial.on(classifier, test)
    if trial.own.any():
        return trial
    logits = torch.cat([held.class_logits, trial.class_logits])
    return Trial(classifier, held.images + trial.images, logits) if held.images else held


def _misfiled(classifier: Classifier, fitted: WithMargin) -> list[dict[str, Any]]:
    """Each shot that looks misfiled: its path or its row in the embeddings file, and its class."""
    flags = fitted.held_out.misfiled[numbered(classifier.shots.burst)]
    shots = classifier.shots.keep(flags)
    found = []
    for origin, name in zip(shots.origins, shots.names, strict=True):
        path = str(origin) if isinstance(origin, str | os.PathLike) else None
        found.append({"image": origin if isinstance(origin, int) else path, "name": name})
    return found


def _rivals(start: Classifier, test: Images) -> dict[str, dict[str, Any]]:
    """The figures of every other method, with the same aim for its margin."""
    request = replace(start.request, purify=start.request.purify and start.shots.anchor is not None)
    rows = {}
    for name, offer in METHODS.items():
        if offer.tower and not start.shots.has_photos:
            log.info("Without photos, %s is left out; ask for it by name.", name)
        elif name != METHOD:
            log.info("Comparing with %s ...", name)
            rival, _ = fit(replace(start, request=request), name)
            rows[name] = _trial(rival, test).figures()
    return rows
