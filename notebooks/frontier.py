# %% [markdown]
# # Which methods move the frontier, and which only slide along it?
#
# Stability can be had for nothing. Add a large constant to every target name's score, and no open name will ever win; nor will any open-class image be named correctly. So one operating point says little about a method.
#
# This page subtracts a *margin* from the target scores and lets it run from one extreme to the other. Each method then traces a curve: accuracy on the target classes against accuracy on the open classes, both among all names. A method is better only if its curve is. The *area* under it sums that up in one figure, which no margin can change.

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
draws = None  # how many random draws of the targets
stored = None  # a file written by the notebook reduced_size

# %% tags=["hide-input"]
from vocabscale.lab import plots, report
from vocabscale.lab.experiments import compare, frontiers, gain
from vocabscale.lab.methods import fits
from vocabscale.lab.run import Run
from vocabscale.lab.stored import reduced

run = Run(preset, backbone, data, seed, epochs, lr, shots)
datasets = run.choose(
    "datasets",
    datasets,
    ["cifar100", "birds150"],
    paper=["cifar100", "birds525"],
    smoke=["eurosat"],
)
groups = run.choose("groups", groups, 6, paper=20, smoke=1)
draws = run.choose("draws", draws, 3, smoke=1)
report.describe(run, datasets=datasets, groups=groups, draws=draws, shots=run.sizes().shots)

# %%
tasks = [
    t
    for d in datasets
    for t in run.tasks(d, draws if run.maker(d).benchmark.data.group is None else groups)
]
names = [
    "Zero-shot",
    "Linear probe",
    "CoOp",
    "CLIP-Adapter",
    "FSNL",
    "Names",
    "Names (U)",
    "SVFT",
    "GTMA",
    "Prototype",
]
results = compare(tasks, fits(run, *names))
report.table(results, [*report.OPENNESS, "area", "capture_at_drop"])

# %% [markdown]
# The first four columns are with no margin. The last is the least capture at which the targets lose no more than five points, for a margin chosen in hindsight on the test images; [the next page](guarantee.ipynb) chooses one without them. Figures are means ± standard deviations over targets.

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Each curve is one method under every margin. Targets are averaged at equal shares of their closed accuracy. Higher is better for open-class accuracy, and lower for capture."}, "image": {"alt": "Open-class accuracy and capture against target accuracy, for ten methods on two datasets."}}
long = (
    frontiers(results)
    .melt(["dataset", "method", "acc_universe"], ["acc_open", "capture"])
    .replace({"variable": report.LABELS})
)
plots.lines(
    long,
    "acc_universe",
    "value",
    "Target accuracy among all names (%)",
    "%",
    col="variable",
    row="dataset",
    band=None,
)

# %% [markdown]
# On birds the open classes' names mean little to this backbone, so their accuracy is low under any margin, and capture is the more telling axis.
#
# MaPLe and CoCoOp have frontiers only on the [reduced task](reduced_size.ipynb). These are its stored results.

# %% tags=["hide-input"]
report.table(reduced(stored), ["area", "capture_at_drop"], by=["method"], key="reduced")

# %% [markdown]
# ## Verdict
#
# A method moves the frontier if it raises the area. These claims are this book's own, and are judged on the first dataset.

# %% tags=["hide-input"]
first = results[results.dataset == tasks[0].dataset]
pairs = {
    "names": ("Tuning the names moves the frontier", "Names", "Zero-shot"),
    "context": ("Tuning a context moves it", "CoOp", "Zero-shot"),
    "universe": ("Training against U moves it further", "Names (U)", "Names"),
    "svft": ("SVFT moves it further than plain name tuning", "SVFT", "Names"),
    "prototype": ("Prototypes have a better frontier than SVFT", "Prototype", "SVFT"),
}
claims = (
    report.effect(key, text, f"{a} against {b}", gain(first, a, b, "area"))
    for key, (text, a, b) in pairs.items()
)
report.verdicts(*claims, source="Area of")

# %% [markdown]
# Learning from the shots moves the frontier a long way. Adding the open names to the loss mostly slides along it: *Names*, *Names (U)*, SVFT and GTMA differ widely in Acc-S, and hardly in area. It does help at the stable end of the curve, where SVFT's capture at a drop of five is {glue:text}`cifar100.svft.capture_at_drop`% against {glue:text}`cifar100.names.capture_at_drop`% for plain names. Prototypes do as well there, have the largest area, and train nothing. Without a margin they capture far too much, so the next page gives them one.
#
# Data: CIFAR-100 (Krizhevsky 2009), Birds (Gerald Piosenka).
#
# The published run is too slow for the regression check, which uses an execution of this notebook's `smoke` preset instead.
