"""What the page on speed shows. `python -m vocablab.benchmark cpu`, or `gpu`, stores it anew.

Each row sets a job beside a baseline that is measured in the same run. On a CPU, a time is that of
one thread by the process's own clock, which other programs hardly change.
"""

import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

import vocabscale
from vocablab.data import splits, suite
from vocablab.fitting.recipes import authors_recipe
from vocablab.parameters import read
from vocabscale.backbones.image import image_features
from vocabscale.backbones.models import CLIP, SIGLIP
from vocabscale.backbones.text import Prompts
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.writing import replacing

Row = dict[str, Any]
TIMINGS = Path(__file__).parent / "timings"


def seconds(work: Callable[[], Any], repeats: int = 3) -> float:
    """The shortest of some runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """The function's result, from a process of its own."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def open_clip_pass(names: list[str], model: Any = None, backward: bool = False) -> Any:
    """Encode names as open_clip's README does, and return the model."""
    import open_clip

    architecture, tag = CLIP.split("/")
    model = model or open_clip.create_model(architecture, tag).requires_grad_(False)
    ids = open_clip.tokenize([f"a photo of a {name}." for name in names])
    with model.token_embedding.register_forward_hook(lambda *a: a[2].requires_grad_(backward)):
        text = model.encode_text(ids, normalize=True)
    if backward:
        text[:, 0].sum().backward()
    return model


def first_name(with_open_clip: bool) -> float:
    if with_open_clip:
        return seconds(lambda: open_clip_pass(["otter"]), 1)
    return seconds(lambda: vocabscale.load_backbone(CLIP).encode_names(["otter"]), 1)


def towers() -> Iterator[tuple[str, float, float]]:
    """Each job's name, its baseline's seconds and its own."""
    task = suite.main(read({"dataset": "cifar100"}))[0]
    problem, _ = task.load()
    few, _ = splits.first_names(task, 24).load()
    model, names = open_clip_pass(["cat"]), list(problem.names)
    plain = seconds(lambda: open_clip_pass(names[:24], model, backward=True))
    yield "epoch", plain, seconds(lambda: vocabscale.svft(few, k=19)) / 20
    fit = seconds(lambda: vocabscale.svft(problem))
    yield "choosing", plain, fit / 20
    yield "direct", fit, seconds(lambda: vocabscale.svft(problem, direct=True))
    ours = seconds(lambda: Prompts(problem.model.text, names).encode())
    yield "names", seconds(lambda: open_clip_pass(names, model)), ours
    siglip = vocabscale.load_backbone(SIGLIP).text
    yield "siglip", seconds(lambda: Prompts(siglip, names).encode(), 1), ours
    plain = apart(first_name, True)
    yield "loading", plain, apart(first_name, False)
    yield "cached", plain, apart(first_name, False)


def random_file(file: Path, classes: int, images: int, names: int) -> Path:
    rng, label = np.random.default_rng(0), np.arange(images) % classes
    text = rng.standard_normal((names, 512), np.float32)
    image = 0.2 * text[label] + np.random.default_rng(images).standard_normal((images, 512), "f4")
    Embeddings(image, label, text, [f"name {i}" for i in range(names)]).save(file)
    return file


def command(job: str, few: Path, file: Path) -> tuple[float, int]:
    """The seconds of `tune` or `evaluate` on a file, and what it adds to the peak of memory."""
    saved = vocabscale.tune(few)
    work = vocabscale.tune if job == "tune" else partial(vocabscale.evaluate, saved)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    taken = seconds(lambda: work(file), 2)
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before


def growth(job: str, *sizes: int) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        few = random_file(Path(folder, "few.npz"), 2, 32, 100)
        return apart(command, job, few, random_file(Path(folder, "all.npz"), *sizes))


def in_precision(precision: str, images: int = 74) -> tuple[Any, Any, Any]:
    """Features of some Pets photos, whether zero-shot names them, and the Acc-S of an SVFT fit."""
    os.environ["VOCABSCALE_PRECISION"] = precision
    pets = replace(splits.whole(next(suite.datasets(read({"dataset": "pets"})))), pixels=True)
    problem, tests = pets.load()
    rows = torch.linspace(0, len(tests.label) - 1, images).long()
    feature, _ = image_features(problem.model.vision, [tests.photos[i] for i in rows], cache=False)
    right = (feature @ problem.text.T).argmax(1) == tests.label[rows]
    posed, tests = suite.main(read({"groups": 1}))[0].load()
    figures = vocabscale.openness(vocabscale.svft(posed)(tests.feature), tests.label, tests.group)
    return feature.numpy(), right.numpy(), figures["acc_s"]


def cpu() -> Iterator[Row]:
    for work, baseline, ours in towers():
        yield {"work": work, "baseline": baseline, "ours": ours}
    for work, job, small, large in [
        ("images", "evaluate", (2, 10_000, 100), (2, 100_000, 100)),
        ("classes", "tune", (100, 1600, 10_000), (1000, 16_000, 10_000)),
        ("vocabulary", "tune", (25, 400, 100_000), (25, 400, 1_000_000)),
    ]:
        (baseline, least), (ours, most) = growth(job, *small), growth(job, *large)
        yield {"work": work, "baseline": baseline, "ours": ours, "memory": most / least}
    (x, right, stable), (y, rounded, changed) = (apart(in_precision, p) for p in ("fp32", "bf16"))
    cosine = float(torch.cosine_similarity(torch.tensor(x), torch.tensor(y)).min())
    accuracy = {"images": len(right), "fp32": 100 * right.mean(), "bf16": 100 * rounded.mean()}
    yield {"work": "bf16", "cosine": cosine, **accuracy, "fit": [stable, changed]}


def gpu() -> Iterator[Row]:
    """The scaling-law paper's recipe for Birds, on CLIP and the default device."""
    task = suite.main(read({"dataset": "birds525"}))[0]
    problem, recipe = task.load()[0], authors_recipe(vocabscale.svft, task)
    vocabscale.svft(problem, replace(recipe, epochs=2))  # loads the tower and the kernels
    start = time.perf_counter()
    vocabscale.svft(problem, recipe).weights.cpu()
    row = {"work": "recipe", "backbone": CLIP, "precision": problem.model.precision}
    yield row | {"epochs": recipe.epochs, "seconds": time.perf_counter() - start}


def measure(kind: str) -> Row:
    """Run the benchmarks of this kind on one thread and an empty cache."""
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(OMP_NUM_THREADS="1", VOCABSCALE_CACHE=cache)
        rows = list(tqdm({"cpu": cpu, "gpu": gpu}[kind](), "Measuring", unit="row"))
    card = torch.cuda.get_device_name() if kind == "gpu" else None
    machine = {"instructions": torch.backends.cpu.get_cpu_capability(), "gpu": card}
    return {"machine": machine | {"torch": torch.__version__}, "rows": rows}


if __name__ == "__main__":
    text = json.dumps(measure(sys.argv[1]), indent=1)
    with replacing(TIMINGS / f"{sys.argv[1]}.json") as temporary:
        temporary.write_text(text + "\n")
