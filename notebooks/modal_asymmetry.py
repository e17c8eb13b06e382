# %% [markdown]
# # Can the image tower tell apart what the text tower cannot name?
#
# GTMA starts from an observation that its paper calls *modal asymmetry*. For an unfamiliar class, the image features are still good, and only the name's embedding is useless. If so, a classifier that ignores the names, and takes the nearest mean of a few images, should be far better than zero-shot.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
seeds = None  # how many seeds, counted up from `seed`
images = None  # how many images get a pseudo-word of their own

# %% tags=["hide-input"]
from dataclasses import replace

import pandas as pd
import torch

from vocabscale.lab import plots, report
from vocabscale.lab.experiments import compare, gain
from vocabscale.lab.methods import chosen, fits
from vocabscale.lab.run import Run
from vocabscale.methods.grpo import PUBLISHED
from vocabscale.methods.gtma import class_anchors, gtma_per_image, pseudo_words
from vocabscale.methods.initialiser import initialiser
from vocabscale.methods.zero_shot import zero_shot
from vocabscale.metrics.openness import accuracy

run = Run(preset, backbone, data, seed, shots=shots)
datasets = run.choose(
    "datasets",
    datasets,
    ["cifar100", "flowers102", "birds150", "butterflies100"],
    paper=["cifar100", "flowers102", "pets", "cars"],
    smoke=["eurosat"],
)
seeds = run.choose("seeds", seeds, 3, smoke=1)
images = run.choose("images", images, 60, smoke=5)
report.describe(run, datasets=datasets, seeds=seeds, shots=run.sizes(8).shots)

# %%
tasks = [
    run.maker(dataset).whole(run.sizes(8), s) for dataset in datasets for s in run.seeds(seeds)
]
results = compare(
    tasks,
    fits(run, "Zero-shot")
    | {"Nearest mean": lambda t: t.problem.scorer(class_anchors(t.problem, purified=False))},
)
report.table(results, ["acc_c"])

# %% [markdown]
# Accuracy is among all of a dataset's classes, as a mean ± standard deviation over the draws of the shots. The stitched backbone makes the asymmetry extreme: its text side was aligned on ImageNet-1k alone, while its ViT was pre-trained on ImageNet-21k, which has about half of these flowers and birds. "Unseen" holds for the text side only.
#
# ## One pseudo-word, step by step
#
# Take the first class of the last dataset, and fit a pseudo-word to the mean anchor of its shots, at the published step size and at the [tuned one](settings.ipynb).

# %%
problem = tasks[-1].problem
anchor, mlp = class_anchors(problem)[:1], initialiser(run.backbone, problem.template)
tuned = replace(PUBLISHED, eta=chosen("GTMA", tasks[-1]))
traces = {
    name: pseudo_words(problem, anchor, s)
    for name, s in {"GTMA": tuned, "GTMA, published step": PUBLISHED}.items()
}
words = {
    name: [", ".join(w) for w in mlp.nearest_words(trace.words[::5, 0])]
    for name, trace in traces.items()
}
report.show(
    pd.DataFrame(words, index=range(0, PUBLISHED.steps + 1, 5)).rename_axis(
        f"nearest words to {problem.names[0]}, at step"
    )
)

# %% tags=["hide-input"] mystnb={"figure": {"caption": "The prompt's cosine with the anchor, and the step size as a share of its maximum. The zero-shot line is the class's real name."}, "image": {"alt": "Two panels over ten steps. Similarity to the anchor rises faster with the tuned step size than with the published one, and both are above the real name."}}
rows = [
    ("Zero-shot", "Similarity", t, float(problem.text[0] @ anchor[0])) for t in (0, PUBLISHED.steps)
]
for (name, trace), eta in zip(traces.items(), (tuned.eta, PUBLISHED.eta), strict=True):
    rows += [
        (name, "Similarity", t, value) for t, value in enumerate(trace.similarity[:, 0].tolist())
    ]
    rows += [
        (name, "Step size / η₀", t, value / eta) for t, value in enumerate(trace.eta[:, 0].tolist())
    ]
plots.lines(
    pd.DataFrame(rows, columns=["method", "panel", "step", "value"]),
    "step",
    "value",
    "Step",
    "Value",
    col="panel",
    band=None,
)

# %% [markdown]
# The first step is always half of $\eta_0$, since there is no earlier gradient to agree with. After that the step grows while successive gradients agree, and shrinks when they turn.
#
# ## A pseudo-word for each image
#
# Algorithm 1, as written, fits a pseudo-word to one image. That describes the image, but gives it no label. The nearest class, in the joint space, is the natural way to get one. This uses training images, whose purified anchors are shipped, and reads their labels only to score the result.

# %%
rows = []
for task in (task for task in tasks if task.dataset in (tasks[0].dataset, tasks[-1].dataset)):
    order = torch.randperm(
        len(task.problem.label), generator=torch.Generator().manual_seed(task.seed)
    )
    few = task.problem.keep(order.to(task.label.device) < images)
    reading = gtma_per_image(few, replace(PUBLISHED, eta=chosen("GTMA", task)))
    for method, scores in {
        "Zero-shot": zero_shot(few)(few.feature),
        "GTMA, per image": reading.scores,
    }.items():
        rows.append(
            (task.dataset, task.title, method, accuracy(scores[:, : few.targets], few.label))
        )
each = pd.DataFrame(rows, columns=["dataset", "target", "method", "acc_c"])
report.table(each, ["acc_c"], key="each")

# %% [markdown]
# This mode cannot add knowledge. At best the pseudo-word's prompt equals the image's own feature, and then its nearest name is the zero-shot answer.
#
# ## Verdict

# %% tags=["hide-input"]
report.verdicts(
    report.effect(
        "asymmetry",
        "Image features separate classes that names do not",
        "Section 1",
        gain(results, "Nearest mean", "Zero-shot", "acc_c"),
    ),
    report.effect(
        "per_image",
        "A pseudo-word for each image beats zero-shot",
        "+15 to +20",
        gain(each, "GTMA, per image", "Zero-shot", "acc_c"),
    ),
)

# %% [markdown]
# The asymmetry is real, and here it is huge. A pseudo-word for each image gains nothing on average; the interval is too wide to rule out a point or two, but it does rule out the paper's figure.
#
# Data: CIFAR-100 (Krizhevsky 2009), Flowers (Nilsback and Zisserman 2008), Birds and Butterflies (Gerald Piosenka).
