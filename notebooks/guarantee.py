# %% [markdown]
# # Can a classifier promise how far it will fall?
#
# The [frontier](frontier.ipynb) shows that the margin decides the trade. This page sets it from the shots alone, with no open-class image and no test image.
#
# For each shot that the weights were not fitted on, take the *gap*: its true score less its best open score. With $n$ gaps and an accepted drop $\alpha$, the margin is the $\lfloor\alpha(n+1)\rfloor$-th smallest. A new image's gap is equally likely to take any rank among them, so it falls below the margin with probability at most $\alpha$. Only then can an open name take it.
#
# The `prototype` method adds the unit mean of a class's shots to its name's text embedding, weighted by the square root of the number of shots, and has this margin at five points. Leaving one shot out of a mean is free. Any other method is refitted on four folds to get its gaps.
#
# **What the promise assumes.** Test images are drawn like the shots. The vocabulary is the one that the margin was set on. The bound is on the *expected* drop over draws of the shots, not on each run, and it is approximate, because the final weights use all shots. It says nothing of capture. It takes at least $1/\alpha - 1$ shots in all, and asking for more than the shots allow is an error that says how many are needed.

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
max_drop = None  # the accepted drop, in points
splits = None  # how many splits test the promise
clip = None  # a file of real CLIP embeddings; by default clip-vit-b32.npz in `data`, if it is there

# %% tags=["hide-input"]
import pandas as pd

from vocabscale.data.embeddings import Embeddings
from vocabscale.lab import plots, report
from vocabscale.lab.experiments import compare, gain
from vocabscale.lab.methods import fit, fits
from vocabscale.lab.run import Run
from vocabscale.lab.studies import Universe, measured_drops, resplit

run = Run(preset, backbone, data, seed, epochs, lr, shots)
coarse, fine = run.choose(
    "datasets", datasets, ["cifar100", "birds150"], paper=["cifar100", "birds525"]
)
groups = run.choose("groups", groups, 20, smoke=1)
draws = run.choose("draws", draws, 5, smoke=1)
max_drop = run.choose("max_drop", max_drop, 5.0)
splits = run.choose("splits", splits, 100, smoke=3)
clip = run.external(clip, "clip-vit-b32.npz")
report.describe(
    run,
    groups=groups,
    draws=draws,
    max_drop=max_drop,
    splits=splits,
    shots=run.sizes().shots,
    real_clip=bool(clip),
)

# %% [markdown]
# ## One setting on both datasets
#
# *Prototype SVFT, weighted* is the attempt to do better with SVFT itself: it starts from the prototypes, keeps the open names frozen, and is calibrated by cross-fitting.

# %%
guarded = {name: fit(run, name, max_drop) for name in ["Prototype", "Prototype SVFT, weighted"]}
grouped = compare(run.tasks(coarse, groups), fits(run, "Zero-shot", "SVFT") | guarded)
drawn = compare(run.tasks(fine, draws), fits(run, "Zero-shot", "Names (U)") | guarded)
results = pd.concat([grouped, drawn])
report.table(results, [*report.OPENNESS, "acc_universe", "area"])

# %% [markdown]
# Figures are means ± standard deviations over target groups or draws. The two prototype rows have the margin, and the others do not.
#
# ## Promised against measured
#
# Each split draws target classes at random and halves their images into shots and tests, so the promise's assumption is true by construction. All other names are open. The real CLIP embeddings are not shipped, so that set needs the parameter `clip`.

# %%
sets = [
    (Universe.of(run.maker(d).benchmark.name, run.maker(d), run.maker(d).names), m)
    for d, m in [(coarse, 5), (fine, 25)]
]
if clip:
    sets.append((Universe.of_file("real CLIP", Embeddings.load(clip), run.backbone.device), 25))
levels = [2.0, 5.0, 10.0, 20.0]
drops = pd.concat(
    measured_drops(resplit(universe, run.backbone, m, s), levels)
    for universe, m in sets
    for s in run.seeds(splits)
)
drops["over"] = 100.0 * (drops.measured > drops.promised)
summary = drops.groupby(["dataset", "promised"], sort=False).agg(
    mean=("measured", "mean"), sd=("measured", "std"), over=("over", "mean")
)
report.show(
    summary.set_axis(
        ["measured drop", "its standard deviation", "splits over the promise (%)"], axis=1
    )
)

# %% tags=["hide-input"] mystnb={"figure": {"caption": "The mean drop of the prototype method against the drop that it promised. Bands are one standard deviation over splits."}, "image": {"alt": "Measured drop against promised drop for each dataset, with the diagonal that marks the promise."}}
promise = pd.DataFrame({"dataset": "the promise", "promised": levels, "measured": levels})
plots.lines(
    pd.concat([drops, promise], ignore_index=True),
    "promised",
    "measured",
    "Promised drop (points)",
    "Measured drop (points)",
    hue="dataset",
    band="sd",
)

# %% [markdown]
# The mean stays below the promise partly because some images that lose to an open name were wrong among the targets anyway. Single splits do exceed it, as the last column shows.
#
# ## The default of `vocabscale tune`
#
# The default should have the best frontier. That is judged on datasets that this page and the last do not report, and on held-out training images only. *Prototype, equal weights* gives the text and the mean the same weight, and plain *Prototype SVFT* starts from that.

# %%
others = run.choose(
    "datasets",
    None,
    ["dtd", "flowers102", "tiny-entity13"],
    paper=["dtd", "flowers102"],
    smoke=["eurosat"],
)
tasks = [task for dataset in others for task in run.tasks(dataset, min(draws, 2), validate=True)]
rivals = fits(run, "Zero-shot", "Linear probe", "CLIP-Adapter", "Names (U)", "SVFT", "GTMA")
starts = fits(
    run, "Prototype, equal weights", "Prototype", "Prototype SVFT", "Prototype SVFT, weighted"
)
contest = compare(tasks, rivals | starts)
report.table(contest, ["area", "capture_at_drop"], by=["method"], key="contest")
report.note(winner=contest.groupby("method").area.mean().idxmax())

# %% [markdown]
# The rows pool three datasets, which is where their large spread comes from. Among the methods that give one vector a name, which is what `tune` saves, none beats the prototypes' {glue:text}`contest.prototype.area`, and SVFT on top of them adds nothing. So `prototype` is the default.
#
# Two baselines that `tune` does not offer edge past it: the linear probe with {glue:text}`contest.linear-probe.area`, and {glue:text}`winner` with {glue:text}`contest.clip-adapter.area`. The adapter changes the image's feature, and with it every open name's score, and it captures more at the same drop: {glue:text}`contest.clip-adapter.capture_at_drop`% against {glue:text}`contest.prototype.capture_at_drop`%.
#
# ## Verdict

# %% tags=["hide-input"]
a, b = (part[part.method == "Prototype"].mean(numeric_only=True) for part in (grouped, drawn))
excess = (summary["mean"] - summary.index.get_level_values("promised")).max()
report.verdicts(
    report.fact(
        "stable",
        "Prototype, on CIFAR-100: Acc-S is close to Acc-C",
        "within 2",
        f"{-a.delta_s:.1f} lost",
        -a.delta_s <= 2,
    ),
    report.effect(
        "zero_shot",
        "Its Acc-E is above zero-shot's",
        "above",
        gain(grouped, "Prototype", "Zero-shot", "acc_e"),
        least=0,
    ),
    report.effect(
        "svft",
        "Its Acc-E is above SVFT's",
        "above",
        gain(grouped, "Prototype", "SVFT", "acc_e"),
        least=0,
    ),
    report.fact(
        "drop",
        "Prototype, on Birds: a small drop among all names",
        "at most 4",
        f"{b.acc_c - b.acc_universe:.1f} lost",
        b.acc_c - b.acc_universe <= 4,
    ),
    report.fact("capture", "Its capture is low", "at most 15", f"{b.capture:.1f}", b.capture <= 15),
    report.fact(
        "promise",
        "The mean drop keeps the promise, on every set and level",
        "never over",
        f"{excess:+.1f} at worst",
        excess <= 0,
    ),
    report.effect(
        "challenger",
        "SVFT from prototypes has a better frontier than prototypes",
        "above",
        gain(results, "Prototype SVFT, weighted", "Prototype", "area"),
    ),
    source="Aim",
)

# %% [markdown]
# With one setting, the prototype method meets each aim on average. Two are close: its lead in Acc-E over zero-shot is within the spread over groups, and its capture on Birds is just under the aim, with single draws well over it. On Birds, tuning against the universe buys the last points of stability at a capture of {glue:text}`birds150.names-u.capture`%, where the margin gives {glue:text}`birds150.prototype.capture`%. The attempt to do better with SVFT failed: the frontier is the same.
#
# Data: CIFAR-100 (Krizhevsky 2009), Birds (Gerald Piosenka), DTD (Cimpoi et al. 2014), Flowers (Nilsback and Zisserman 2008), Tiny ImageNet (Stanford CS231n). The real CLIP embeddings (ViT-B/32) are of ImageNet images, from bunnieslala/IMAS, and of LVIS names, from facebookresearch/Detic.
#
# The published run is too slow for the regression check, which uses an execution of this notebook's `smoke` preset instead.
