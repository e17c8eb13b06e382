# %% [markdown]
# # Does the paper's ranking of tuned models hold?
#
# The lower half of Table 1 ranks five ways of tuning, with names, the universe and orthogonality together on top. Here are the same five, with zero-shot and SVFT, and one model for each target group.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
groups = None  # how many target groups

# %% tags=["hide-input"]
from vocabscale.lab import plots, quoted, report
from vocabscale.lab.experiments import compare, gain
from vocabscale.lab.methods import fits
from vocabscale.lab.run import OPENAI, Run

run = Run(preset, backbone, data, seed, epochs, lr, shots, paper=OPENAI)
datasets = run.choose(
    "datasets",
    datasets,
    ["cifar100", "tiny-entity13"],
    paper=["cifar100", "entity13", "living17"],
    smoke=["tiny-entity13"],
)
groups = run.choose("groups", groups, 6, paper=20, smoke=1)
report.describe(run, datasets=datasets, groups=groups, shots=run.sizes().shots)

# %%
tasks = [task for dataset in datasets for task in run.tasks(dataset, groups)]
tuned = ["CoOp", "CoOp (U)", "Names", "Names (U)"]
results = compare(tasks, fits(run, "Zero-shot", *tuned, "Names + orth (U)", "SVFT"))
report.table(results, quoted=quoted.OPENNESS)

# %% [markdown]
# Figures are means ± standard deviations over target groups. Those in brackets are quoted from the paper's Table 1, for CLIP ViT-B/16. The quoted figures beside `tiny-entity13` are for the full Entity13. Ours is a small subset of its classes at a low resolution, and the stitched backbone was trained on those classes, so there is little left to gain.

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for seven methods on each dataset."}}
plots.dots(results)

# %% [markdown]
# ## Verdict
#
# The first two claims compare the paper's best row with the best of the other four, over the groups of all datasets.

# %% tags=["hide-input"]
best = "Names + orth (U)"
report.verdicts(
    report.effect(
        "stability",
        "Names + orth (U) is the most stable row",
        "+2.4, −0.2, +0.8",
        gain(results, best, tuned, "acc_s"),
    ),
    report.effect(
        "extensibility",
        "Names + orth (U) is the most extensible row",
        "+2.3, +1.2, +2.3",
        gain(results, best, tuned, "acc_e"),
    ),
    report.effect(
        "closed",
        "Names beat a context on Acc-C",
        "+0.6, −0.7, +0.8",
        gain(results, "Names", "CoOp", "acc_c"),
    ),
    report.effect(
        "gap",
        "Names + orth (U) loses less to distractors than zero-shot",
        "+5.1, −0.4, 0.0",
        gain(results, best, "Zero-shot", "delta_s"),
    ),
)

# %% [markdown]
# The paper's best row is very stable, but it owes that to the universe, and is no better than the same row without orthogonality. On extensibility the order is reversed: the best row is plain name tuning, which never sees an open name.
#
# Data: CIFAR-100 (Krizhevsky 2009); Tiny ImageNet (Stanford CS231n), grouped as in BREEDS (Santurkar et al. 2021).
