# %% [markdown]
# # Does GTMA beat the few-shot baselines?
#
# Table 1 trains on out-of-distribution (OOD) classes, and tests on those and on seen concepts (SC). Its benchmark is not public, so this page builds one: a class is *seen* if its name is among the backbone's pre-training concepts, and OOD otherwise. Where that leaves a side with under five classes, the classes are halved at random instead, and the split then says nothing about pre-training.
#
# *OOD* and *SC* are accuracies among each side's own names, and *Open* is all images among all names. *FSNL* is the paper's LAION-Beyond. *Nearest mean* is the baseline that the paper omits: it uses GTMA's anchors directly as the class weights, with no pseudo-word.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
datasets = None  # a list of names, folders or embeddings files
seeds = None  # how many seeds, counted up from `seed`
concepts = None  # a file of the concepts that a CLIP model was pre-trained on
side = None  # the most classes on each side

# %% tags=["hide-input"]
import pandas as pd

from vocabscale.lab import plots, quoted, report
from vocabscale.lab.experiments import compare, gain
from vocabscale.lab.methods import fits
from vocabscale.lab.run import Run

run = Run(preset, backbone, data, seed, epochs, lr, shots)
datasets = run.choose(
    "datasets",
    datasets,
    ["dtd", "eurosat", "flowers102", "birds150", "butterflies100"],
    paper=["dtd", "eurosat", "flowers102", "pets", "cars", "ucf101"],
    smoke=["eurosat"],
)
seeds = run.choose("seeds", seeds, 3, smoke=1)
sizes = run.sizes(16 if run.preset == "paper" else 8)
report.describe(run, seeds=seeds, shots=sizes.shots)
side = run.choose("side", side, 30, paper=1000, smoke=5)
tasks = run.screened(datasets, concepts, seeds, sizes, side)
splits = {
    t.dataset: (t.title.split(",")[0], t.problem.targets, len(t.problem.names) - t.problem.targets)
    for t in tasks
}
report.show(
    pd.DataFrame.from_dict(splits, orient="index", columns=["split", "OOD classes", "seen classes"])
)

# %%
baselines = ["CoOp", "CLIP-Adapter", "FSNL"]
methods = fits(run, "Zero-shot", *baselines, "GTMA, published step", "GTMA", "Nearest mean")
results = compare(tasks, methods)
report.table(results, report.SEEN_UNSEEN, quoted.FEW_SHOT)

# %% [markdown]
# Figures are means ± standard deviations over seeds, which draw the shots and any halving. Those in brackets are quoted from the paper's Table 1, for OpenCLIP ViT-B/16 and its own splits. Plain *GTMA* has the [tuned step size](settings.ipynb).

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Means and standard deviations over seeds."}, "image": {"alt": "Dot plots of OOD, seen-concept and open accuracy for seven methods on each dataset."}}
plots.dots(results, report.SEEN_UNSEEN)

# %% [markdown]
# Methods that learn only names cannot change SC accuracy, so for them it equals zero-shot's. Nothing is forgotten because nothing shared is learned, with or without the regulariser that the paper credits.
#
# ## With CoCoOp, at a reduced size
#
# CoCoOp needs a text pass for each image and name. Outside the `paper` preset it gets five classes a side, four shots and five test images for each class, and so does every other method in this table.

# %%
small = (
    tasks
    if run.preset == "paper"
    else run.screened(datasets, concepts, seeds, run.sizes(4, tests=5), side=5)
)
reduced = compare(small, methods | fits(run, "CoCoOp"))
report.table(reduced, report.SEEN_UNSEEN, by=["method"], key="reduced")

# %% [markdown]
# These rows pool all datasets and seeds.
#
# ## Are GTMA's classifiers stable and extensible?
#
# The two papers meet here. GTMA never sees the open names, yet it too pulls the target names towards the images, so it can be measured as SVFT is.

# %%
sets = run.choose("datasets", None, ["cifar100", "birds150"], paper=datasets[:1], smoke=["eurosat"])
joined = compare(
    [t for dataset in sets for t in run.tasks(dataset, seeds)],
    fits(run, "Zero-shot", "Names (U)", "GTMA, published step", "GTMA", "Nearest mean"),
)
report.table(joined, key="joined")

# %% [markdown]
# ## Verdict
#
# GTMA is compared with the best baseline on each figure, over all datasets and seeds.

# %% tags=["hide-input"]
report.verdicts(
    report.effect(
        "zero_shot",
        "GTMA beats zero-shot on OOD classes",
        "+15 to +20",
        gain(results, "GTMA, published step", "Zero-shot", "ood"),
    ),
    report.effect(
        "published",
        "At the published step, GTMA has the best Open accuracy",
        "best on 4 of 6",
        gain(results, "GTMA, published step", baselines, "open"),
    ),
    report.effect(
        "tuned",
        "At a tuned step, GTMA has the best Open accuracy",
        "best on 4 of 6",
        gain(results, "GTMA", baselines, "open"),
    ),
    report.effect(
        "cocoop",
        "At a tuned step, GTMA beats CoCoOp on Open (reduced size)",
        "+0.2 to +13.9",
        gain(reduced, "GTMA", "CoCoOp", "open"),
    ),
    report.effect(
        "anchors",
        "A pseudo-word beats its own anchor on OOD classes",
        "not tested",
        gain(results, "GTMA", "Nearest mean", "ood"),
    ),
)

# %% [markdown]
# Pseudo-words work: on Flowers, OOD accuracy goes from {glue:text}`flowers102.zero-shot.ood` to {glue:text}`flowers102.gtma.ood`. But GTMA is not the best of these methods at either step size, and on OOD classes it is worse than its own anchor. Birds, the one set whose seen classes the backbone can really name, shows what the text tower does add: GTMA's Open accuracy is {glue:text}`birds150.gtma.open`, against {glue:text}`birds150.nearest-mean.open` for the nearest mean, which captures the seen classes' images.
#
# Data: DTD (Cimpoi et al. 2014), EuroSAT (Helber et al. 2019), Flowers (Nilsback and Zisserman 2008), Birds and Butterflies (Gerald Piosenka), CIFAR-100 (Krizhevsky 2009).
#
# The published run is too slow for the regression check, which uses an execution of this notebook's `smoke` preset instead.
