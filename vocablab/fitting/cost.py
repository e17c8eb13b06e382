"""About how long fits will take, from the tokens and images that they pass through the towers."""

import time
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from vocablab.data.tasks import Task
from vocablab.parameters import Given
from vocabscale.backbones.device import choose_device
from vocabtool.files.features import suggest_bf16

# Billions of operations for one pass through a base-sized tower. A SigLIP name is always 64 tokens.
CLIP_TOKEN, SIGLIP_NAME, IMAGE = 0.09, 11.0, 37.0
EACH_PASS = 2.5  # the cost of reading the weights once
MEASURING = 30.0  # a fit's figures and curves
ON_A_GPU = 10_000.0  # billions of operations a second; small passes keep a GPU far from its peak


def work(task: Task, method: dict[str, Any] | None, cropped: bool = False) -> float:
    """Billions of operations, for a method as a stored row describes it. 0 if it runs no tower."""
    if method is None or method.get("direct"):
        return 0
    if "method" in method:  # inside a wrapper
        return work(task, method["method"], method["function"] == "augmented")
    m, n = task.targets, sum(map(len, task.groups))
    shots = m * (task.shots if isinstance(task.shots, int) else max(task.shots))
    tests = (task.tested or n) * (task.tests or 10)
    rivals = n if method.get("universe") else m
    settings = method.get("recipe") or method.get("settings") or {}
    epochs = settings.get("epochs", settings.get("steps", 0))
    steps = epochs * max(1, shots // (settings.get("batch") or max(shots, 1)))
    # The classes' choices overlap, as if each drew its names at random from half of them.
    choices = m * (method.get("k") or m - 1)
    chosen = (n - m) * (1 - 1 / (1 + choices / max(n - m, 1))) if method.get("tune_open") else 0
    # How many names a step takes forwards and backwards, and how many go forwards at the end.
    counts = {
        "svft": (1.2 * (m + chosen), 0),
        "coop": (rivals, n),
        "cocoop": (m, tests * n),
        "maple": (rivals, n),
        "ensemble": (0, len(method.get("templates", ())) * n),
        "gtma_per_image": (tests, tests),
    }
    tuning_names = "tune_names fsnl fsnl_from_clusters gtma gtma_unlabelled"
    counts |= dict.fromkeys([*tuning_names.split(), "names_together", "context_together"], (m, m))
    if method["function"] not in counts:
        return 0
    in_a_step, at_the_end = counts[method["function"]]
    seen = epochs * shots
    images = 2 * seen + tests if method["function"] == "maple" else cropped * seen
    names = 2 * steps * in_a_step + at_the_end
    return names * _name_work(task) + 2 * steps * EACH_PASS + images * IMAGE


def _name_work(task: Task) -> float:
    if "siglip" in str(task.dataset.origin).lower():
        return SIGLIP_NAME
    names = task.dataset.names
    after = len(str(task.dataset.template).partition("{}")[2].split())  # words behind the name
    return CLIP_TOKEN * (1 + 1.3 * after + sum(map(len, names)) / len(names) / 4.5)


@cache
def cpu_speed() -> float:
    """The billions of operations that this process's threads do in a second."""
    x, times = torch.ones(512, 512), []
    for _ in range(5):
        start = time.perf_counter()
        torch.mm(x, x)
        times.append(time.perf_counter() - start)
    return 2 * 512**3 / 1e9 / min(times)


def forecast(given: Given, works: Sequence[float]) -> str:
    """A sentence on fits that take so much work each."""
    device = choose_device(given.device)
    speed = cpu_speed() if device.type == "cpu" else ON_A_GPU
    threads = torch.get_num_threads()  # a pool's workers share these
    seconds = (sum(works) + MEASURING * len(works)) / speed / max(1, given.workers / threads)
    if seconds > 60:
        suggest_bf16(device)
    units = [("hours", 3600), ("minutes", 60)]
    unit, length = next((each for each in units if seconds >= 2 * each[1]), ("seconds", 1))
    missing = "1 fit is" if len(works) == 1 else f"{len(works):,} fits are"
    where = "this CPU" if device.type == "cpu" else "a GPU"
    return f"{missing} missing: about {max(2, seconds / length):,.0f} {unit} on {where}."
