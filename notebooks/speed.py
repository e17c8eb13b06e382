# %% [markdown]
# # How fast can it be?

# %% tags=["parameters"]
preset = "book"  # book shows the stored timings; smoke measures a few anew, at a tiny size
refit = False  # measure everything on this machine
architecture = None  # an open_clip architecture with a causal text tower, to be measured anew
sizes = None  # a list of vocabulary sizes for the test of scale, to be measured anew
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
from functools import partial
from importlib import import_module

import torch

from vocablab.benchmarks import timing
from vocablab.parameters import read

tiny = {"architecture": "ViT-S-32-alt", "sizes": [1000]}
given = read(globals(), architecture="ViT-B-16", sizes=[10**4, 10**5, 10**6], smoke=tiny)
small = given.preset == "smoke"
everything, fresh = given.refit and not small, []


def benchmark(name, anew=False, **options):
    """The machine and the rows of `vocablab/benchmarks/NAME.py`: as stored, or measured now."""
    if given.dry_run or not (anew or everything):
        return timing.stored(name)
    fresh.append(name)
    measure = import_module(f"vocablab.benchmarks.{name}").measure
    return timing.anew(partial(measure, **options))


clip = {"architecture": given.architecture, "small": small}
runs = {
    "methods": benchmark("methods"),
    "towers": benchmark("towers"),
    "launches": benchmark("launches"),
    "gpu": benchmark("gpu") if torch.cuda.is_available() else timing.stored("gpu"),
    "algorithms": benchmark("algorithms", small or "architecture" in given.changed, **clip),
    "scale": benchmark("scale", small or "sizes" in given.changed, sizes=given.sizes, small=small),
}

# %% tags=["remove-input"]
import pandas as pd

from vocablab.showing.report import Page, short

page = Page(given)
rows = {name: pd.DataFrame(run["rows"]) for name, run in runs.items()}


def times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2f}×"


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def show(name, caption, columns, decimals=1):
    m, when = runs[name]["machine"], "Measured now" if name in fresh else "Stored"
    where = m["gpu"] or f"{m['cpu']} ({m['instructions']}), {m['threads']} of {m['cores']} cores"
    source = f"{when}: benchmarks/{name}.py on {where}, with torch {m['torch']}."
    page.show(pd.DataFrame(columns), f"{caption} {source}", decimals=decimals)


single, whole = (rows["methods"].dropna(subset=column) for column in ("steps", "sets"))
direct, tower, _ = single.itertuples()
gpu = rows["gpu"]
recipes, encoding = gpu[gpu.work == "recipe"], gpu[gpu.work != "recipe"]
birds = next(recipes.itertuples())
page.answer(
    f"On one CPU core, SVFT through SigLIP's text tower takes {figure(tower.seconds)} seconds for {tower.targets:.0f} targets among {tower.names:.0f} names, "
    f"and direct SVFT is {times(tower.seconds / direct.seconds)} as fast. "
    f"On a GPU, {birds.epochs:.0f} epochs for {birds.targets:.0f} birds among {birds.names:.0f} names took {birds.seconds:.1f} seconds."
)

# %% [markdown]
# Nearly all of the time goes into the two {term}`towers <tower>`, the networks that turn a name or an image into an embedding. A time on one core is the process's own CPU time. Other programs still change it, through the caches that they share, so trust the ratios within a table more than the seconds.
#
# ## With and without the tower
#
# [SVFT](../book/svft.md) tunes the tokens of the target names and of the open names that some class chose. In each step, each of those names goes through the tower three times: forward for its embedding, and forward and backward for its gradient. That way only one chunk of names has its activations in memory. *Direct SVFT* has the same selector and loss, but tunes the names' embeddings, and so needs no tower.

# %% tags=["remove-input"]
show(
    "methods",
    "SigLIP on CIFAR-100 with 16 shots a class, and WordNet's names in the last row. The fastest of five runs, one run and two runs.",
    {
        "Method": single.method,
        "Targets": single.targets.astype(int),
        "Names": single.names.map("{:,.0f}".format),
        "Steps": single.steps.astype(int),
        "Seconds": single.seconds.map(figure),
    },
)
show(
    "methods",
    f"Fitting, scoring and all metrics on the suite's {whole.sets.max():.0f} sets of targets, with SigLIP's embeddings and 16 shots a class; one run.",
    {"Method": [*whole.method, "All"], "Seconds": [*whole.seconds, whole.seconds.sum()]},
)

# %% [markdown]
# ## On a GPU
#
# The code has one path for all devices. The first paper reports five hours on an A100 for its Birds recipe of 200 epochs. `make gpu` compares CUDA's results with the CPU's, and times that recipe. On Apple's MPS the towers run there and all else on the CPU; that has never been run.

# %% tags=["remove-input"]
show(
    "gpu",
    f"One run of SVFT with {birds.targets:.0f} targets and {birds.shots:.0f} shots each, among {birds.names:.0f} names. ViT-B-16 is CLIP, with random weights and images.",
    {
        "Model": recipes.backbone.map(short) + ", " + recipes.precision,
        "Epochs": recipes.epochs.astype(int),
        "Seconds": recipes.seconds,
        "Milliseconds an epoch": (1000 * recipes.seconds / recipes.epochs).map(figure),
    },
)
plain = encoding[encoding.library == "transformers"].set_index(["work", "precision"]).seconds
baseline = plain.reindex(pd.MultiIndex.from_frame(encoding[["work", "precision"]])).to_numpy()
show(
    "gpu",
    "SigLIP on the birds' names and photos. Cosines are with the first row of the same work. Photos are timed from their files.",
    {
        "Work": encoding.work.str.capitalize(),
        "Way": encoding.library + ", " + encoding.precision,
        "Each second": (encoding["count"] / encoding.seconds).map(figure),
        "Against transformers": (baseline / encoding.seconds).map(times, na_action="ignore"),
        "Least cosine": encoding.cosine.map("{:.4f}".format),
    },
)
if "gpu" not in fresh:
    page.say(
        "**Today's code is untimed on a GPU.** That run is of the release 86c5889, which had the small chunks of the next table and more launches in its selector and optimiser. Its benchmark cut CLIP's recipe short. "
        "Its fp32 rows ran on weights that had been rounded to 16 bits, so the cosines flatter bf16."
    )

# %% [markdown]
# An epoch has little arithmetic for such a card, so its other costs matter. Each operation *launches* a kernel, the host must *wait* whenever it reads a result, and the attention library may prepare a kernel for each new *shape* of its input. All three can be counted on a CPU. The chosen names change in every epoch, and with them the shapes, which is our suspect for CLIP's slow epochs. So a GPU now gets chunks as large as its memory allows, padded to a few sizes. The one wait that SVFT needs is for the chosen names, which the host must tokenise.

# %% tags=["remove-input"]
counts = rows["launches"]
show(
    "launches",
    f"Counts, and no timing, over {counts.epochs.max()} epochs of the Birds recipe, on towers of the real depth with random weights and a random choice of names. All but the shapes are for one epoch.",
    {
        "Model": counts.model,
        "Chunks": counts.chunking.map({"fixed": "Small", "fitted": "For 80 GB, padded"}),
        "Launches": counts.launches.map(figure),
        "Waits": counts.waits,
        "Copies to the device": counts.copies,
        "Shapes in all": counts.shapes,
    },
)

# %% [markdown]
# ## Names and images on a CPU
#
# SigLIP pads every name to 64 tokens, and every token attends to all the others, so no padding can be skipped. Only the last block can be cut, to the one token that is read. For an image we do more than transformers does, since we also keep the patch features that [GTMA](../book/gtma.md) needs.

# %% tags=["remove-input"]
towers = rows["towers"]
ours = towers[(towers.library == "vocabscale") & (towers.precision == "fp32")].set_index("work")
show(
    "towers",
    f"SigLIP on {ours['count'].names} WordNet names and {ours['count'].images} generated JPEG files; three runs. "
    "Cosines are with transformers' output, and the last column is a share of torch's time.",
    {
        "Work": towers.work.str.capitalize(),
        "Way": towers.library + ", " + towers.precision,
        "Milliseconds each": (1000 * towers.seconds / towers["count"]).map(figure),
        "Slowest run": (1000 * towers.slowest / towers["count"]).map(figure),
        "Speed": (towers.groupby("work").seconds.transform("first") / towers.seconds).map(times),
        "Least cosine": towers.cosine.map("{:.4f}".format),
        "Matrix products": towers.products.map("{:.0%}".format),
    },
)
page.say(
    f"If all but the matrix products were free, a name would be only {times(1 / ours.products.names)} as fast, and an image {times(1 / ours.products.images)}. "
    "Any larger gain must come from fewer bits."
)

# %% [markdown]
# The environment variable `VOCABSCALE_PRECISION` chooses the arithmetic inside the towers. Tuned parameters, losses and embeddings are in fp32 whatever it says.
#
# | Value | What it is | When to use it |
# |---|---|---|
# | `fp32` | 32-bit floats | The default on a CPU, and on a GPU without bf16 |
# | `bf16` | 16-bit floats | The default on a GPU that has them. Set it on a CPU with `avx512_bf16`; any other CPU emulates them, which is far slower than fp32 |
# | `int8` | 8-bit integers | For long lists of names, and for tuning, on an x86 CPU, with a SigLIP or CLIP model of transformers. Only SigLIP's accuracy has been measured |
#
# Plain rounding to 8 bits damages SigLIP, because a few channels are far larger than the rest. So `int8` first rotates each layer's inputs and weights, which spreads those channels out ([QuaRot](https://arxiv.org/abs/2404.00456), Ashkboos et al. 2024), and it keeps the first block in fp32. It needs no calibration data. On a CPU with only AVX2, an integer product is at best twice as fast as a float one.
#
# **The cache.** Names and training photos are kept in one SQLite file, in your user cache folder or in `$VOCABSCALE_CACHE`. A name is found by the model, its revision, the template and the precision, so a list that was seen before loads no tower. A photo is found by its content and by a hash of the tower. Each batch is stored as it ends, so a killed run resumes. The file is safe to delete. If it is full or damaged, a command warns and works without it.
#
# **Starting.** For the default model in fp32 on a CPU, `predict` runs the image tower in plain torch, because importing transformers takes longer than encoding a few photos.
#
# **A busy machine.** By default, a thread of torch that waits for another keeps its core busy, so beside a second program the threads hold each other up. The `vocabscale` command therefore sets `OMP_WAIT_POLICY=PASSIVE`, unless you have set that variable, `GOMP_SPINCOUNT` or `KMP_BLOCKTIME`. Importing the package sets nothing, so set it yourself before you start Jupyter or a program of your own.
#
# ## CLIP, GTMA, metrics and selection
#
# - **Padding.** CLIP pads a prompt to 77 tokens, of which a name needs a handful. Its tokens attend only to earlier ones, so the template gives the same states for every name. The names are therefore packed into one sequence behind a single "a photo of a", with a mask that keeps them apart. This is exact.
# - **Sampling.** The metrics come from one score matrix, in closed form. They differ from the baseline by its sampling error, in points.
# - **Hopeless names.** The selector loops over a small pool of likely names, and then proves by a bound that no other name could have won a step. Its baseline, apricot, spends most of its time compiling a kernel for each class.

# %% tags=["remove-input"]
WORK = {
    "forward": ("{:,} names", "open_clip at 77 tokens"),
    "backward": ("{:,} names, and their gradient", "The same"),
    "gtma": ("GTMA for {:,} anchors", "One at a time, scaled up from a few"),
    "metrics": ("Metrics of {:,} images", "Ren et al.'s sampled vocabularies"),
    "selection": ("Selection among {:,} names", "apricot's fastest exact optimiser"),
}
algorithms = rows["algorithms"]
show(
    "algorithms",
    f"{given.architecture} with random weights, which are as fast as trained ones, on random images. Each short timing is the fastest of a few runs, and each long one is a single run.",
    {
        "Work": [WORK[row.work][0].format(row.size) for row in algorithms.itertuples()],
        "Baseline": [WORK[work][1] for work in algorithms.work],
        "Its seconds": algorithms.baseline.map(figure),
        "Ours": algorithms.seconds.map(figure),
        "Speed": (algorithms.baseline / algorithms.seconds).map(times),
        "Largest difference": algorithms.difference.map("{:.1g}".format),
    },
)

# %% [markdown]
# ## Many names, classes and shots
#
# Each job reads a file of random embeddings, in a process of its own, whose peak memory includes the file and the libraries. The [limits](../book/formats.md#limits) are above these sizes.

# %% tags=["remove-input"]
scale = rows["scale"]
sized = {name: scale[name.lower()] for name in ("Classes", "Shots", "Names", "Width")}
show(
    "scale",
    "One run each, at the default settings.",
    {"Job": scale.job}
    | {name: column.map("{:,}".format) for name, column in sized.items()}
    | {"Seconds": scale.seconds, "Gigabytes": scale.gigabytes},
    decimals=2,
)
page.credits("cifar100", "birds150")

# %% [markdown]
# `vocabscale run speed -p refit True` measures all of this on your machine, except on Windows. In a checkout, `python -m vocablab.benchmarks.NAME` renews one benchmark's stored rows. The GPU's rows on photos need `birds150` under `$VOCABSCALE_DATA`.
