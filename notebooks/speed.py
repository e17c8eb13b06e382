# %% [markdown]
# # How fast can it be?
#
# The first paper reports five hours on an A100 for Birds. Most of that work can be avoided:
#
# - **Padding.** A prompt is padded to 77 tokens, of which a name needs a handful. In a causal tower, the template's words also give the same states for every name. So the names are packed into one sequence behind a single "a photo of a", with a mask that keeps them apart. This is exact; a tower for which it is not keeps its full length.
# - **Names that did not move.** Only the target and chosen names are encoded again.
# - **Hopeless names.** The selector loops over a small pool of likely names, and then proves by a bound that no other name could have won a step.
# - **Sampling.** The metrics come from one score matrix, in closed form.
#
# Each figure is a ratio against a plain baseline in the same run, on the threads that the line below names. The towers have the ViT-B-16 architecture and random weights, which are as fast as trained ones.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
seed = 0
architecture = None  # an open_clip architecture with a causal text tower
sizes = None  # a list of vocabulary sizes for the test of scale

# %% tags=["hide-input"]
import os
import platform

import pandas as pd
import torch

from vocabscale.data.benchmarks import shipped
from vocabscale.data.embeddings import Embeddings
from vocabscale.lab import plots, report, scale, speed
from vocabscale.lab.experiments import compare
from vocabscale.lab.methods import fit, fits
from vocabscale.lab.run import Run
from vocabscale.lab.studies import wordnet_names
from vocabscale.methods.select_variants import top_scores

run = Run(preset, "stitched-vit", seed=seed)
architecture = run.choose("architecture", architecture, "ViT-B-16", smoke="ViT-S-32-alt")
sizes = run.choose("sizes", sizes, [10_000, 100_000, 1_000_000], smoke=[1000])
small = run.preset == "smoke"
model, clip = speed.random_clip(architecture, run.seed)
print(f"preset {run.preset}; architecture {architecture}; seed {run.seed}")

# %% tags=["hide-input", "nbval-ignore-output"]
device = torch.cuda.get_device_name() if clip.device.type == "cuda" else "no GPU"
hardware = f"{torch.cpu.get_capabilities().get('cpu_name') or platform.machine()}, {os.cpu_count()} cores, {torch.get_num_threads()} threads, {device}"
print(f"{hardware}; torch {torch.__version__.split('+')[0]}")

# %%
birds, cifar = speed.bird_names()[: 8 if small else 100], Embeddings.load(shipped("cifar100"))
targets, names = (3, 50) if small else (25, 11_000)
timings = {
    "Names, forward": speed.name_encoding(model, clip, birds, backward=False),
    "Names, with backward": (both := speed.name_encoding(model, clip, birds, backward=True)),
    "One SVFT epoch": speed.svft_epoch(
        speed.random_problem(clip, wordnet_names(names), targets, 16), both.baseline / len(birds)
    ),
    "Selection": speed.selection(targets, 16, 200 if small else 20_000, run.seed),
    "Metrics": speed.metrics(cifar),
    "GTMA": speed.pseudo_words(model, clip, *((4, 1) if small else (256, 4))),
}

# %% [markdown]
# | Work | Baseline |
# |---|---|
# | Names: 100 birds | open_clip's `encode_text` at 77 tokens |
# | One SVFT epoch: 25 targets, 11,000 names | Eq. 9 as written, with every name encoded at 77 tokens; scaled up from the 100 names above |
# | Selection: 25 classes, 16 shots, K = 24, 20,000 names | The fastest of apricot's exact optimisers, after a warm-up. It compiles its kernel anew for each fit, which is most of its time |
# | Acc-C, Acc-E and Acc-S on CIFAR-100 | Ren et al.'s 1,160 evaluations, on cached scores |
# | GTMA: 256 anchors | One anchor at a time at 77 tokens; scaled up from 4 anchors |

# %% tags=["hide-input", "nbval-ignore-output"]
table = pd.DataFrame(
    {name: {"baseline (s)": t.baseline, "ours (s)": t.ours} for name, t in timings.items()}
).T
table["ratio"] = (table["baseline (s)"] / table["ours (s)"]).map("{:.0f}×".format)
table["aim"] = ["10×", "12×", "100×", "50×", "100×", "20×"]
report.show(table, key="ratios", decimals=3)

# %% [markdown]
# ## The results are equal
#
# nbval ignores the timings, but not this table. The metrics differ by the baseline's sampling error, in points; the tests compare them with full enumeration.

# %%
limits = {
    "Names, forward": 1e-4,
    "Names, with backward": 1e-4,
    "Selection": 0,
    "Metrics": 1,
    "GTMA": 1e-3,
}
equal = {
    name: {
        "largest difference allowed": f"{limit:g}",
        "within it": timings[name].difference <= limit,
    }
    for name, limit in limits.items()
}
report.show(pd.DataFrame(equal).T)

# %% [markdown]
# SVFT and Eq. 9 have different objectives, so they are compared by accuracy instead, on three groups of CIFAR-100 (Krizhevsky 2009) with `stitched-vit`, where both can run.

# %%
methods = fits(run, "Zero-shot", "SVFT") | {
    "Eq. 9, all names": fit(run, "SVFT", k=100, selector=top_scores, reselect=False)
}
report.table(compare(run.tasks("cifar100", 1 if small else 3), methods), by=["method"])

# %% [markdown]
# ## A million names
#
# Each job reads a file of 1,000 random images and the names, in 512 dimensions, and works through the names in chunks. It runs in a process of its own, whose peak memory includes the file and the libraries. The last row tunes a context of 16 tokens over ImageNet's 1,000 classes for one epoch.

# %% tags=["hide-input", "nbval-ignore-output"]
jobs = pd.DataFrame([row for size in sizes for row in scale.vocabulary_jobs(size, run.seed)])
classes = 10 if small else 1000
context = {"job": "tune a context", "names": classes} | scale.measured(
    scale.tune_context, architecture, classes
)
report.show(
    pd.concat([jobs, pd.DataFrame([context])]).set_index(["job", "names"]).sort_index(), decimals=2
)

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Time and peak memory against the number of names."}, "image": {"alt": "Seconds and gigabytes for evaluating, forecasting and selecting, from ten thousand to a million names."}}
plots.lines(
    jobs.melt(["job", "names"]),
    "names",
    "value",
    "Names",
    "Seconds or gigabytes",
    hue="job",
    col="variable",
    band=None,
)

# %% [markdown]
# Selection slows a little for each name at the largest size, where it takes one class at a time to bound its memory, and so reads the names once for each class.
#
# ## The GPU path has not been run
#
# The code has one path for the CPU and CUDA. On CUDA the towers run in bfloat16, and parameters and losses stay in float32. The loops over greedy steps, GRPO steps and batches never wait for the device; SVFT waits a few times an epoch, to learn which names were chosen and whether the loss is finite. A test that needs no GPU catches tensors made on the wrong device, but none of this has been run on a real one. With a GPU, `make gpu` compares CUDA with the CPU and times the paper's Birds recipe.
#
# The published run is too slow for the regression check, which uses an execution of this notebook's `smoke` preset instead.
