"""One fit: a method on a task, measured in every way, as plain numbers and lists."""

import time
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from vocablab.data.tasks import Task, Tests, Together
from vocablab.rivals.maple import OnPhotos
from vocabscale.errors import InputError
from vocabscale.methods.problem import Problem
from vocabscale.methods.select import select_names
from vocabscale.metrics.frontier import frontier
from vocabscale.metrics.openness import Groups, accuracy, openness
from vocabtool.gated.held_out import Method

# A stored frontier has a point where the targets keep each of these shares of their Acc-C.
SHARES = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.925, 0.95, 0.97, 0.98, 0.99, 1.0)


def measure(task: Task, method: Method) -> dict[str, Any]:
    """The figures and curves of a row, and how it was computed."""
    problem, tests = task.load()
    tests = tests._replace(label=tests.label.cpu(), group=tests.group.cpu())
    start = time.perf_counter()
    scorer = method(problem)

    def scored(images: Problem | Tests) -> Tensor:
        given = images.photos if isinstance(scorer, OnPhotos) else images.feature
        return scorer(given).detach().to("cpu", torch.float32)

    scores = scored(tests)
    if scores.shape != (len(tests.label), len(problem.names)) or scores.isnan().any():
        raise InputError(
            f"A scorer must give {len(tests.label)} x {len(problem.names)} logits (images x names) "
            f"without NaN, not {tuple(scores.shape)}."
        )
    m, counts = problem.targets, problem.label.cpu().bincount(minlength=problem.targets)
    mine = tests.label < m
    figures = {
        "acc_c": accuracy(scores[mine, :m], tests.label[mine]),
        "acc_universe": accuracy(scores[mine], tests.label[mine]),
        "test_loss": float(F.cross_entropy(scores, tests.label)),
    }
    details: dict[str, Any] = {}
    if isinstance(task, Together):
        details["groups"] = [_of_group(task, scores, tests, g) for g in range(len(task.groups))]
        figures |= pd.DataFrame(details["groups"]).mean(numeric_only=True).to_dict()
    elif not mine.all():
        figures |= _openness(scores, tests)
        figures["open"] = accuracy(scores, tests.label)
        curve = frontier(scores, tests.label, m)
        figures |= summarise(curve)
        if task.orders:
            details = _curves(task, scores, tests) | {"frontier": at_shares(curve)}
    if "frontier" in details and counts.all():
        shot_scores = scored(problem)
        figures["train_loss"] = float(F.cross_entropy(shot_scores, problem.label.cpu()))
        details["adversaries"] = adversaries(shot_scores, problem.label.cpu(), m)
        details["lost_to"] = lost_to(scores[mine], tests.label[mine], m)
    figures["drop"] = figures["acc_c"] - figures["acc_universe"]
    figures |= getattr(scorer, "figures", {})  # what a method says of itself
    device = problem.text.device
    return {
        "shots": [int(counts.min()), int(counts.max())],
        "images": int(mine.sum()),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU",
        "precision": problem.backbone.precision if problem.backbone else "fp32",
        "seconds": round(time.perf_counter() - start, 1),
        "figures": {name: round(value, 4) for name, value in figures.items()},
        "details": _plain(details),
    }


def _openness(scores: Tensor, tests: Tests, target: int = 0) -> dict[str, float]:
    """The figures of `openness` that a row stores, under the names that it has for them."""
    figures = openness(scores, tests.label, tests.group, target)
    del figures["harmonic"]
    figures["sc"] = figures.pop("acc_new")
    return {name: round(value, 4) for name, value in figures.items()}


def _of_group(task: Task, scores: Tensor, tests: Tests, group: int) -> dict[str, Any]:
    return {"target": task.dataset.names[task.groups[group][0]]} | _openness(scores, tests, group)


def summarise(curve: dict[str, Tensor], drop: float = 5.0) -> dict[str, float]:
    """The area under target against open-class accuracy, and the least capture at `drop`."""
    target = curve["acc_universe"]
    return {
        "area": float(torch.trapezoid(target, curve["acc_open"])) / 100,
        "capture_at_drop": float(curve["capture"][target >= target[0] - drop].min()),
    }


def at_shares(curve: dict[str, Tensor]) -> dict[str, Tensor]:
    """The curve where the targets keep fixed shares of their closed accuracy, for averaging."""
    target = curve["acc_universe"]
    # It falls as the margin grows: take the last margin that reaches each share.
    last = (target >= target.new_tensor(SHARES)[:, None] * target[0] - 1e-9).sum(1) - 1
    return {name: curve[name][last] for name in ("acc_universe", "acc_open", "capture")}


def _curves(task: Task, scores: Tensor, tests: Tests) -> dict[str, Any]:
    """Each curve, exact over all orders, and its standard deviation over some random ones."""
    groups, curves = Groups.of(scores, tests.label, tests.group), {}
    for name, exact in [("stability", groups.stability), ("extensibility", groups.extensibility)]:
        orders = sampled(groups, 0, task.orders, task.seed, extend=name == "extensibility")
        curves[name] = {"accuracy": exact(0), "spread": orders.std(0, correction=0)}
    sizes = np.linspace(len(task.groups[0]), len(tests.group), len(task.groups))
    return curves | {"sizes": sizes.round().astype(int).tolist()}


def sampled(groups: Groups, target: int, sequences: int, seed: int, extend: bool = False) -> Tensor:
    """(sequences, M): stability, or with `extend` extensibility, along random orders."""
    if extend:
        groups, kept = groups.with_images()
        target = kept.tolist().index(target)
    size, generator = groups.beaten.shape[1], torch.Generator().manual_seed(seed)
    keys = torch.rand(sequences, size, generator=generator, device="cpu")
    keys[:, target] = -1
    t, curves = torch.arange(size, device=groups.own.device), []
    for order in keys.argsort(1).to(groups.own.device):
        joins = order.argsort()[groups.own][:, None]
        counted = (joins <= (t if extend else 0)) * groups.weight[:, None]
        alive = groups.beaten[:, order].cumsum(1) == 0
        curves.append(100 * (alive * counted).sum(0) / counted.sum(0))
    return torch.stack(curves)


def adversaries(scores: Tensor, label: Tensor, targets: int) -> list[int]:
    """S*: the open names that the greedy selector picks for some class, from the shots' scores."""
    k = min(targets - 1, scores.shape[1] - targets)
    classes = (scores[label == y] for y in range(targets))
    chosen = [select_names(own[:, :targets], own[:, targets:], k) for own in classes]
    return (targets + torch.cat(chosen).unique()).tolist()


def lost_to(scores: Tensor, label: Tensor, targets: int) -> list[list[int]]:
    """For each image that is right among the targets but not among all, the names that beat it."""
    beats = (scores >= scores.gather(1, label[:, None])).scatter(1, label[:, None], False)
    lost = beats[beats.any(1) & ~beats[:, :targets].any(1)]
    return [row.nonzero()[:, 0].tolist() for row in lost]


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return [round(x, 1) for x in value.tolist()] if isinstance(value, Tensor) else value
