# %% [markdown]
# # How fast can it be?

# %% tags=["parameters"]
preset = "book"  # book shows the stored timings; smoke measures a few anew, at a tiny size
refit = False  # measure everything on this machine
seed = 0
architecture = None  # an open_clip architecture with a causal text tower, to be measured anew
sizes = None  # a list of vocabulary sizes for the test of scale, to be measured anew
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import torch

from vocabscale.data.shipped import shipped
from vocabscale.lab.run import Run

run = Run(globals())
small, everything = run.preset == "smoke", run.given.refit and run.preset != "smoke"
architecture = run.choose("architecture", architecture, "ViT-B-16", smoke="ViT-S-32-alt")
sizes = run.choose("sizes", sizes, [10_000, 100_000, 1_000_000], smoke=[1000])
folder = "vocabscale.benchmarks" if find_spec("vocabscale.benchmarks") else "benchmarks"
timing, fresh = import_module(f"{folder}.timing"), []


def benchmark(name, anew, function="measure", **options):
    """The machine and the rows of `benchmarks/NAME.py`: as stored, or measured now."""
    if not anew:
        return timing.stored(name)
    fresh.append(name)
    measure = getattr(import_module(f"{folder}.{name}"), function)
    return timing.anew(partial(measure, **options))


again, classes = small or everything, 0 if small else 1000
clip = {"architecture": architecture, "seed": run.seed}
on_gpu = everything and torch.cuda.is_available()
embeddings = shipped("birds150")
results = {
    "towers": benchmark("towers", again, small=small),
    "birds": benchmark("birds", everything, embeddings=embeddings),
    "start": benchmark("start", everything),
    "busy": benchmark("busy", everything),
    "gpu": benchmark("gpu", on_gpu and embeddings, embeddings=embeddings),
    "algorithms": benchmark("algorithms", again or run.changed - {"sizes"}, small=small, **clip),
    "scale": benchmark("scale", again or run.changed, sizes=sizes, classes=classes, **clip),
    "classifier": benchmark("classifier", everything, "check_and_audit"),
}

# %% tags=["remove-input"]
import pandas as pd

from vocabscale.lab import plots
from vocabscale.lab.report import Page

page = Page(run)
rows = {name: pd.DataFrame(result["rows"]) for name, result in results.items() if result}
WAYS = {
    "transformers": "transformers",
    "transformers, frozen": "transformers, weights frozen",
    "vocabscale": "vocabscale",
    "cache": "vocabscale, a second time",
}


def hardware(name):
    m = results[name]["machine"]
    cpu = f"{m['cpu']} ({m['instructions']}), {m['threads']} of {m['cores']} cores"
    when = "Measured now" if name in fresh else "Stored"
    return f"{when}: benchmarks/{name}.py on {m['gpu'] or cpu}, with torch {m['torch']} and transformers {m['transformers']}."


def way(frame):
    return frame.library.map(WAYS) + ", " + frame.precision


def times(ratio):
    return f"{ratio:,.{0 if ratio >= 10 else 2}f}×"


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def show(columns, caption, name, decimals=1):
    page.show(pd.DataFrame(columns), f"{caption} {hardware(name)}", decimals=decimals)


def measured(name):
    if name not in rows:
        page.say(f"*No timing of this is stored. `python -m benchmarks.{name}` measures it.*")
    return name in rows


birds, algorithms = rows["birds"], rows["algorithms"]
epoch = birds[birds.work == "epoch"]
written, frozen, ours = epoch.head(3).itertuples()
packed = algorithms.set_index("work").loc["forward"]
page.answer(
    f"CLIP's names can be encoded {times(packed.baseline / packed.seconds)} as fast as open_clip does it. "
    f"SigLIP leaves little to skip: an epoch of SVFT is {times(written.seconds / ours.seconds)} as fast as Eq. 9 on transformers, "
    f"and {times(frozen.seconds / ours.seconds)} if that freezes its weights."
)

# %% [markdown]
# Nearly all of the time goes into the two *towers*, the networks that turn a name or an image into an embedding. Each timing here stands beside a plain way to do the same job, in the same run. A time on one thread is the process's own CPU time. Other programs still change it, through the caches that they share, so trust the ratios more than the seconds.
#
# ## Names and images
#
# SigLIP pads every name to 64 tokens, and every token attends to all the others, so no padding can be skipped. Only the last block can be cut, to the one token that is read. For an image we do more than transformers does, since we also keep the patch features that [GTMA](../book/gtma.md) needs.

# %% tags=["remove-input"]
if measured("towers"):
    towers = rows["towers"].assign(each=lambda frame: frame.seconds / frame["count"])
    towers["ratio"] = towers.groupby("work").seconds.transform("first") / towers.seconds
    at = towers.set_index(["work", "library", "precision"])
    name, image = (at.loc[work, "vocabscale", "fp32"] for work in ("names", "images"))
    show(
        {
            "Work": towers.work.str.capitalize(),
            "Way": way(towers),
            "Milliseconds each": (1000 * towers.each).map(figure),
            "Slowest run": (1000 * towers.slowest / towers["count"]).map(figure),
            "Speed": towers.ratio.map(times),
            "Least cosine": towers.cosine.map("{:.4f}".format),
            "Matrix products": towers.products.map("{:.0%}".format),
        },
        f"SigLIP on {name['count']:.0f} WordNet names and {image['count']:.0f} generated JPEG files; the fastest of up to three runs. "
        "Cosines are with transformers' output, and the last column is a share of torch's time.",
        "towers",
    )
    page.say(
        f"Matrix products take {name.products:.0%} of a name's time in 32-bit floats (fp32), and {image.products:.0%} of an image's. "
        f"If all else were free, the two would be only {times(1 / name.products)} and {times(1 / image.products)} as fast as they are. "
        "Any larger gain must come from fewer bits."
    )

# %% [markdown]
# ## Fewer bits
#
# The environment variable `VOCABSCALE_PRECISION` chooses the arithmetic inside the towers. Tuned parameters, losses and embeddings are in fp32 whatever it says.
#
# | Value | What it is | When to use it |
# |---|---|---|
# | `fp32` | 32-bit floats | The default on a CPU, and on a GPU without bf16 |
# | `bf16` | 16-bit floats | The default on a GPU that has them. Set it on a CPU with `avx512_bf16`; any other CPU emulates them, which is far slower than fp32 |
# | `int8` | 8-bit integers | For long lists of names, and for tuning, on an x86 CPU, with a SigLIP or CLIP model of transformers. Only SigLIP's accuracy has been measured |
#
# Plain rounding to 8 bits damages SigLIP, because a few channels are far larger than the rest. So `int8` first rotates each layer's inputs and weights, which spreads those channels out ([QuaRot](https://arxiv.org/abs/2404.00456), Ashkboos et al. 2024), and it keeps the first block in fp32. It needs no calibration data. The gradient passes back through each layer in the same way, so tuning gains too. The book's fits that run SigLIP's text tower were made so, and [one page](recompute.ipynb) repeats one of them in fp32. On a CPU with only AVX2, an integer product is at best twice as fast as a float one, which bounds the gain there.

# %% tags=["remove-input"]
rough = birds[birds.work != "epoch"]
if len(rough):
    show(
        {
            "Tower": rough.work.str.capitalize() + ", " + rough.precision,
            "Encoded": rough["count"].astype(int),
            "Mean cosine": rough.mean_cosine.map("{:.4f}".format),
            "Least cosine": rough.cosine.map("{:.4f}".format),
            "Answers changed": [f"{r.changed:.0f} of {r.images:.0f}" for r in rough.itertuples()],
            "Accuracy": rough.accuracy,
            "In fp32": rough.fp32_accuracy,
        },
        f"SigLIP, zero-shot among {rough.names.max()} bird names, with one tower at a time changed. "
        "One image moves an accuracy by 100 divided by the number of images, and no smaller change can be seen.",
        "birds",
        decimals=2,
    )

# %% [markdown]
# ## The second time
#
# Names and training photos are kept in one SQLite file, in your user cache folder or in `$VOCABSCALE_CACHE`. It is safe to delete. A name is found by the model, its revision, the template and the precision, so a list that was seen before loads no tower. A photo is found by its content and by a hash of the tower's weights, preprocessing and precision. Each batch is stored as it ends, so a killed run resumes.
#
# `predict` needs only the image tower. For the default model in fp32 on a CPU, it runs that tower in plain torch, because importing transformers takes longer than encoding a few photos.

# %% tags=["remove-input"]
if measured("start"):
    start = rows["start"].set_index("version")
    COMMANDS = {
        "release": "predict in the first release",
        "now": "predict",
        "torch": "Importing torch, and no more",
    }
    start = start.loc[[version for version in COMMANDS if version in start.index]]
    show(
        {
            "Command": start.index.map(COMMANDS),
            "Seconds": start.seconds,
            "Slowest run": start.slowest,
            "Speed": (start.seconds.iloc[0] / start.seconds).map(times),
        },
        "One photo, in a new process. Each predict also encodes a fixed picture, to check the model. "
        "The first release has stitched-vit, whose image tower is the size of SigLIP's.",
        "start",
    )

# %% [markdown]
# ## An epoch of SVFT
#
# Eq. 9 of the first paper, as written, sends every name forward and backward through the text tower in each epoch. [SVFT](../book/svft.md) tunes only the target names and the open names that some class chose. We send each of those forward twice: once for its embedding, and once for its gradient. That way the activations of only one chunk, twelve names on a CPU, are in memory however many names are tuned.

# %% tags=["remove-input"]
show(
    {
        "Way": way(epoch),
        "Names tuned": epoch.tuned.astype(int),
        "Seconds": epoch.seconds,
        "Speed": (written.seconds / epoch.seconds).map(times),
        "Against frozen": (frozen.seconds / epoch.seconds).map(times),
    },
    f"SigLIP's first epoch on {ours.targets:.0f} birds with {ours.shots:.0f} shots each, among {ours.names} names. "
    f"Each way was timed twice on {ours.slice:.0f} names, and the faster time scaled up. "
    "transformers computes gradients for all of its weights unless they are frozen.",
    "birds",
)
page.say(
    f"SVFT tunes {ours.tuned:.0f} of the {ours.names} names. "
    "A backward pass through frozen weights costs about as much as a forward one. "
    f"Counting passes alone, our three should be {times(2 * ours.names / (3 * ours.tuned))} as fast as frozen transformers, "
    f"and two with unbounded memory {times(ours.names / ours.tuned)}. "
    "Cutting the last block adds a little to both. "
    "Selection saves much only where the vocabulary is far larger than the chosen sets, as in the section on CLIP below."
)

# %% [markdown]
# ## A busy machine
#
# By default, a thread of torch that waits for another keeps its core busy. If a second program wants that core, the threads hold each other up. The `vocabscale` command therefore sets `OMP_WAIT_POLICY=PASSIVE` for itself and for the notebooks that it runs, unless you have set that variable, `GOMP_SPINCOUNT` or `KMP_BLOCKTIME`. Importing the package sets nothing, so set it yourself before you start Jupyter or a program of your own.

# %% tags=["remove-input"]
if measured("busy"):
    busy = rows["busy"]
    show(
        {
            "Waiting": busy.setting.map({"default": "torch's default", "vocabscale": "passive"}),
            "Beside": busy.busy.map({False: "nothing of ours", True: "one busy process"}),
            "Milliseconds": (1000 * busy.seconds).map(figure),
            "CPU milliseconds": (1000 * busy.cpu_seconds).map(figure),
            "Cores that others used": busy.others,
        },
        "A forward and backward pass through one small transformer block, on two threads and two cores; the mean over three seconds.",
        "busy",
    )
    step = busy.set_index(["setting", "busy"])
    if busy.others.max() < 0.3:
        slower = {
            s: times(step.seconds[s, True] / step.seconds[s, False]) for s in set(busy.setting)
        }
        page.say(
            f"Beside a busy process the work takes {slower['vocabscale']} its idle time, against {slower['default']} by default."
        )
    else:
        saved = step.cpu_seconds["default", True] / step.cpu_seconds["vocabscale", True]
        page.say(
            "Other programs were running during this measurement, so no row gives the idle time. "
            f"Under that load, the default uses {times(saved)} the CPU time of passive waiting."
        )

# %% [markdown]
# ## On a GPU
#
# The code has one path for all devices. On Apple's MPS the towers run there and all else on the CPU; that has never been run. `make gpu` compares CUDA with the CPU and times the paper's Birds recipe, for which the paper reports five hours on an A100.

# %% tags=["remove-input"]
if "gpu" not in rows:
    page.say(
        "**No timing on a GPU is stored.** Every figure on this page is from a CPU, and CUDA's speed is unmeasured."
    )
else:
    gpu = rows["gpu"]
    recipe, encoding = gpu[gpu.work == "recipe"], gpu[gpu.work != "recipe"]
    first = recipe.iloc[0]
    show(
        {
            "Model": recipe.backbone + ", " + recipe.precision,
            "Epochs": recipe.epochs.astype(int),
            "Names tuned": recipe.tuned.map(figure),
            "Seconds": recipe.seconds,
            "Gigabytes": recipe.gigabytes,
        },
        f"One run of SVFT with {first.targets:.0f} targets, {first.shots:.0f} shots each and {first.names:.0f} names. "
        "The recipe has 200 epochs; a run that would take too long is cut short. The open_clip model has random weights and images.",
        "gpu",
    )
    if len(encoding):
        show(
            {
                "Work": encoding.work.str.capitalize(),
                "Way": way(encoding),
                "Each second": (encoding["count"] / encoding.seconds).map(figure),
                "Least cosine": encoding.cosine.map("{:.4f}".format),
                "Accuracy": encoding.accuracy,
                "Test images": encoding.images.astype(int),
            },
            "SigLIP, zero-shot on the birds. Cosines are with the first row of the same work. Images are timed from their files.",
            "gpu",
        )

# %% [markdown]
# ## CLIP, selection, metrics and GTMA
#
# On the papers' own kind of model, most of the work can be avoided:
#
# - **Padding.** CLIP pads a prompt to 77 tokens, of which a name needs a handful. Its tokens attend only to earlier ones, so the template gives the same states for every name. The names are therefore packed into one sequence behind a single "a photo of a", with a mask that keeps them apart. This is exact.
# - **Names that did not move.** Only the target and chosen names are encoded again.
# - **Hopeless names.** The selector loops over a small pool of likely names, and then proves by a bound that no other name could have won a step.
# - **Sampling.** The metrics come from one score matrix, in closed form.

# %% tags=["remove-input"]
WORK = {
    "forward": ("{:,} names", "open_clip at 77 tokens"),
    "backward": ("{:,} names, and their gradient", "The same"),
    "epoch": ("An SVFT epoch among {:,} names", "Eq. 9, scaled up from the row above"),
    "selection": ("Selection among {:,} names", "apricot's fastest exact optimiser"),
    "metrics": ("Metrics of {:,} images", "Ren et al.'s sampled vocabularies"),
    "gtma": ("GTMA for {:,} anchors", "One at a time, scaled up from a few"),
}
show(
    {
        "Work": [WORK[row.work][0].format(row.size) for row in algorithms.itertuples()],
        "Baseline": [WORK[work][1] for work in algorithms.work],
        "Its seconds": algorithms.baseline.map(figure),
        "Ours": algorithms.seconds.map(figure),
        "Speed": (algorithms.baseline / algorithms.seconds).map(times),
        "Largest difference": algorithms.difference.map("{:.1g}".format, na_action="ignore"),
    },
    f"{architecture} with random weights, which are as fast as trained ones, on random images; seed {run.seed}. "
    "Each short timing is the fastest of a few runs, and each long one is a single run.",
    "algorithms",
)

# %% [markdown]
# SVFT and Eq. 9 have different objectives, so that row has no difference. The metrics differ by the baseline's sampling error, in points. apricot compiles its kernel anew for each class, which is most of its time.
#
# ## A million names
#
# Each job reads a file of 1,000 random images and the names, in 512 dimensions, and works through the names in chunks. It runs in a process of its own, whose peak memory includes the file and the libraries. At the largest size, selection takes one class at a time to bound its memory, and so reads the names once for each class.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Time and peak memory against the number of names, from one run each."}, "image": {"alt": "Seconds and gigabytes for evaluating, forecasting and selecting, from ten thousand to a million names."}}
if measured("scale"):
    scale = rows["scale"]
    jobs = scale[scale.job != "context"].melt(["job", "names"])
    plots.lines(
        jobs,
        "names",
        "value",
        "Names",
        "Seconds or gigabytes",
        hue="job",
        col="variable",
        band=None,
    )

# %% tags=["remove-input"]
if "scale" in rows:
    scale = scale.sort_values(["job", "names"])
    show(
        {
            "Job": scale.job,
            "Names": scale.names.map("{:,}".format),
            "Seconds": scale.seconds,
            "Gigabytes": scale.gigabytes,
        },
        f"One run each. The job context tunes 16 tokens of {architecture} over ImageNet's classes for one epoch.",
        "scale",
        decimals=2,
    )
if "classifier" in rows:
    guard = rows["classifier"]
    show(
        {
            "Command": guard.job,
            "Classes": guard.classes,
            "Names": guard.names.map("{:,}".format),
            "CPU seconds": guard.cpu_seconds,
            "Gigabytes": guard.gigabytes,
        },
        "One run of each whole command on a saved classifier, with the names' embeddings in the cache.",
        "classifier",
    )

# %% [markdown]
# `vocabscale run speed -p refit True` measures all of this on your machine, on Linux. In a checkout, `python -m benchmarks.NAME` renews one benchmark's stored rows. The rows on birds need their photos, in `birds150` under `$VOCABSCALE_DATA`.
