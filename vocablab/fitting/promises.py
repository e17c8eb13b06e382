"""What a classifier says of its own cost, set beside what test images then show."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import torch
from scipy.stats import betabinom
from torch import Tensor
from tqdm import tqdm

from vocablab.data.tasks import Task
from vocablab.fitting.fits import about
from vocabscale.methods.problem import Problem
from vocabscale.methods.zero_shot import zero_shot
from vocabscale.metrics.openness import accuracy, percent
from vocabtool.gated import margin
from vocabtool.gated.gated import gated
from vocabtool.gated.held_out import Method, folds
from vocabtool.gated.margin import SHARE, Margin, least_drop, with_margin
from vocabtool.gated.probabilities import calibrated, lead_weight
from vocabtool.gated.prototype import prototype

BY_FORMULA: dict[str, Method] = {"Gated": gated, "Prototype": prototype}  # they need no refits
DEFAULT, MATCHED = "Gated, for a share of 25%", "Zero-shot, at equal capture"
VETO_RISK = 0.025  # what classifiers of the formats 3 and 4 have at the usual share


def _figures(logits: Tensor, label: Tensor, targets: int, weight: float = 1.0) -> dict[str, float]:
    """Accuracies among all names, capture, and how a captured image's error shows."""
    own, named = label < targets, logits.argmax(1)
    top = calibrated(logits, targets, weight).softmax(1).topk(min(5, logits.shape[1]))
    right, captured = named == label, ~own & (named < targets)
    flags = {"acc_universe": right[own], "acc_open": right[~own], "all": right}
    flags |= {"capture": captured[~own], "top5": (top.indices == label[:, None]).any(1)[~own]}
    flags["sure"] = top.values[captured, 0] > 0.9
    return {name: round(percent(each), 2) for name, each in flags.items()}


def operating_points(tasks: Sequence[Task], shares: Sequence[float], drop: float) -> pd.DataFrame:
    """Zero-shot, and the gated classifier at each share and at a bounded drop, on test images.

    Zero-shot is also given the margin, in hindsight, at which it captures as much as the default.
    """
    rows = []
    for number, task in enumerate(tqdm(tasks, "Fitting", leave=False, file=sys.__stderr__)):
        problem, (feature, label, *_) = task.load()
        m, plain = problem.targets, zero_shot(problem)(feature)
        fits = {
            f"Gated, for a share of {s:g}%": with_margin(gated, problem, share=s) for s in shares
        }
        if drop >= least_drop(margin.held_out_count(problem)):
            fits[f"Gated, for a drop of {drop:g}"] = with_margin(gated, problem, max_drop=drop)
        found = {"Zero-shot": _figures(plain, label, m)}
        for name, fit in fits.items():
            weight = lead_weight(fit.held_out, fit.margin.value)
            found[name] = _figures(fit(feature), label, m, weight)
        lead = (plain[:, :m].amax(1) - plain[:, m:].amax(1))[label >= m]
        plain[:, :m] -= lead.quantile(1 - found[DEFAULT]["capture"] / 100) + 1e-4
        found[MATCHED] = _figures(plain, label, m)
        shots = {"task": number, "shots": int(problem.label.bincount().max())}
        rows += [shots | {"method": name} | figures for name, figures in found.items()]
    return pd.DataFrame(rows)


def safeguards(tasks: Sequence[Task]) -> pd.DataFrame:
    """The default with and without its penalty, and with and without an outright veto."""
    rows = []
    for number, task in enumerate(tasks):
        problem, (feature, label, *_) = task.load()
        fit = with_margin(gated, problem)
        if (penalty := fit.margin.penalty) is None:
            continue
        ways = {"Neither": (0, 0), "The penalty": (1, 0), "A veto": (0, 1), "Both": (1, 1)}
        for name, (has_penalty, has_veto) in ways.items():
            graded = replace(penalty, weight=penalty.weight * has_penalty)
            value = margin.margin_for_share(fit.held_out, SHARE, graded)
            rule = Margin(value, replace(graded, risk=VETO_RISK * has_veto), fit.margin.floor)
            figures = _figures(replace(fit, margin=rule)(feature), label, problem.targets)
            rows.append({"task": number, "shots": task.shots, "method": name} | figures)
    return pd.DataFrame(rows)


def labelled(table: pd.DataFrame, tasks: Sequence[Task]) -> pd.DataFrame:
    """A table of numbered tasks, with the columns that the rows of fits have."""
    return table.join(pd.DataFrame(map(about, tasks)).assign(recipe=""), on="task")


def halves(task: Task, seed: int) -> tuple[Problem, Problem]:
    """The targets' shots and test images, pooled and then halved at random."""
    problem, tests = task.load()
    own = tests.label < problem.targets
    feature = torch.cat([problem.feature, tests.feature[own]])
    label = torch.cat([problem.label, tests.label[own]])
    pooled = replace(problem, feature=feature, label=label, anchor=None)
    is_test = folds(pooled, 2, seed) == 0
    return pooled.keep(~is_test), pooled.keep(is_test)


def measured_drops(
    tasks: Sequence[Task], drops: Sequence[float], confidence: float, splits: int
) -> pd.DataFrame:
    """Each method's drop under each promise that the shots allow, as a mean over random splits.

    `over` is the percentage of splits past the promise. `expected` is what that would be, with
    this many tests, if the theory were exact and every image with a low lead were lost.
    """
    rows, promises = [], [(drop, sure) for drop in drops for sure in (None, confidence)]
    for number, seed in ((n, seed) for n in range(len(tasks)) for seed in range(splits)):
        shots, tests = halves(tasks[number], tasks[number].seed + seed)
        m, count = shots.targets, len(tests.label)
        for name, method in BY_FORMULA.items():
            fitted = with_margin(method, shots, share=None)
            scores, n = fitted(tests.feature), int(fitted.held_out.known.sum())
            for drop, sure in (p for p in promises if p[0] >= least_drop(n, p[1])):
                value = margin.margin_for_drop(fitted.held_out, drop, sure)
                logits = replace(fitted, margin=Margin(value))(tests.feature)
                lost = accuracy(scores[:, :m], tests.label) - accuracy(logits, tests.label)
                k = margin.rank(n, drop, sure)
                chance = 100 * betabinom.sf(int(drop * count / 100), count, k, n + 1 - k)
                over = 100.0 * (lost > drop + 1e-4)
                rows.append((number, name, drop, bool(sure), n // m, lost, over, chance))
    keys = ["task", "method", "promised", "confident"]
    table = pd.DataFrame(rows, columns=[*keys, "shots", "measured", "over", "expected"])
    return table.groupby(keys, as_index=False).mean().round(2).astype({"shots": int})
