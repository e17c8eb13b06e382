"""Fitting a method to a zero-shot classifier's images, setting its margin, and reporting on it."""

import logging
import os
from dataclasses import asdict, replace
from typing import Any

import torch
from torch import Tensor

from vocabscale.classifier.images import Images
from vocabscale.classifier.model import Aim, Classifier
from vocabscale.classifier.request import METHOD, METHODS
from vocabscale.classifier.trial import Trial
from vocabscale.data.features import prompt_words
from vocabscale.methods.copies import burst_of, is_first, numbered, pooled
from vocabscale.methods.held_out import LeavesOut, usable_shots
from vocabscale.methods.margin import (
    WithMargin,
    held_out_count,
    trade_at,
    trusted_shots,
    with_margin,
)
from vocabscale.methods.probabilities import lead_weight
from vocabscale.methods.problem import Problem
from vocabscale.methods.veto import lowered, penalty, risk

SHARES = (10.0, 25.0, 50.0)  # the report shows the trade at each

log = logging.getLogger("vocabscale")


def fit(start: Classifier, method: str) -> tuple[Classifier, WithMargin]:
    """The zero-shot classifier `start`, tuned on its shots as its request asks."""
    lexicon, shots, request = start.lexicon, start.shots, start.request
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
    function, steps = request.function(method, start.encoder.name)
    aim = request.aim(method, held_out_count(problem))
    fitted = with_margin(function, problem, **aim, seed=request.seed, slow=tower)
    scorer: Any = fitted.scorer
    if not seen.all():
        scorer = replace(scorer, weights=lexicon.text.index_put((seen,), scorer.weights))
    classifier = replace(
        start,
        scorer=scorer,
        held_out=_held_out_logits(fitted, problem),
        method=method,
        steps=steps,
        margin=fitted.margin,
        aim=Aim(
            share=fitted.share,
            max_drop=fitted.max_drop,
            confidence=request.confidence if fitted.max_drop else None,
            capture_estimate=fitted.trade().capture,
        ),
        lead_weight=1.0 if method == "zero-shot" else lead_weight(fitted.held_out, fitted.margin),
    )
    if fitted.veto and fitted.share:
        classifier = replace(
            classifier,
            veto_risk=risk(fitted.share),
            veto_weight=fitted.veto.weight,
            veto_pooling=fitted.veto.pooling,
            veto_names=len(lexicon.names),
            veto_shots=trusted_shots(problem, fitted.held_out).nonzero()[:, 0],
        )
    return classifier, fitted


def _held_out_logits(fitted: WithMargin, problem: Problem) -> Tensor:
    """(shots, targets). Each image of a burst loses what the burst as a whole does by being out."""
    held, burst, scorer = fitted.held_out, burst_of(problem), fitted.scorer
    logits = held.logits
    if len(logits) < len(burst):
        shots = pooled(problem) if isinstance(scorer, LeavesOut) else problem.keep(is_first(burst))
        own = replace(scorer, weights=scorer.weights[: problem.targets])  # type: ignore
        logits = own(problem.feature) + (logits - own(shots.feature))[burst]
    if not (fitted.veto and fitted.share):
        return logits
    plain = problem.scale * problem.image @ problem.text[: problem.targets].T
    penalties = penalty(held.chance[burst], fitted.veto.weight, risk(fitted.share))
    return lowered(logits, plain + fitted.margin, penalties)


def fit_and_report(start: Classifier, test: Images) -> Classifier:
    """The report is on the test images, or else on the shots, each held out in its turn."""
    asked, lexicon = start.request.method, start.lexicon
    if lexicon.untuned:
        count, example = len(lexicon.untuned), next(iter(lexicon.untuned))
        log.info("%d classes, such as %r, have no photos: they are zero-shot.", count, example)
    sizes = {"targets": len(lexicon.classes), "names": len(lexicon.names)}
    if not start.shots:
        return replace(start, report={"method": start.method, **asdict(start.aim), **sizes})
    first = start.shots.keep(is_first(start.shots.burst))
    if len(first) < len(start.shots):
        log.info("Near-copies count once: %d images are %d shots.", len(start.shots), len(first))
    if alone := first.keep(~usable_shots(first.label)).names:
        log.warning(
            "Neither the margin nor the figures on held-out photos cover a class with only one "
            "distinct image, such as %r (%d in all).",
            *(alone[0], len(alone)),
        )
    classifier, fitted = fit(start, METHOD if asked == "all" else asked)
    trade, untuned = fitted.trade(), trade_at(fitted.held_out.zero_shot, 0)
    interval = None if trade.capture is None else [trade.capture_low, trade.capture_high]
    report = {"method": classifier.method, **asdict(classifier.aim), **sizes}
    report["capture_interval"] = interval
    report["trade"] = [{"share": share, **asdict(fitted.trade(share))} for share in SHARES]
    report["misfiled"] = _misfiled(classifier, fitted)
    trial = _trial(classifier, test)
    if trial.images:
        plain = Trial.unseen(start, trial.images)
        report |= {
            "images": int(trial.own.sum()),
            "open_images": int((~trial.own).sum()),
            "zero_shot": plain.figures() | {"capture_estimate": untuned.capture},
            "tuned": trial.figures() | {"capture_estimate": trade.capture},
            "dangerous_zero_shot": plain.costliest(plain.lost),
            "dangerous": trial.costliest(trial.lost),
        }
    if trial.images and asked == "all":
        report["methods"] = {"zero-shot, no margin": report["zero_shot"], METHOD: report["tuned"]}
        report["methods"] |= _rivals(start, test)
    return replace(classifier, report=report)


def _trial(classifier: Classifier, test: Images) -> Trial:
    """On the test images. Where none is of a class, the held-out shots stand in for those."""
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
    shots, found = classifier.shots.keep(flags), []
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
            estimate = {"capture_estimate": rival.aim.capture_estimate}
            rows[name] = _trial(rival, test).figures() | estimate
    return rows
