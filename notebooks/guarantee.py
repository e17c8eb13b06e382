# %% [markdown]
# # Can a classifier promise how far it will fall?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class, where margins are cross-fitted
datasets = None  # a list of names, folders or embeddings files
groups = None  # how many target groups
draws = None  # how many target groups, where the groups are drawn at random
max_drop = None  # the accepted drop, in points
confidence = None  # the probability with which the second promise must hold
splits = None  # how many splits test the promises
clip = None  # a file of real CLIP embeddings; by default clip-vit-b32.npz in `data`, if it is there
siglip = None  # a folder with another model's cifar100.npz, to test the promises on too
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from dataclasses import replace
from functools import partial

import pandas as pd

from vocabscale.lab.report import short
from vocabscale.lab.run import Run
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.gated import gated
from vocabscale.methods.margin import calibrated
from vocabscale.methods.names import tune_names
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.prototype import prototype
from vocabscale.methods.svft import svft

run = Run(globals())
datasets = run.choose(
    "datasets",
    datasets,
    ["cifar100", "birds150"],
    paper=["cifar100", "birds525"],
    smoke=["eurosat"],
)
groups, draws = run.count("groups", groups, 16, paper=20), run.count("draws", draws, 4)
max_drop = run.choose("max_drop", max_drop, 5.0)
confidence = run.choose("confidence", confidence, 0.9)
splits = run.choose("splits", splits, 60, smoke=3)
clip = run.external(clip, "clip-vit-b32.npz")
left_out = {"Gated": gated, "Prototype": prototype}


def with_margins(methods):
    return {name: partial(calibrated, each, max_drop=max_drop) for name, each in methods.items()}


def fit(on):
    tasks = []
    for each in map(on.dataset, datasets):
        tasks += on.tasks(each, draws if each.embeddings.group is None else groups)
    quick = {"Linear probe": on.tuned(linear_probe), "CLIP-Adapter": on.tuned(clip_adapter)}
    slow = {"Names (U)": on.tuned(tune_names, universe=True), "SVFT": on.tuned(svft)}
    without_curves = [replace(task, orders=0) for task in tasks]
    parts = [on.fit(without_curves, with_margins(left_out | quick), False)]
    # The book shows the stored fits of the methods that run the text tower; other presets fit them.
    if_stored = [replace(task, optional=task.optional or run.preset == "book") for task in tasks]
    parts += [on.fit(if_stored, with_margins({name: each}), False) for name, each in slow.items()]
    parts += [on.fit(tasks, with_margins(run.own_methods), False)]
    return pd.concat(parts).assign(model=short(tasks[0].dataset.backbone))


runs = {each.dataset(datasets[0]).backbone: each for each in (run, run.stand_in())}
fitted = pd.concat(map(fit, runs.values()), ignore_index=True)

# %% tags=["remove-input"]
from vocabscale.lab import plots
from vocabscale.lab.promises import halves, measured_drops
from vocabscale.lab.report import Page
from vocabscale.lab.summary import samples
from vocabscale.lab.verdicts import claim

levels = sorted({2.0, 5.0, 10.0, 20.0, max_drop})
promises = [(level, each) for level in levels for each in (None, confidence)]
sets = {each.title: each for each in map(run.dataset, datasets)}
files = {"your file": siglip and f"{siglip}/cifar100.npz", "real CLIP": clip}
sets |= {title: replace(run.dataset(file), backbone=None) for title, file in files.items() if file}
drops = pd.concat(
    measured_drops(*pair, left_out, promises).assign(dataset=title)
    for title, each in sets.items()
    for pair in halves(each, 20, range(run.seed, run.seed + splits))
).reset_index(drop=True)
drops["over"] = 100.0 * (drops.measured > drops.promised + 1e-4)
drops["promise"] = drops.confidence.isna().map({True: "on average", False: "with confidence"})

default = drops[(drops.method == "Gated") & (drops.promised == max_drop)]
usual, sure = default[default.confidence.isna()], default[default.confidence.notna()]
confident = (
    f"Asked to hold with probability {confidence:g}, it loses more in {sure.over.mean():.0f}% of them."
    if len(sure)
    else f"These shots are too few to promise that with probability {confidence:g}."
)
page = Page(run)
page.answer(
    f"Asked to lose at most {max_drop:g} points on average, the gated classifier loses {usual.measured.mean():.1f}, "
    f"and more than {max_drop:g} in {usual.over.mean():.0f}% of the splits ({usual.groupby('dataset').over.mean().max():.0f}% on the worst dataset). {confident}"
)

# %% [markdown]
# The *drop* is a classifier's accuracy among its targets less its accuracy, on the same images, among all names. A *margin*, subtracted from the targets' scores, [decides that drop](frontier.ipynb). This page sets the margin from the shots alone, with no image of an open class and no test image, by conformal calibration.
#
# For each shot, take its *gap* under a fit that did not see it: the score of its true name less the best score of any open name. Let the margin be the $k$-th smallest of the $n$ gaps. An image that is right among the targets can be lost to an open name only if its gap is below the margin, and the share of new images with such a gap follows a $\mathrm{Beta}(k, n + 1 - k)$ distribution over draws of the shots. For an accepted drop $\alpha$, that gives two promises.
#
# | Option of `tune` | $k$ | The promise | Fewest shots for 5 points |
# |---|---|---|---|
# | `--max-drop` | $\lfloor\alpha(n+1)\rfloor$ | *On average over draws of the shots*, the drop is at most $\alpha$. Any one classifier may lose more. | 19 |
# | and `--confidence` $c$ | The largest for which that share is at most $\alpha$ with probability $c$ (Vovk 2012) | *With probability $c$ over draws of the shots*, the drop is at most $\alpha$. | 45, for $c = 0.9$ |
#
# **What both assume.** New images are drawn like the shots, from classes that have two shots or more. The vocabulary is the one that the margin was set on. Both are approximate, because the final fit uses all shots, and because the gated classifier chooses its four weights on the shots that give its gaps. Neither says anything of *capture*, the share of open classes' images that get a target's name, and a smaller drop always [costs more of it](which_method.ipynb).
#
# ## Promised against measured
#
# Each split draws up to twenty target classes, pools their training and test images, and halves them at random into shots and tests. So the first assumption is true by construction. All other names are open. The [gated classifier](which_method.ipynb) and the [prototype](../book/baselines.md#prototype) leave out one shot at a time, which takes no further fit. The embeddings of real CLIP are not shipped, so their rows need the parameter `clip`.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "The gated classifier's mean drop against the drop that it promised. Bands are one standard deviation over splits. A promise that the shots are too few for is left out."}, "image": {"alt": "Measured drop against promised drop for each dataset and both promises, with the diagonal that marks the limit."}}
shown = drops[drops.method == "Gated"]
limit = shown.assign(promise="the limit", measured=shown.promised)
plots.lines(
    pd.concat([limit, shown], ignore_index=True),
    "promised",
    "measured",
    "Promised drop (points)",
    "Measured drop (points)",
    hue="promise",
    col="dataset",
    band="sd",
)

# %% tags=["remove-input"]
summary = (
    drops[drops.promised == max_drop]
    .groupby(["dataset", "method", "promise"], sort=False)
    .agg(
        Shots=("shots", "max"),
        Mean=("measured", "mean"),
        Deviation=("measured", "std"),
        Over=("over", "mean"),
        Expected=("expected", "mean"),
    )
    .reset_index()
    .rename(columns=str.capitalize)
)
page.show(
    summary.rename(
        columns={"Mean": "Mean drop", "Over": "Splits over it (%)", "Expected": "At the bound (%)"}
    ),
    f"The promised drop is {max_drop:g} points, and the confidence {confidence:g}. Shots are counted over all targets. "
    f"Backbone: {run.backbone}, unless another is named. Splits: {splits}, with seeds from {run.seed}.",
)

# %% [markdown]
# The mean can lie well below the promise, because an image with a low gap is often wrong among the targets anyway. The promise is about a classifier's true drop, which a few hundred test images measure only to a point or so, and that noise puts further splits over it. So the last column gives the share of splits that would be measured over the promise if the theory were exact and had no slack. It can lie above one less the confidence.
#
# ## Margins from cross-fitting
#
# A trained method cannot leave out one shot for free. Its shots are dealt into four folds, and the gaps of each fold come from a fit to the other three. The final fit has seen more shots than those, so this bound is the more approximate one. The table measures it on the datasets' own test images, beside the two methods above. The methods that run the text tower appear where their fits are stored, which in the published run is on some of the stitched model's sets of targets; the preset `full` computes them all.

# %% tags=["remove-input"]
fitted["over"] = 100.0 * (fitted["drop"] > max_drop + 1e-4)
for _, rows in fitted.groupby("model", sort=False):
    page.table(rows, ["acc_c", "acc_universe", "drop", "capture"], by=["dataset", "method"])
exceeded = fitted.groupby(["model", "method"], sort=False).over.agg(["mean", "size"])
page.show(
    exceeded.reset_index().set_axis(
        ["Backbone", "Method", "Fits over the promise (%)", "Fits"], axis=1
    ),
    f"The same fits. Each promised at most {max_drop:g} points on average.",
)

# %% [markdown]
# ## Verdict
#
# These claims are this book's own. The first two must hold for each dataset and method, with a 95% interval over the splits; these share their images, so it speaks for those images alone. The third has its interval over sets of targets. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
asked = drops[drops.promised == max_drop].assign(excess=drops.over - drops.expected)


def cases(promise, column):
    groups = asked[asked.promise == promise].groupby(["method", "dataset"])[column]
    return {" on ".join(names): values for names, values in groups}


text = "With shots left out one at a time, the mean drop keeps the promise"
claims = [
    claim("mean", text, "Drop", cases("on average", "measured"), below=max_drop, model="several")
]
if len(sure):
    text = f"With a confidence of {confidence:g}, fewer splits exceed it than the theory allows"
    excess = cases("with confidence", "excess")
    claims.append(
        claim(
            "confidence",
            text,
            "Splits over it, less the bound (%)",
            excess,
            below=0,
            model="several",
        )
    )
crossed = fitted[~fitted.method.isin(left_out)].groupby(["method", "model"], sort=False)
claims.append(
    claim(
        "cross_fitted",
        "Cross-fitted margins keep the promise on average",
        "Drop",
        {f"{name} on {model}": samples(rows, name, "drop") for (name, model), rows in crossed},
        below=max_drop,
        model="several",
    )
)
page.verdicts(*claims, source="Measure")

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009) and Birds (Gerald Piosenka). The real CLIP embeddings (ViT-B/32) are of ImageNet images, from bunnieslala/IMAS, and of LVIS names, from facebookresearch/Detic.
